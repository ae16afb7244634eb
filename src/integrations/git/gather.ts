import { formatBytes } from '../../domain/config/limits.js';
import { invalid } from '../../domain/errors.js';
import { MOST_FILES } from '../../domain/gitops/files.js';
import type { RepositoryFile, RepositoryFiles } from '../../domain/gitops/files.js';
import type { Survey } from '../../domain/gitops/survey.js';
import { problemOf, scan } from './scan.js';
import type { Tree } from './tree.js';

const MOST_BYTES = 128 * 1024 * 1024;

export interface Reader {
  /** Of one file. */
  maxBytes: number;
  survey: (files: RepositoryFile[]) => Survey | Promise<Survey>;
}

export interface Gathered {
  files: RepositoryFiles;
  /** Where those really are, past any links. */
  realPaths: string[];
  /** The YAML files that are neither. */
  passedOver: string[];
}

/** Reads the fleet files at or below `start`, and the files that they refer to. */
export async function gather(tree: Tree, start: string, reader: Reader): Promise<Gathered> {
  const { yaml, faults, isEmpty } = await scan(tree, start);
  const realPaths = new Map<string, string>();
  let bytes = 0;

  async function read(path: string, real: string): Promise<RepositoryFile> {
    const text = await tree.read(real, reader.maxBytes);
    realPaths.set(path, real);
    bytes += text.body.length;
    if (bytes > MOST_BYTES || realPaths.size > MOST_FILES) throw tooMuch();
    return { path, ...text };
  }

  const scanned = new Map<string, RepositoryFile>();
  for (const { path, real } of yaml) scanned.set(path, await read(path, real));
  const survey = await reader.survey([...scanned.values()]);

  const configs: RepositoryFile[] = [];
  for (const path of survey.references) {
    const entry = await tree.find(path);
    const problem = problemOf(entry);
    if (entry.kind === 'file') configs.push(scanned.get(path) ?? (await read(path, entry.real)));
    else if (problem) configs.push({ path, body: '', problem });
  }
  const declarations = [
    ...survey.declarations.flatMap((path) => scanned.get(path) ?? []),
    // One that a fleet refers to is reported at that reference.
    ...faults
      .filter(({ path }) => !survey.references.includes(path))
      .map((fault) => ({ ...fault, body: '' })),
  ];
  const used = new Set([...survey.declarations, ...survey.references]);
  return {
    passedOver: [...scanned.keys()].filter((path) => !used.has(path)),
    files: { declarations, configs, isEmpty },
    realPaths: [...declarations, ...configs].flatMap(({ path }) => realPaths.get(path) ?? []),
  };
}

function tooMuch(): Error {
  return invalid(
    'repository_too_large',
    `The folder has over ${MOST_FILES} YAML files and configs, or over ${formatBytes(MOST_BYTES)} of them.`,
    'Keep the fleets in a folder of their own, and name that.',
  );
}
