import type { Rename } from '../../build/renames-table.js';
import { renameOf } from '../../build/renames.js';
import { quote } from '../finding.js';
import type { Report } from '../report.js';
import { KINDS, type Outline } from './outline.js';

export function noteOldNames({ defined }: Outline, report: Report): void {
  for (const kind of KINDS) {
    for (const id of defined[kind].ids) {
      const rename = renameOf(`${kind}/${id.type}`);
      if (!rename) continue;
      report.note('deprecated_name', id, () => {
        const problem = `The ${kind} ${quote(id.text)} uses the old name of ${quote(rename.to)}.`;
        return `${problem} ${caution(rename)} the new name, so upgrade those before you rename it.`;
      });
    }
  }
}

function caution({ since, by }: Rename): string {
  if (since) return `Builds older than v${since} reject`;
  return by ? `Builds older than v${by} may reject` : 'Older builds reject';
}
