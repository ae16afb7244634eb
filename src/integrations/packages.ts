import { setTimeout as delay } from 'node:timers/promises';
import { upstreamAssetsOf, type ReleaseSettings } from '../domain/release/settings.js';
import { checksumIn, checksumUrlsOf, fileNameOf, packageUrlOf } from '../domain/upgrade/assets.js';
import type { Asset, Source } from '../domain/upgrade/assets.js';
import type { PackageFile, PackageLookup } from '../domain/upgrade/model.js';
import { describeFailure, readBody } from './answers.js';
import type { Outbound } from './outbound.js';
import { OutboundRefusal } from './redirects.js';

const TIMEOUT_MS = 10_000;
const LONGEST_LIST = 1024 * 1024;
const PAUSES_MS = [500, 2000];
/** Object stores answer 403 for a file that is not there. */
const ABSENT = [403, 404, 410];

export interface Finder {
  outbound: Outbound;
  releases: ReleaseSettings;
  userAgent: string;
  cancelled: AbortSignal;
}

/** Only the checksum is fetched: hosts download the package. Rejects only once it is cancelled. */
export async function findPackage(
  source: Source,
  { version, os, arch }: Asset,
  finder: Finder,
): Promise<PackageLookup> {
  const asset = { version, os, arch };
  try {
    return { ...asset, file: await fileOf(source, asset, finder), error: null };
  } catch (cause) {
    finder.cancelled.throwIfAborted();
    const what = `${source.distribution} ${version} for ${os}/${arch}`;
    return { ...asset, file: null, error: `No checksum of ${what}. ${describeFailure(cause)}` };
  }
}

async function fileOf(source: Source, asset: Asset, finder: Finder): Promise<PackageFile> {
  const { releases } = finder;
  if (releases.offline && source.packageUrl === null && !releases.downloadBaseUrl) {
    throw new Error("Tidegate runs offline. Set the fleet's collector.packageUrl to a mirror");
  }
  const url = packageUrlOf(source, asset, upstreamAssetsOf(releases));
  const lists = checksumUrlsOf(source, asset, url);
  for (const list of lists) {
    const sha256 = checksumIn((await readPatiently(list, finder)) ?? '', fileNameOf(url));
    if (sha256) return { url, sha256 };
  }
  const names = lists.map(fileNameOf).join(' or ');
  throw new Error(`It is not in ${names}. Check the version and the fleet's collector settings`);
}

async function readPatiently(url: string, finder: Finder): Promise<string | undefined> {
  for (const pauseMs of PAUSES_MS) {
    try {
      return await read(url, finder);
    } catch (error) {
      if (error instanceof OutboundRefusal) throw error;
      await delay(pauseMs, undefined, { signal: finder.cancelled });
    }
  }
  return read(url, finder);
}

async function read(url: string, finder: Finder): Promise<string | undefined> {
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  const signal = AbortSignal.any([finder.cancelled, timeout]);
  const headers = { 'user-agent': finder.userAgent };
  try {
    const response = await finder.outbound.fetch({ url, method: 'GET', headers, signal });
    if (response.ok) return String(await readBody(response, LONGEST_LIST));
    await response.body?.cancel();
    if (ABSENT.includes(response.status)) return undefined;
    throw new Error(`${new URL(url).host} answered ${response.status}`);
  } catch (error) {
    // Using `timeout` here also keeps it from being collected before it fires.
    throw timeout.reason ?? error;
  }
}
