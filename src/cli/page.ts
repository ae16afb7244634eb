import { print, printAligned } from './output.js';
import { oneLine } from './printable.js';

/** A part of a report that is printed for a terminal or as Markdown. All its text is plain. */
export type Block =
  | { heading: string; level: 1 | 2 }
  | { text: string }
  | { items: string[] }
  | { table: [headings: string[], ...rows: string[][]] }
  | { patch: string };

/** A comment on a pull request may have 65,536 characters. */
const LONGEST_PATCH = 8000;

export function printPage(blocks: Block[]): void {
  for (const [index, block] of blocks.entries()) {
    if (index > 0 && !('items' in block)) print();
    if ('heading' in block) print(`${'='.repeat(4 - block.level)} ${oneLine(block.heading)}`);
    else if ('text' in block) print(oneLine(block.text));
    else if ('items' in block) print(block.items.map((item) => `  - ${oneLine(item)}`).join('\n'));
    else if ('patch' in block) print(block.patch.trimEnd());
    else printAligned(block.table.map(([first, ...rest]) => [`  ${first}`, ...rest].map(oneLine)));
  }
}

export function markdownOf(blocks: Block[]): string {
  return blocks.map(blockAsMarkdown).join('\n\n');
}

function blockAsMarkdown(block: Block): string {
  if ('heading' in block) return `${'#'.repeat(block.level + 1)} ${literal(block.heading)}`;
  if ('text' in block) return literal(block.text);
  if ('items' in block) return block.items.map((item) => `- ${literal(item)}`).join('\n');
  if ('patch' in block) return fenced(block.patch);
  const [headings, ...rows] = block.table;
  const lineOf = (cells: string[]): string => `| ${cells.join(' | ')} |`;
  const lines = [headings, ...rows].map((cells) => lineOf(cells.map(literal)));
  return lines.toSpliced(1, 0, lineOf(headings.map(() => '---'))).join('\n');
}

/** Agents choose their own names, and none may format, link, mention or run a quick action. */
function literal(text: string): string {
  return oneLine(text)
    .trim()
    .replace(/[\\`*_[\]<>|~&$]|^[-+=/#]|:(?=\S)|(?<=^\d+)[.)]|(?<=www)\./gi, '\\$&')
    .replace(/[@#!](?=\w)/g, '$&\u200B');
}

function fenced(patch: string): string {
  const shown = patch.slice(0, LONGEST_PATCH).trimEnd();
  const longestRun = (shown.match(/`+/g) ?? []).reduce(
    (most, run) => Math.max(most, run.length),
    2,
  );
  const fence = '`'.repeat(longestRun + 1);
  const rest = patch.length > LONGEST_PATCH ? '\n\nThe rest of this diff is left out.' : '';
  return `${fence}diff\n${shown}\n${fence}${rest}`;
}
