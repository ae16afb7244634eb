import { clip } from '../domain/text.js';
import type { Page } from './client.js';
import { oneLine, printable } from './printable.js';
import { say } from './say.js';

export type Cell = string | number | boolean | null | undefined;

/** Each column's heading, and how to get its cell. */
export type Columns<Row> = Record<string, (row: Row) => Cell>;

const WIDEST_CELL = 120;

export function print(text = ''): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Prints the API's answer as it is under `--json`, and otherwise as `render` has it. */
export function present<Answer>(
  { json }: { json?: boolean },
  answer: Answer,
  render: (answer: Answer) => void,
): void {
  if (json) printJson(answer);
  else render(answer);
}

/** Tells of a change, whose answer is printed only under `--json`. */
export function confirm(options: { json?: boolean }, answer: unknown, line: string): void {
  say.done(line);
  if (options.json) printJson(answer ?? {});
}

export function presentList<Row>(
  options: { json?: boolean },
  page: Page<Row>,
  plural: string,
  columns: Columns<Row>,
): void {
  present(options, page, ({ items, total, next }) => {
    if (items.length === 0) return say.detail(`no ${plural}`);
    printTable(items, columns);
    if (next !== null) say.next(`these are ${items.length} of ${total}; raise --limit for more`);
  });
}

export function printTable<Row>(rows: Row[], columns: Columns<Row>): void {
  const cells = rows.map((row) =>
    Object.values(columns).map((cellOf) => clip(textOf(cellOf(row)), WIDEST_CELL)),
  );
  printAligned([Object.keys(columns), ...cells]);
}

/** A name and a value on each line. Undefined values are left out. */
export function printFields(fields: Record<string, Cell>, indent = ''): void {
  const present = Object.entries(fields).filter(([, value]) => value !== undefined);
  printAligned(present.map(([name, value]) => [indent + oneLine(name), textOf(value)]));
}

export function printHeading(text: string): void {
  print(`\n${text}`);
}

export function pairsOf(map: Record<string, string>): string {
  const pairs = Object.entries(map).map(([key, value]) => `${key}=${value}`);
  return pairs.join(', ');
}

/** RFC 3339 without the milliseconds. */
export function shortTime(time: string | null): string | null {
  return time?.replace(/\.\d+Z$/, 'Z') ?? null;
}

export function printAligned(rows: string[][]): void {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  );
  const lines = rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)));
  if (lines.length > 0) print(lines.map((cells) => cells.join('  ').trimEnd()).join('\n'));
}

function textOf(cell: Cell): string {
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return oneLine(String(cell ?? '')) || '-';
}
