import { FILE_HEADERS_ONLY, formatPatch, structuredPatch, type StructuredPatchHunk } from 'diff';

interface File {
  key: string;
  body: string;
}

export interface FileDiff {
  key: string;
  change: 'added' | 'removed' | 'changed' | 'unchanged';
  /** A unified diff; empty for an unchanged file. */
  patch: string;
  added: number;
  removed: number;
}

/** A diff costs up to lines times edits, and at least edits squared. These bound both. */
const MAX_COMPARISONS = 50_000_000;
const MAX_EDITS = 2000;

/** Compares two versions file by file, in key order. */
export function diffFiles(from: File[], to: File[]): FileDiff[] {
  const before = new Map(from.map(({ key, body }) => [key, body]));
  const after = new Map(to.map(({ key, body }) => [key, body]));
  const keys = [...new Set([...before.keys(), ...after.keys()])].sort();
  return keys.map((key) => diffFile(key, before.get(key), after.get(key)));
}

function diffFile(key: string, before?: string, after?: string): FileDiff {
  if (before === after) return { key, change: 'unchanged', patch: '', added: 0, removed: 0 };
  const hunks = hunksBetween(before ?? '', after ?? '');
  const lines = hunks.flatMap((hunk) => hunk.lines);
  const added = lines.filter((line) => line.startsWith('+')).length;
  const removed = lines.filter((line) => line.startsWith('-')).length;
  const names = {
    oldFileName: before === undefined ? '/dev/null' : `a/${key}`,
    newFileName: after === undefined ? '/dev/null' : `b/${key}`,
    oldHeader: undefined,
    newHeader: undefined,
  };
  const patch = formatPatch({ ...names, hunks }, FILE_HEADERS_ONLY);
  return { key, change: changeOf(before, after), patch, added, removed };
}

function changeOf(before?: string, after?: string): FileDiff['change'] {
  if (before === undefined) return 'added';
  return after === undefined ? 'removed' : 'changed';
}

function hunksBetween(before: string, after: string): StructuredPatchHunk[] {
  const oldLines = countLines(before);
  const newLines = countLines(after);
  const maxEditLength = Math.min(MAX_EDITS, Math.ceil(MAX_COMPARISONS / (oldLines + newLines)));
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength });
  if (patch) return patch.hunks;
  const lines = [...markLines('-', before), ...markLines('+', after)];
  return [{ oldStart: 1, oldLines, newStart: 1, newLines, lines }];
}

function countLines(body: string): number {
  return body.split('\n').length - (endsCleanly(body) ? 1 : 0);
}

function markLines(sign: string, body: string): string[] {
  const lines = body.split('\n').map((line) => sign + line);
  return endsCleanly(body) ? lines.slice(0, -1) : [...lines, '\\ No newline at end of file'];
}

function endsCleanly(body: string): boolean {
  return body === '' || body.endsWith('\n');
}
