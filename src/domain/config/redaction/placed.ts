import type { Span } from '../source.js';
import type { YamlNode, YamlScalar } from '../yaml/tree.js';
import { blankReferences, literalParts } from './references.js';
import { rolesOf } from './roles.js';

/** The secrets that only their place gives away, such as a vendor's key under `headers`. */
export function placedSpans(body: string, root: YamlNode): Span[] {
  const view = blankReferences(body);
  return [...rolesOf(root, body)]
    .filter(([, role]) => role === 'secret')
    .flatMap(([scalar]) => literalParts(view, insideQuotes(scalar, body)));
}

function insideQuotes({ start, end, style }: YamlScalar, body: string): Span {
  if (style !== 'single' && style !== 'double') {
    return { start, end: start + body.slice(start, end).trimEnd().length };
  }
  const fence = body.charAt(start).repeat(3);
  const quotes = body.startsWith(fence, start) && body.endsWith(fence, end) ? 3 : 1;
  return { start: start + quotes, end: end - quotes };
}
