import type { Requirements } from './finding.js';

/** Raise this when a check would derive something else. Stored versions are then derived again. */
export const RULES_VERSION = 2;

export const REDERIVE_WORKFLOW = 'rederiveWorkflow';

export function isByOlderRules(version: {
  rulesVersion: number;
  requirements: Requirements;
}): boolean {
  return version.rulesVersion < RULES_VERSION && version.requirements.state !== 'not_derived';
}
