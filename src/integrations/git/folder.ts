import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, relative, resolve, sep } from 'node:path';
import { conflict } from '../../domain/errors.js';
import type { RepositoryFiles } from '../../domain/gitops/files.js';
import { uncommitted, type Revision } from '../../domain/gitops/revision.js';
import { digestOf } from '../../domain/hash.js';
import { runGit } from './command.js';
import { describeCommit } from './commit.js';
import { gather, type Gathered, type Reader } from './gather.js';
import { Tree } from './tree.js';

const MOST_READS = 5;

export interface Checkout {
  revision: Revision;
  files: RepositoryFiles;
}

interface Location {
  tree: Tree;
  start: string;
}

/**
 * References may go anywhere in the Git repository that tracks the folder or file, as they may
 * after a fetch. Without one, they stay within the folder.
 */
export async function locate(given: string): Promise<Location> {
  const path = await realpath(given).catch(() => resolve(given));
  const isFile = (await stat(path).catch(() => undefined))?.isFile() ?? false;
  const cwd = isFile ? dirname(path) : path;
  // In a CI container another user often owns the checkout. These two run nothing that it names.
  const invocation = { cwd, config: { 'safe.directory': '*' } };
  const tracked = await runGit(['ls-files'], invocation).catch(() => '');
  if (tracked === '') return { tree: new Tree(cwd), start: isFile ? basename(path) : '' };
  const root = (await runGit(['rev-parse', '--show-toplevel'], invocation)).replace(/\n$/, '');
  return { tree: new Tree(root), start: relative(root, path).replaceAll(sep, '/') };
}

/** Reads until it finds the same twice, so that a checkout in progress is not taken by halves. */
export async function readFolder(folder: string, reader: Reader): Promise<Checkout> {
  const { tree, start } = await locate(folder);
  let earlier: string | undefined;
  for (let reads = 1; reads <= MOST_READS; reads++) {
    const gathered = await gather(tree, start, reader);
    const digest = digestOf(gathered.files);
    const commit = await commitHolding(gathered, { tree, start }).catch(() => undefined);
    const revision = commit ?? uncommitted(digest);
    if (earlier === digest + revision.id) return { revision, files: gathered.files };
    earlier = digest + revision.id;
  }
  throw conflict('folder_changing', 'The folder keeps changing.', 'The next sync reads it again.');
}

/** HEAD, if these files are as it has them and no other in the folder has been changed. */
async function commitHolding(
  { realPaths }: Gathered,
  { tree, start }: Location,
): Promise<Revision | undefined> {
  const invocation = { cwd: tree.root };
  const listed = async (...args: string[]): Promise<string[]> =>
    (await runGit([...args, '-z'], invocation)).split('\0').filter(Boolean);
  const tracked = new Set(await listed('ls-files'));
  const status = await listed('status', '--porcelain', '--no-renames', '--untracked-files=no');
  const changed = status.map((line) => line.slice(3));

  const used = new Set(realPaths);
  const matters = (path: string): boolean =>
    used.has(path) || start === '' || path.startsWith(`${start}/`);
  const isCommitted = tracked.size > 0 && realPaths.every((path) => tracked.has(path));
  return isCommitted && !changed.some(matters) ? describeCommit('HEAD', invocation) : undefined;
}
