import { checkConfig } from '../domain/config/check.js';
import { diffFiles, type FileDiff } from '../domain/config/diff.js';
import type { ConfigCheck } from '../domain/config/finding.js';
import type { ConfigLimits } from '../domain/config/limits.js';
import { findMask, redactConfig } from '../domain/config/redact.js';
import type { ConfigFile } from '../domain/offer/content.js';

// These run on a worker thread: parsing a large config would stall every session of a gateway.

export interface Draft {
  body: string;
  agentType: string;
  fragment: boolean;
}

export interface FileSet {
  agentType: string;
  files: { key: string; body: string | null }[];
}

export interface RedactedFile {
  key: string;
  /** Null when it cannot be parsed, since its secrets then cannot be found. */
  body: string | null;
}

export function check({ draft, limits }: { draft: Draft; limits: ConfigLimits }): ConfigCheck {
  const result = checkConfig(draft, limits);
  return { ...result, errors: [...result.errors, ...findMask(draft.body, limits)] };
}

export function redact(task: { sets: FileSet[]; limits: ConfigLimits }): RedactedFile[][] {
  return task.sets.map(({ agentType, files }) =>
    files.map(({ key, body }) => ({
      key,
      body: body && (redactConfig(body, { agentType }, task.limits)?.body ?? null),
    })),
  );
}

export function diff({ from, to }: { from: ConfigFile[]; to: ConfigFile[] }): FileDiff[] {
  return diffFiles(from, to);
}
