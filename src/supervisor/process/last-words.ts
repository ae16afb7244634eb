import { stripVTControlCharacters } from 'node:util';

const MOST_LINES = 20;
const MOST_CHARACTERS = 2000;

const TIMESTAMP =
  /\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?\]?[ \t]*/g;
const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
const PID = /\b(pid["=: ]{1,3})\d+/gi;
/** A collector repeats who it is on every line. */
const RESOURCE = /"resource": ?\{[^{}]*\}(?:, ?)?/g;
const CHATTER = /^\W*(?:(?:info|debug|trace)\b(?!:\s*$)|[ID]!)|\blevel"?[=:]"?(?:info|debug)\b/i;

/**
 * The end of a program's output, without what differs from host to host: the server groups
 * failures by their text. Files in `folders` keep only their names.
 */
export function lastWords(output: string, folders: string[]): string {
  let text = stripVTControlCharacters(output);
  // The longest first, since one folder may lie inside another.
  for (const folder of folders.toSorted((left, right) => right.length - left.length)) {
    text = text.replaceAll(`${folder}/`, '');
  }
  const lines = text
    .replace(TIMESTAMP, '')
    .replace(RESOURCE, '')
    .replace(UUID, '<id>')
    .replace(PID, '$1<pid>')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');
  const telling = lines.filter((line) => !CHATTER.test(line));
  return shortened((telling.length > 0 ? telling : lines).join('\n'));
}

export function tellsCause(lines: string[]): boolean {
  const bare = lines.map((line) => stripVTControlCharacters(line).replace(TIMESTAMP, '').trim());
  return bare.some((line) => line !== '' && !CHATTER.test(line));
}

/** Keeps both ends: a validator's verdict comes last, but a panic's cause comes first. */
function shortened(text: string): string {
  const lines = text.split('\n');
  if (lines.length > MOST_LINES) lines.splice(MOST_LINES / 2, lines.length - MOST_LINES, '…');
  const kept = lines.join('\n');
  if (kept.length <= MOST_CHARACTERS) return kept;
  return `${kept.slice(0, MOST_CHARACTERS / 2)}…${kept.slice(-MOST_CHARACTERS / 2)}`;
}

export function describeExit(code: number | null, signal: NodeJS.Signals | null): string {
  return signal ? `was ended by ${signal}` : `exited with code ${code}`;
}

/** A sentence of ours, then the program's own words if it left any. */
export function quoting(sentence: string, words: string): string {
  return words === '' ? `${sentence}.` : `${sentence}:\n${words}`;
}
