import type { Span } from '../source.js';
import { matchesOf } from './mask.js';

/** A private-use character, which no rule takes for a delimiter. */
const BLANK = '\uE000';

/** `${env:A}` and `${A}`, Telegraf's `@{store:a}` and Vector's `SECRET[store.a]`. */
const REFERENCE = /\$\$|[$@]\{([^{}]*)\}|\bSECRET\[[\w.]+\]/g;

/** `${yaml:…}` is its own value, and `${https://…}` can carry credentials. */
const TARGET = /^(?!yaml:|https?:)(?:[A-Za-z_][\w.]*$|[A-Za-z][\w+.-]+:)/;

const MAX_NESTING = 4;
const LITERAL = /[^\uE000]+/g;

/** What may stand beside a reference and is no secret: separators, and a scheme such as Bearer. */
const GLUE = /^(?:[\s:;,=/@._-]*|(?:bearer|basic|splunk|[a-z-]{0,16}(?:token|key))[ =]+)$/i;

/**
 * The text with its references blanked out at the same length, so that rules see only what is
 * literal. A `:-default` is literal, and stays visible.
 */
export function blankReferences(text: string): string {
  let view = text;
  for (let pass = 0; pass < MAX_NESTING && /[{[]/.test(view); pass++) {
    const next = view.replace(REFERENCE, blankReference);
    if (next === view) break;
    view = next;
  }
  return view;
}

function blankReference(written: string, content?: string): string {
  if (content === undefined) return written === '$$' ? written : BLANK.repeat(written.length);
  const at = content.indexOf(':-');
  if (!TARGET.test(at === -1 ? content : content.slice(0, at))) return written;
  const fallback = at === -1 ? '' : content.slice(at + 2);
  return BLANK.repeat(written.length - fallback.length - 1) + fallback + BLANK;
}

/** What to mask of a secret in a blanked text: all of it, or the parts between its references. */
export function literalParts(view: string, secret: Span): Span[] {
  const text = view.slice(secret.start, secret.end);
  if (!text.includes(BLANK)) return text === '' ? [] : [secret];
  return matchesOf(LITERAL, text)
    .filter(([part]) => !GLUE.test(part))
    .map(({ 0: part, index }) => ({
      start: secret.start + index + part.length - part.trimStart().length,
      end: secret.start + index + part.trimEnd().length,
    }));
}
