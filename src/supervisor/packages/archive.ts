import { createReadStream, createWriteStream } from 'node:fs';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip } from 'node:zlib';
import { Parser, type ReadEntry } from 'tar';
import { assertContained, chooseBinary, type Entry } from './entries.js';
import { mebibytes } from './faults.js';

const MAX_ENTRIES = 10_000;
const CHUNK_BYTES = 256 * 1024;
const KINDS: Partial<Record<ReadEntry['type'], Entry['kind']>> = {
  File: 'file',
  OldFile: 'file',
  ContiguousFile: 'file',
  SymbolicLink: 'symlink',
  Link: 'hardlink',
};

interface UnpackOptions {
  names: string[];
  assetName: string;
  maxBytes: number;
  signal: AbortSignal;
}

class TooLarge extends Error {}

/** Checks the whole of a .tar.gz first, and then writes its binary, and nothing else, to `path`. */
export async function unpackBinary(
  archive: string,
  path: string,
  options: UnpackOptions,
): Promise<void> {
  const entries = await read(archive, options);
  assertContained(entries);
  const index = entries.indexOf(chooseBinary(entries, options.names, options.assetName));
  await read(archive, options, { index, path });
}

/** Lists the entries, and on the way saves the `wanted` one. */
async function read(
  archive: string,
  { maxBytes, signal }: UnpackOptions,
  wanted?: { index: number; path: string },
): Promise<Entry[]> {
  const entries: Entry[] = [];
  const contents: Buffer[] = [];
  let declaredBytes = 0;

  function onEntry(entry: ReadEntry): void {
    if (entries.length === wanted?.index) entry.on('data', (chunk) => contents.push(chunk));
    entries.push(describe(entry));
    declaredBytes += entry.size;
    entry.resume();
  }

  // With every entry flowing, the parser works within `write`, and throws its errors from there.
  async function* parse(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    const parser = new Parser({ strict: true }).on('entry', onEntry).on('ignoredEntry', onEntry);
    let bytes = 0;
    for await (const chunk of chunks) {
      bytes += chunk.length;
      parser.write(chunk);
      if (Math.max(bytes, declaredBytes) > maxBytes) throw new TooLarge(mebibytes(maxBytes));
      if (entries.length > MAX_ENTRIES) throw new TooLarge(`${MAX_ENTRIES} files`);
      yield* contents.splice(0);
    }
    parser.end();
    yield* contents;
  }

  const sink = wanted ? createWriteStream(wanted.path, { mode: 0o700 }) : nowhere();
  const gunzip = createGunzip({ chunkSize: CHUNK_BYTES });
  try {
    await pipeline(createReadStream(archive), gunzip, parse, sink, { signal });
  } catch (error) {
    signal.throwIfAborted();
    throw new Error(explain(error), { cause: error });
  }
  return entries;
}

function nowhere(): Writable {
  return new Writable({ write: (_chunk, _encoding, done) => done() });
}

function describe({ path, type, linkpath = '', mode = 0 }: ReadEntry): Entry {
  return { path, kind: KINDS[type] ?? 'other', target: linkpath, executable: (mode & 0o111) !== 0 };
}

function explain(error: unknown): string {
  if (error instanceof TooLarge) {
    return `The package's archive unpacks to more than ${error.message}. Publish a smaller one.`;
  }
  const { code, syscall } = error as NodeJS.ErrnoException;
  return syscall
    ? `The package could not be unpacked (${code}). Make room in the state directory.`
    : "The package's archive is damaged, or is no .tar.gz. Publish a .tar.gz or a bare binary.";
}
