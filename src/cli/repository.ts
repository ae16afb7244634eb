import { stat } from 'node:fs/promises';
import { join, relative } from 'node:path';
import type { Finding } from '../domain/config/finding.js';
import { defaultConfigLimits as limits } from '../domain/config/limits.js';
import { messageOf } from '../domain/errors.js';
import type { RepositoryFiles } from '../domain/gitops/files.js';
import { surveyFiles } from '../domain/gitops/survey.js';
import { locate } from '../integrations/git/folder.js';
import { gather } from '../integrations/git/gather.js';
import { Misuse } from './errors.js';

export interface LocalRepository {
  files: RepositoryFiles;
  passedOver: string[];
  isOneFile: boolean;
  /** A path from the repository's root, as one that works from the working folder. */
  localPath: (file: string) => string;
}

/** Reads a folder of fleet files, or one of them, just as a sync would. */
export async function readLocalRepository(given: string): Promise<LocalRepository> {
  const stats = await stat(given).catch((error: unknown) => {
    throw new Misuse(`Cannot read ${given} (${messageOf(error)}). Give the folder of the fleets.`);
  });
  const { tree, start } = await locate(given);
  const { files, passedOver } = await gather(tree, start, {
    maxBytes: limits.maxBytes,
    survey: (scanned) => surveyFiles(scanned, limits),
  });
  const localPath = (file: string): string => join(given, relative(`/${start}`, `/${file}`));
  return { files, passedOver: passedOver.map(localPath), isOneFile: stats.isFile(), localPath };
}

export function withLocalPath(finding: Finding, { localPath }: LocalRepository): Finding {
  return finding.file === undefined ? finding : { ...finding, file: localPath(finding.file) };
}
