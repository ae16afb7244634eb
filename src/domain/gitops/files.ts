import { z } from 'zod';
import { findingSchema } from '../config/finding-schema.js';
import type { Finding } from '../config/finding.js';

export const repositoryFileSchema = z.strictObject({
  path: z.string().max(4096).describe("From the repository's root."),
  body: z.string().describe('Empty if there is a problem.'),
  problem: findingSchema.optional().describe('Why it has no text.'),
});

export type RepositoryFile = z.infer<typeof repositoryFileSchema>;

export const MOST_FILES = 10_000;

export const repositoryFilesShape = {
  declarations: z.array(repositoryFileSchema).max(MOST_FILES).describe('Fleets and sample agents.'),
  configs: z.array(repositoryFileSchema).max(MOST_FILES).describe('The files that they refer to.'),
  isEmpty: z.boolean().default(false).describe('The folder has no file of any kind.'),
};

/** All that a revision consists of, however it was read. */
export type RepositoryFiles = z.output<z.ZodObject<typeof repositoryFilesShape>>;

export interface Place {
  file: string;
  line?: number;
  column?: number;
}

export const LEAVES_REPOSITORY: Finding = {
  code: 'outside_repository',
  message: 'It leads out of the repository, or into .git. Put the file into the repository.',
};

export function isAbsolute(path: string): boolean {
  return /^([/\\]|[A-Za-z]:[/\\])/.test(path);
}

/** A checkout's `.git` can hold the credentials that fetched it. */
export function isGitsOwn(segment: string): boolean {
  return segment.toLowerCase() === '.git';
}

/** What a reference in the file `from` names. Undefined if that is not in the repository. */
export function resolveReference(from: string, reference: string): string | undefined {
  if (isAbsolute(reference)) return undefined;
  const segments = from.split('/').slice(0, -1);
  for (const segment of reference.split('/')) {
    if (segment === '' || segment === '.') continue;
    if (segment !== '..') segments.push(segment);
    else if (segments.pop() === undefined) return undefined;
  }
  return segments.some(isGitsOwn) ? undefined : segments.join('/');
}
