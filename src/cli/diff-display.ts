import type { DiffView } from '../api/views/version.js';
import { printable } from './printable.js';
import { say } from './say.js';

/** False if no file changed. */
export function printPatches({
  files,
  masked,
}: Pick<DiffView, 'files'> & Partial<DiffView>): boolean {
  if (masked) say.warn('secrets are masked, so a change to one does not show');
  const changed = files.filter(({ change }) => change !== 'unchanged');
  for (const { patch } of changed) process.stdout.write(printable(patch));
  return changed.length > 0;
}
