import type { Span } from '../source.js';
import type { YamlDocument, YamlScalar } from '../yaml/tree.js';
import { MASK, maskSpans, type Edit } from './mask.js';
import { blankReferences, literalParts } from './references.js';
import { rolesOf } from './roles.js';
import { secretSpans } from './text.js';

/** A tag such as `!!binary` would not fit the mask, so it goes with the value. */
const TAG_BEFORE = /!!(?!str\b)\w+\s+(&\S+\s+)?$/;
const LONGEST_PROPERTIES = 80;

/** The edits that mask a YAML file's secrets and leave it valid. */
export function yamlEdits(body: string, { root, comments }: YamlDocument): Edit[] {
  const edits = joinAdjacent(body, comments).map((span) => editInPlace(body, span));
  for (const [scalar, role] of rolesOf(root, body)) {
    edits.push(role === 'secret' ? editSecret(body, scalar) : editText(body, scalar));
  }
  return edits.filter((edit) => edit !== undefined);
}

function editSecret(body: string, scalar: YamlScalar): Edit | undefined {
  const { text } = scalar;
  return rewrite(body, scalar, literalParts(blankReferences(text), { start: 0, end: text.length }));
}

function editText(body: string, scalar: YamlScalar): Edit | undefined {
  if (scalar.style !== 'block') return rewrite(body, scalar, secretSpans(scalar.text));
  const header = body.slice(scalar.start, scalar.end).search(/[\r\n]/);
  if (header === -1) return undefined;
  return editInPlace(body, { start: scalar.start + header, end: scalar.end });
}

/** Comments and block scalars have no escapes, so any text can go inside them. */
function editInPlace(body: string, { start, end }: Span): Edit | undefined {
  const written = body.slice(start, end);
  const text = maskSpans(written, secretSpans(written));
  return text === written ? undefined : { start, end, text };
}

function rewrite(body: string, scalar: YamlScalar, spans: Span[]): Edit | undefined {
  if (spans.length === 0) return undefined;
  const masked = maskSpans(scalar.text, spans);
  if (masked === scalar.text) return undefined;

  const { start } = scalar;
  // A block scalar's range includes the line break that the next key needs.
  const end = start + body.slice(start, scalar.end).trimEnd().length;
  const text = spell(masked, scalar.style);
  const tag = TAG_BEFORE.exec(body.slice(Math.max(0, start - LONGEST_PROPERTIES), start));
  if (!tag || !scalar.tag) return { start, end, text };
  return { start: start - tag[0].length, end, text: (tag[1] ?? '') + text };
}

/** Keeps the scalar's style where that can hold the text. JSON's quoting is valid YAML too. */
function spell(text: string, style: YamlScalar['style']): string {
  const needsEscapes = /[^ -~\xA0-\u2027\u202A-\uFFFD]/.test(text);
  if (style === 'plain' && !needsEscapes && !text.startsWith(MASK)) return text;
  if (style === 'single' && !needsEscapes) return `'${text.replaceAll("'", "''")}'`;
  return JSON.stringify(text).replace(
    /[\x7F-\x9F\uFFFE\uFFFF]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A commented-out private key spans many comments. */
function joinAdjacent(body: string, comments: Span[]): Span[] {
  const runs: Span[] = [];
  for (const comment of comments) {
    const run = runs.at(-1);
    if (run && body.slice(run.end, comment.start).trim() === '') run.end = comment.end;
    else runs.push({ ...comment });
  }
  return runs;
}
