const FIRST_STATEMENT = /(?:^\uFEFF?|[\r\n])[ \t]*([^\s#][^\r\n]*)/;
const DOCUMENT_MARKER = /^---[ \t]*(?:#|$)/;

/** The first line that is no comment, blank or `---`. It tells one format from another. */
export function openingLine(body: string): string {
  return FIRST_STATEMENT.exec(withoutMarker(body))?.[1] ?? '';
}

export function opensAsToml(body: string): boolean {
  return /^(?:\[|[\w"'. \t-]+=)/.test(openingLine(body));
}

/** The offset of a `---` in front of the file's content. */
export function leadingMarker(body: string): number | undefined {
  const match = FIRST_STATEMENT.exec(body);
  const line = match?.[1] ?? '';
  if (!match || !DOCUMENT_MARKER.test(line)) return undefined;
  return match.index + match[0].length - line.length;
}

/** Turns a leading `---` into a comment, which moves no offset. */
export function withoutMarker(body: string): string {
  const offset = leadingMarker(body);
  return offset === undefined ? body : `${body.slice(0, offset)}#${body.slice(offset + 1)}`;
}
