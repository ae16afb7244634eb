const CELL = /(?:"((?:[^"]|"")*)"|([^",\r\n]*))(,|\r\n)/gy;

/** An RFC 4180 file as one object per row, by heading. It throws on any other text. */
export function csvRows(text) {
  const rows = [[]];
  const content = text.replace(/^\uFEFF/, '');
  let read = 0;
  for (const [whole, quoted, bare, end] of content.matchAll(CELL)) {
    rows.at(-1).push(bare ?? quoted.replaceAll('""', '"'));
    if (end !== ',') rows.push([]);
    read += whole.length;
  }
  if (read < content.length) throw new Error(`This is not CSV: ${content.slice(read, read + 80)}`);
  const [headings, ...records] = rows.slice(0, -1);
  return records.map((cells) => Object.fromEntries(headings.map((name, at) => [name, cells[at]])));
}
