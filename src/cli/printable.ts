// Agents and other users write much of what we print. A control character in it could move the
// cursor, rewrite earlier lines or set the clipboard, and a bidi mark could reorder what is read.
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
const UNSAFE_OR_LINE_END = new RegExp(`\\r\\n|${UNSAFE.source}`, 'gu');
const LAYOUT = ['\n', '\r\n', '\t'];

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** Keeps line ends and tabs. The escapes are JSON's, so JSON stays valid and means the same. */
export function printable(text: string): string {
  return text.replace(UNSAFE_OR_LINE_END, (found) =>
    LAYOUT.includes(found) ? found : escaped(found),
  );
}

export function oneLine(text: string): string {
  return text.replace(/[\r\n\t]+/g, ' ').replace(UNSAFE, escaped);
}
