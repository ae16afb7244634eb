import { createReadStream, type Stats } from 'node:fs';
import { lstat, readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { Finding } from '../../domain/config/finding.js';
import { isAbsolute, isGitsOwn } from '../../domain/gitops/files.js';
import { readText, type Text } from '../text-file.js';

/** As many as Linux follows. */
const MOST_LINKS = 40;

const ABSENT = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG', 'ERR_INVALID_ARG_VALUE'];

export type Entry =
  | { kind: 'file' | 'folder'; real: string }
  | { kind: 'missing' }
  | { kind: 'outside' }
  | { kind: 'unreadable'; problem: Finding };

/** The files below one folder. Paths count from it, with slashes, and never lead out of it. */
export class Tree {
  constructor(readonly root: string) {}

  /** Follows links by hand, so that nothing outside is touched, not even to see that it exists. */
  async find(path: string): Promise<Entry> {
    const ahead = path.split('/');
    const reached: string[] = [];
    let stats: Stats | undefined;
    let links = 0;
    try {
      for (let segment = ahead.shift(); segment !== undefined; segment = ahead.shift()) {
        if (segment === '' || segment === '.') continue;
        if (isGitsOwn(segment) || segment.includes('\\..')) return { kind: 'outside' };
        if (segment !== '..') reached.push(segment);
        else if (reached.pop() === undefined) return { kind: 'outside' };

        stats = await lstat(join(this.root, ...reached));
        if (!stats.isSymbolicLink()) continue;
        const target = await readlink(join(this.root, ...reached));
        if (isAbsolute(target)) return { kind: 'outside' };
        if (++links > MOST_LINKS) return { kind: 'missing' };
        reached.pop();
        ahead.unshift(...target.split('/'));
      }
      stats = await lstat(join(this.root, ...reached));
    } catch (error) {
      const isAbsent = ABSENT.includes(codeOf(error));
      return isAbsent ? { kind: 'missing' } : { kind: 'unreadable', problem: cannotRead(error) };
    }
    if (!stats.isFile() && !stats.isDirectory()) return { kind: 'missing' };
    return { kind: stats.isFile() ? 'file' : 'folder', real: reached.join('/') };
  }

  /** By name. `real` comes from `find`. */
  async list(real: string): Promise<{ name: string; isLink: boolean; isFolder: boolean }[]> {
    const entries = await readdir(join(this.root, real), { withFileTypes: true });
    return entries
      .map((entry) => ({
        name: entry.name,
        isLink: entry.isSymbolicLink(),
        isFolder: entry.isDirectory(),
      }))
      .sort((left, right) => (left.name < right.name ? -1 : 1));
  }

  read(real: string, maxBytes: number): Promise<Text> {
    const unreadable = (error: unknown): Text => ({ body: '', problem: cannotRead(error) });
    return readText(createReadStream(join(this.root, real)), maxBytes).catch(unreadable);
  }
}

function codeOf(error: unknown): string {
  return error instanceof Error && 'code' in error ? String(error.code) : 'unknown';
}

/** Without the error's text, which names a path of this machine. */
export function cannotRead(error: unknown): Finding {
  const message = `It cannot be read (${codeOf(error)}). Check its permissions.`;
  return { code: 'unreadable', message };
}
