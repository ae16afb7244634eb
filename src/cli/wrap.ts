const WIDEST_LINE = 100;
const NARROWEST_TEXT = 40;

/** Breaks at spaces, for text that follows `indent` columns. A long word, such as a URL, stays whole. */
export function wrap(text: string, indent: number, columns = process.stdout.columns): string[] {
  const width = Math.max(Math.min(columns || WIDEST_LINE, WIDEST_LINE) - indent, NARROWEST_TEXT);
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
