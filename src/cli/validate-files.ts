import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { typeByContent, typeByExtension } from '../domain/config/dialects.js';
import { defaultConfigLimits } from '../domain/config/limits.js';
import { messageOf } from '../domain/errors.js';
import { readText, type Text } from '../integrations/text-file.js';
import { Misuse } from './errors.js';
import { nameOfInput } from './input.js';

export interface LocalFile extends Text {
  path: string;
}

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
  const stream = path === '-' ? process.stdin : createReadStream(path);
  return {
    path,
    ...(await readText(stream, defaultConfigLimits.maxBytes).catch(cannotRead(path))),
  };
}

function cannotRead(path: string): (error: unknown) => never {
  return (error) => {
    const remedy = 'Give the path of a file or a folder, or - for standard input.';
    throw new Misuse(`Cannot read ${nameOfInput(path)} (${messageOf(error)}). ${remedy}`);
  };
}
