import { readFile } from 'node:fs/promises';
import type { ConfigSet } from '../adapters/adapter.js';

/** All the files that an agent runs on, the host's own too, in merge order. */
export interface Layout {
  main: string;
  files: { path: string; body: Buffer }[];
}

export function configSetOf({ main, files }: Layout): ConfigSet {
  return { main, files: files.map(({ path }) => path) };
}

/** The same files, as they are on disk now. */
export async function reread({ main, files }: Layout): Promise<Layout> {
  const fresh = files.map(async ({ path }) => ({ path, body: await readFile(path) }));
  return { main, files: await Promise.all(fresh) };
}

/** How many files differ in their text. Infinite, unless both have the same files in order. */
export function changesBetween(before: Layout, after: Layout): number {
  const hasSameFiles =
    before.files.length === after.files.length &&
    before.files.every(({ path }, index) => path === after.files[index]?.path);
  if (!hasSameFiles) return Infinity;
  return before.files.filter(({ body }, index) => !after.files[index]?.body.equals(body)).length;
}
