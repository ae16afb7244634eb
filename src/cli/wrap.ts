const WIDEST_LINE = 100;
const NARROWEST_TEXT = 40;

/** After a long line, a word in lower case goes on with the sentence, unless it is a YAML key. */
const BREAK_IN_SENTENCE = /(?<=[^\n]{60})\n(?=`?[a-z][^\s:]*(?:\s|$))/g;

/** Undoes the author's own wrapping, which would leave ragged lines at another width. */
export function unwrap(text: string): string {
  return text.replace(BREAK_IN_SENTENCE, ' ');
}

/** Breaks at spaces, for text that follows `indent` columns. A URL stays whole. */
export function wrap(text: string, indent: number, columns = process.stdout.columns): string[] {
  const width = Math.max(Math.min(columns || WIDEST_LINE, WIDEST_LINE) - indent, NARROWEST_TEXT);
  if (text.length <= width) return [text];
  const lines: string[] = [];
  let line = '';
  for (const word of text.split(' ').filter(Boolean)) {
    const longer = line === '' ? word : `${line} ${word}`;
    const fits = line === '' || longer.length <= width;
    if (!fits) lines.push(line);
    line = fits ? longer : word;
  }
  return [...lines, line];
}
