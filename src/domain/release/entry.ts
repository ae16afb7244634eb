import type { Entry } from './model.js';

const QUOTED_LABELS = /^((?:`[^`]{1,400}`(?:, ?| and | ?)){1,20}): ?/;
const PLAIN_LABEL = /^([\w./-]{1,60}(?:,? [\w./-]{1,60}){0,3}): /;
const ISSUE_LIST = /\((#?\d{1,7}(?:[, ]{1,3}#?\d{1,7}){0,40})\)\.?$/;

/** Reads a changelog's bullet: its first line, and the notes below that. */
export function readEntry(kind: Entry['kind'], [first = '', ...rest]: string[]): Entry {
  const line = first.trim();
  const [prefix = '', labels = ''] = QUOTED_LABELS.exec(line) ?? PLAIN_LABEL.exec(line) ?? [];
  const title = line.slice(prefix.length).trim();
  const [suffix = '', numbers = ''] = issueListOf(title) ?? [];
  return {
    kind,
    components: componentsOf(labels),
    text: title.slice(0, title.length - suffix.length).trim(),
    notes: notesOf(rest),
    issues: (numbers.match(/\d+/g) ?? []).map(Number),
  };
}

function issueListOf(title: string): RegExpExecArray | undefined {
  const list = ISSUE_LIST.exec(title);
  return list?.[0].includes('#') ? list : undefined;
}

function componentsOf(labels: string): string[] {
  const names = labels.split(/` and `|[`,]/).map((name) => name.trim());
  return names.filter(Boolean);
}

function notesOf(lines: string[]): string {
  const outdented = lines.map((line) => line.replace(/^ {1,2}/, '').trimEnd());
  return outdented.join('\n').trim();
}
