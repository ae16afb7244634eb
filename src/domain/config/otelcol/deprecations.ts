import type { Rename } from '../../build/renames-table.js';
import { renameOf } from '../../build/renames.js';
import { quote } from '../finding.js';
import type { Report } from '../report.js';
import { KINDS, type Kind, type Mention, type Outline } from './outline.js';
import { REMOVALS } from './removals.js';

export function noteOldNames({ defined }: Outline, report: Report): void {
  for (const kind of KINDS) {
    for (const id of defined[kind].ids) {
      noteIfRenamed(kind, id, report);
      noteIfRemoved(kind, id, report);
    }
  }
}

function noteIfRenamed(kind: Kind, id: Mention, report: Report): void {
  const rename = renameOf(`${kind}/${id.type}`);
  if (!rename) return;
  report.note('deprecated_name', id, () => {
    const problem = `The ${kind} ${quote(id.text)} uses the old name of ${quote(rename.to)}.`;
    return `${problem} ${caution(rename)} the new name, so upgrade those before you rename it.`;
  });
}

function noteIfRemoved(kind: Kind, id: Mention, report: Report): void {
  const removal = REMOVALS.get(`${kind}/${id.type}`);
  if (!removal) return;
  report.note('deprecated_name', id, () => {
    const builds = removal.since ? `builds from v${removal.since} on` : 'current builds';
    const problem = `The ${kind} ${quote(id.type)} was removed, and upstream's ${builds} lack it.`;
    return `${problem} ${removal.remedy}`;
  });
}

function caution({ since, by }: Rename): string {
  if (since) return `Builds older than v${since} reject`;
  return by ? `Builds older than v${by} may reject` : 'Older builds reject';
}
