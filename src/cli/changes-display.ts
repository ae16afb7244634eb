import type { ChangesView, EntryView } from '../api/views/changes.js';
import { groupBy } from '../domain/collections.js';
import { print, printHeading } from './output.js';
import { oneLine } from './printable.js';
import { say } from './say.js';
import { unwrap, wrap } from './wrap.js';

export interface Detail {
  /** Print each entry's notes and links too. */
  notes?: boolean;
}

const KIND_WIDTH = 'deprecation'.length;
const VERSION_WIDTH = '0.100.0'.length;

/** On standard output, so that a saved or piped copy still carries the mark. */
export function printSampleMark(isSample: boolean): void {
  if (isSample) print("SAMPLE DATA: made up for the demo. These are not upstream's releases.\n");
}

export function printChanges(changes: ChangesView, detail: Detail): void {
  const { breaking, deprecations, packaging, unknown } = changes;
  const soFar = unknown.length > 0 ? ' known so far' : '';
  printEntries(`Breaking changes${soFar}`, breaking, detail);
  printEntries(`Deprecations${soFar}`, deprecations, detail);
  printEntries('Packaging of the distributions', packaging, detail);
  printUnknown(unknown);
  if (unknown.length + breaking.length + deprecations.length === 0) {
    printHeading('The core and contrib changelogs list no breaking changes and no deprecations.');
  }
  offerNotes([...breaking, ...deprecations, ...packaging], detail);
}

/** Nothing for an empty group: a "0" would read as an all-clear, even beside an unknown changelog. */
export function printEntries<Entry extends EntryView>(
  title: string,
  entries: Entry[],
  detail: Detail,
  remarksOn: (entry: Entry) => string[] = usedComponents,
): void {
  if (entries.length === 0) return;
  printHeading(`${title} (${entries.length})`);
  for (const [index, entry] of entries.entries()) {
    if (detail.notes && index > 0) print();
    printEntry(entry, remarksOn(entry), detail);
  }
}

export function printUnknown(unknown: ChangesView['unknown']): void {
  if (unknown.length === 0) return;
  printHeading('Unknown: these versions may break anything');
  for (const [version, causes] of groupBy(unknown, (each) => each.version)) {
    const margin = `  ${version.padEnd(VERSION_WIDTH)}  `;
    printBeside(
      margin,
      causes.flatMap(({ text }) => wrap(oneLine(text), margin.length)),
    );
  }
}

export function offerNotes(entries: EntryView[], detail: Detail): void {
  const hasMore = entries.some(({ notes, links }) => notes !== '' || links.length > 0);
  if (hasMore && !detail.notes) say.next('add --notes for the notes and links of every entry');
}

function usedComponents({ affects = [] }: EntryView): string[] {
  return affects.length > 0 ? [`the fleet uses ${affects.join(', ')}`] : [];
}

function printEntry(entry: EntryView, remarks: string[], detail: Detail): void {
  const { version, kind, components, text } = entry;
  const margin = `  ${version.padEnd(VERSION_WIDTH)}  ${kind.padEnd(KIND_WIDTH)}  `;
  const title = components.length > 0 ? `${components.join(', ')}: ${text}` : text;
  printBeside(margin, [
    ...wrap(oneLine(title), margin.length),
    ...remarks.map((remark) => `▸ ${oneLine(remark)}`),
    ...(detail.notes ? [...quoted(entry.notes, margin.length), ...entry.links.map(oneLine)] : []),
  ]);
}

/** Behind a bar, so that upstream's words cannot pass for ours. Indented YAML keeps its shape. */
function quoted(notes: string, indent: number): string[] {
  if (notes === '') return [];
  return unwrap(notes)
    .split('\n')
    .flatMap((line) => {
      const text = line.trimStart();
      const bar = `│ ${' '.repeat(line.length - text.length)}`;
      return wrap(oneLine(text), indent + bar.length).map((part) => bar + part);
    });
}

function printBeside(margin: string, lines: string[]): void {
  const blank = ' '.repeat(margin.length);
  print(lines.map((line, index) => ((index === 0 ? margin : blank) + line).trimEnd()).join('\n'));
}
