import { applyPatch, structuredPatch } from 'diff';

/** `theirs` with my edits of `base` in it. Undefined if the two edits touch the same place. */
export function mergeEdits(base: string, mine: string, theirs: string): string | undefined {
  const edits = structuredPatch('', '', base, mine, '', '', { context: 3 });
  const merged = applyPatch(theirs, edits);
  return merged === false ? undefined : merged;
}
