import type { Span } from '../source.js';
import type { YamlNode } from '../yaml/tree.js';
import { MASK, matchesOf } from './mask.js';
import { rolesOf } from './roles.js';
import { lineSpans, secretSpans } from './text.js';

/** Long and mixed enough for every rule to take it for a secret. */
const STAND_IN = 'A1'.repeat(32);

/** A call or a comparison, as in OTTL and VRL. */
const EXPRESSION = /\w!?\(|[=!]= ?"/;

/** The offsets of the masks in a YAML file's values, less those that are the config's own text. */
export function masksInYaml(body: string, root: YamlNode): number[] {
  const offsets = new Set<number>();
  for (const [scalar, role] of rolesOf(root, body)) {
    if (!scalar.text.includes(MASK)) continue;
    const written = body.slice(scalar.start, scalar.end);
    // Redaction reads a block scalar as it is written.
    const text = scalar.style === 'block' ? written : scalar.text;
    const mayBeOwn = role === 'replacement' || (role === 'text' && EXPRESSION.test(text));
    const inSource = offsetsOfMasks(written);
    hidesSecret(text, secretSpans).forEach((hides, nth) => {
      if (hides || !mayBeOwn) offsets.add(scalar.start + (inSource[nth] ?? 0));
    });
  }
  return [...offsets].sort((a, b) => a - b);
}

/** The same for a file in any other format. */
export function masksInLines(body: string): number[] {
  const hides = hidesSecret(body, lineSpans);
  const offsets: number[] = [];
  let nth = 0;
  for (const { 0: line, index } of matchesOf(/.+/g, body)) {
    const isComment = line.trimStart().startsWith('#');
    const mayBeOwn = EXPRESSION.test(line);
    for (const offset of offsetsOfMasks(line)) {
      if (!isComment && (hides[nth] || !mayBeOwn)) offsets.push(index + offset);
      nth++;
    }
  }
  return offsets;
}

/** For each mask in a text: would a secret in its place have been masked? */
function hidesSecret(text: string, detect: (text: string) => Span[]): boolean[] {
  const spans = detect(text.replaceAll(MASK, STAND_IN)).sort((a, b) => b.start - a.start);
  return offsetsOfMasks(text).map((offset, nth) => {
    const start = offset + nth * (STAND_IN.length - MASK.length);
    while ((spans.at(-1)?.end ?? Infinity) <= start) spans.pop();
    return (spans.at(-1)?.start ?? Infinity) < start + STAND_IN.length;
  });
}

function offsetsOfMasks(text: string): number[] {
  const offsets: number[] = [];
  for (let at = text.indexOf(MASK); at !== -1; at = text.indexOf(MASK, at + 1)) offsets.push(at);
  return offsets;
}
