import type { Finding } from './finding.js';
import { formatBytes, type ConfigLimits } from './limits.js';

/** A stretch of a text, as string offsets; `end` is exclusive. */
export interface Span {
  start: number;
  end: number;
}

export type Locator = (offset: number) => { line: number; column: number };

/** Turns offsets into lines and columns as an editor shows them: from 1, and without the BOM. */
export function locatorFor(body: string): Locator {
  let lineStarts: number[] | undefined;
  return (offset) => {
    lineStarts ??= findLineStarts(body);
    let low = 0;
    let high = lineStarts.length - 1;
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { line: low + 1, column: Math.max(1, offset - (lineStarts[low] ?? 0) + 1) };
  };
}

function findLineStarts(body: string): number[] {
  const starts = [body.startsWith('\uFEFF') ? 1 : 0];
  const lineBreak = /\r\n?|\n/g;
  while (lineBreak.test(body)) starts.push(lineBreak.lastIndex);
  return starts;
}

/** Why a file cannot be stored as it is, whatever its format. */
export function storageProblem(body: string, { maxBytes }: ConfigLimits): Finding | undefined {
  const bytes = Buffer.byteLength(body);
  if (bytes > maxBytes) {
    const message =
      `The file has ${bytes} bytes, over the config size limit of ${formatBytes(maxBytes)}. ` +
      'Split it into a bundle.';
    return { code: 'too_large', message };
  }
  const found = /[\0\p{Surrogate}]/u.exec(body);
  if (!found) return undefined;
  const position = locatorFor(body)(found.index);
  const problem =
    found[0] === '\0'
      ? 'a NUL character, as UTF-16 files do. Save the file as UTF-8.'
      : 'a lone surrogate, which is half a character. Type that character again.';
  const message = `Line ${position.line} holds ${problem}`;
  return { code: 'invalid_character', message, ...position };
}
