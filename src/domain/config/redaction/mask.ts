import type { Span } from '../source.js';

/** What collectors themselves put in place of a secret. */
export const MASK = '[REDACTED]';

export interface Edit extends Span {
  text: string;
}

/** Applies edits given in any order. Of two that overlap, the first stands in for both. */
export function applyEdits(text: string, edits: Edit[]): string {
  let result = '';
  let position = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    if (edit.start >= position) result += text.slice(position, edit.start) + edit.text;
    position = Math.max(position, edit.end);
  }
  return result + text.slice(position);
}

export function maskSpans(text: string, spans: Span[]): string {
  const edits = spans.map(({ start, end }) => ({ start, end, text: MASK }));
  return applyEdits(text, edits);
}

/** Like `matchAll`, which is slower because it copies the pattern on every call. */
export function matchesOf(pattern: RegExp, text: string): RegExpExecArray[] {
  const matches: RegExpExecArray[] = [];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match; match = pattern.exec(text)) matches.push(match);
  return matches;
}

/** The span of a match's ending. Patterns here put the secret last, to keep its context. */
export function tailOf(match: RegExpExecArray, tail: string): Span {
  const end = match.index + match[0].length;
  return { start: end - tail.length, end };
}
