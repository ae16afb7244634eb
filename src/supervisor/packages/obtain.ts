import type { KeyObject } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { chmod, readFile, rename, rm } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { PackageFile } from '../../opamp/messages.js';
import { unpackBinary } from './archive.js';
import { download, parseDownloadUrl } from './download.js';
import { DownloadFault } from './faults.js';
import { assertSigned, findSignature } from './signature.js';

const SHA256_BYTES = 32;
const MAX_PACKAGE_BYTES = 2 ** 30;
const MAX_UNPACKED_BYTES = 2 ** 31;
const MAX_SIGNATURE_BYTES = 2 ** 20;
const PATIENCE = { stallMs: 60_000, pausesMs: [500, 2000] };
/** Object stores answer 403 for a missing file, to those who may not list the bucket. */
const MISSING = [403, 404, 410];
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
const ARCHIVE_NAME = /\.(tar|gz|tgz|xz|zst|bz2|zip|deb|rpm|msi)$/i;

export interface ObtainOptions {
  /** An empty folder, which the caller removes. */
  into: string;
  /** What the binary may be called in an archive, the likeliest first. */
  names: string[];
  publicKey?: KeyObject;
  /** PEM certificates to trust besides the system's. */
  ca?: string;
  signal: AbortSignal;
}

/** Downloads, verifies and only then unpacks a package. Returns the path of its executable. */
export async function obtainBinary(file: PackageFile, options: ObtainOptions): Promise<string> {
  const { into, names, publicKey, ca, signal } = options;
  const url = parseDownloadUrl(file.url);
  if (file.contentHash.length !== SHA256_BYTES) {
    throw new Error('The offer gives no SHA-256 for the package. Publish a checksum beside it.');
  }

  const asset = join(into, 'asset');
  const transfer = { ...PATIENCE, noun: 'package', maxBytes: MAX_PACKAGE_BYTES, ca, signal };
  if (!file.contentHash.equals(await download(url, asset, transfer))) {
    throw new Error(
      "The package's SHA-256 does not match the offered checksum. " +
        'Check that the file and its checksum are of the same build, and that no proxy alters it.',
    );
  }
  if (publicKey) {
    const signature = await findSignature(file.signature, (end) => fetchBeside(url, end, options));
    await assertSigned(asset, signature, publicKey);
  }

  const binary = join(into, 'binary');
  const assetName = posix.basename(url.pathname);
  if (ARCHIVE_NAME.test(assetName) || (await isGzip(asset))) {
    await unpackBinary(asset, binary, { names, assetName, maxBytes: MAX_UNPACKED_BYTES, signal });
    await rm(asset);
  } else {
    await rename(asset, binary);
  }
  await chmod(binary, 0o755);
  return binary;
}

async function fetchBeside(
  asset: URL,
  suffix: string,
  { into, ca, signal }: ObtainOptions,
): Promise<Buffer | undefined> {
  const url = new URL(asset);
  url.pathname += suffix;
  const path = join(into, `asset${suffix}`);
  const noun = "package's signature";
  try {
    await download(url, path, { ...PATIENCE, noun, maxBytes: MAX_SIGNATURE_BYTES, ca, signal });
  } catch (error) {
    if (error instanceof DownloadFault && MISSING.includes(error.details.status ?? 0)) return;
    throw error;
  }
  return readFile(path);
}

async function isGzip(path: string): Promise<boolean> {
  return GZIP_MAGIC.equals(await buffer(createReadStream(path, { end: GZIP_MAGIC.length - 1 })));
}
