import { defaultConfigLimits as limits } from '../../../src/domain/config/limits.js';
import { readRepository } from '../../../src/domain/gitops/repository.js';
import { surveyFiles } from '../../../src/domain/gitops/survey.js';
import { gather } from '../../../src/integrations/git/gather.js';
import { Tree } from '../../../src/integrations/git/tree.js';
import { writeFiles } from '../../support/git.js';
import { aFolder } from '../embedded/support.js';

export const reader = { maxBytes: limits.maxBytes, survey: (files) => surveyFiles(files, limits) };

/** Reads these files from a real folder, as a sync would. */
export async function read(files, start = '') {
  const folder = aFolder();
  writeFiles(folder, files);
  return readRepository((await gather(new Tree(folder), start, reader)).files, limits);
}

export const located = (findings) =>
  findings.map(({ file, line, code }) => [file, line, code].filter(Boolean).join(' '));
