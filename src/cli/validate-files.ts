import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { typeByContent, typeByExtension } from '../domain/config/dialects.js';
import { decodeConfigFile } from '../domain/config/encoding.js';
import type { Finding } from '../domain/config/finding.js';
import { defaultConfigLimits, formatBytes } from '../domain/config/limits.js';
import { DomainError, messageOf } from '../domain/errors.js';
import { Misuse } from './errors.js';
import { nameOfInput } from './input.js';

export interface LocalFile {
  path: string;
  /** Empty if there is a problem. */
  body: string;
  /** Why the file has no text that could be checked. */
  problem?: Finding;
}

/** The limit is on UTF-8, and the same text in UTF-16 can have twice the bytes, and a BOM. */
const MOST_BYTES_READ = 2 * defaultConfigLimits.maxBytes + 2;

/** Reads the files that the paths stand for, one at a time and each once. */
export async function* readFiles(paths: string[]): AsyncGenerator<LocalFile> {
  const seen = new Set<string>();
  for (const given of paths) {
    const isFolder = given !== '-' && (await stat(given).catch(cannotRead(given))).isDirectory();
    for (const path of isFolder ? await candidatesIn(given) : [given]) {
      if (seen.has(join(path))) continue;
      const file = await readFile(path);
      // Most JSON in a folder is some other program's.
      if (isFolder && isJson(path) && !typeByContent(file.body)) continue;
      seen.add(join(path));
      yield file;
    }
  }
}

async function candidatesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(cannotRead(folder));
  const paths: string[][] = [];
  for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
    const path = join(folder, entry.name);
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    // A link to a folder is not followed, since it could lead in a circle.
    if (entry.isDirectory()) paths.push(await candidatesIn(path));
    else if ((typeByExtension(path) || isJson(path)) && (await isFile(path))) paths.push([path]);
  }
  return paths.flat();
}

async function isFile(path: string): Promise<boolean> {
  return (await stat(path).catch(cannotRead(path))).isFile();
}

function isJson(path: string): boolean {
  return path.toLowerCase().endsWith('.json');
}

async function readFile(path: string): Promise<LocalFile> {
  const bytes = await readUpToLimit(path).catch(cannotRead(path));
  if (!bytes) {
    const limit = formatBytes(defaultConfigLimits.maxBytes);
    const message = `The file is over the config size limit of ${limit}. Split it into a bundle.`;
    return { path, body: '', problem: { code: 'too_large', message } };
  }
  try {
    return { path, body: decodeConfigFile(bytes) };
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    const { line, column } = error.errors[0] ?? {};
    return { path, body: '', problem: { code: error.code, message: error.message, line, column } };
  }
}

async function readUpToLimit(path: string): Promise<Buffer | undefined> {
  const stream: AsyncIterable<Buffer> = path === '-' ? process.stdin : createReadStream(path);
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > MOST_BYTES_READ) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function cannotRead(path: string): (error: unknown) => never {
  return (error) => {
    const remedy = 'Give the path of a file or a folder, or - for standard input.';
    throw new Misuse(`Cannot read ${nameOfInput(path)} (${messageOf(error)}). ${remedy}`);
  };
}
