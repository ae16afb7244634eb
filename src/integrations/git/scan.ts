import type { Finding } from '../../domain/config/finding.js';
import { LEAVES_REPOSITORY } from '../../domain/gitops/files.js';
import { cannotRead, type Entry, type Tree } from './tree.js';

const YAML = /\.ya?ml$/i;

const NO_FOLDER: Finding = {
  code: 'folder_not_found',
  message: 'There is no such folder. Check gitops.path and the branch, or --gitops-dir.',
};
const BROKEN_LINK: Finding = {
  code: 'file_not_found',
  message: 'This link leads to no file. Mend it, or remove it.',
};

export interface Scan {
  /** Each once, under a path without links if it has one. */
  yaml: { path: string; real: string }[];
  faults: { path: string; problem: Finding }[];
  isEmpty: boolean;
}

export function problemOf(entry: Entry): Finding | undefined {
  if (entry.kind === 'outside') return LEAVES_REPOSITORY;
  return entry.kind === 'unreadable' ? entry.problem : undefined;
}

/** Finds the YAML files at or below `start`, but for those under names that start with a dot. */
export async function scan(tree: Tree, start: string): Promise<Scan> {
  const found: Scan = { yaml: [], faults: [], isEmpty: true };
  const seen = new Set<string>();
  const links: string[] = [];

  async function visit(path: string): Promise<void> {
    const entry = await tree.find(path);
    if (!('real' in entry)) {
      const missing = path === start ? NO_FOLDER : YAML.test(path) ? BROKEN_LINK : undefined;
      const problem = problemOf(entry) ?? missing;
      if (problem) found.faults.push({ path: path || '.', problem });
      return;
    }
    const { kind, real } = entry;
    const isWanted = kind === 'folder' || path === start || YAML.test(path);
    if (!isWanted || seen.has(real)) return;
    seen.add(real);
    if (kind === 'file') found.yaml.push({ path, real });
    else await visitFolder(path, real);
  }

  async function visitFolder(folder: string, real: string): Promise<void> {
    const entries = await tree.list(real).catch((error: unknown) => {
      found.faults.push({ path: folder || '.', problem: cannotRead(error) });
      return [];
    });
    for (const { name, isLink, isFolder } of entries) {
      if (!isFolder && name !== '.git') found.isEmpty = false;
      if (name.startsWith('.') || name === 'node_modules') continue;
      const path = folder === '' ? name : `${folder}/${name}`;
      if (isLink) links.push(path);
      else if (isFolder || YAML.test(name)) await visit(path);
    }
  }

  await visit(start);
  for (const link of links) await visit(link);
  return { ...found, isEmpty: found.isEmpty && found.yaml.length === 0 };
}
