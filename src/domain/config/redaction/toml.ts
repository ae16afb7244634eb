import type { ConfigLimits } from '../limits.js';
import { opensAsToml } from '../opening.js';
import type { Span } from '../source.js';
import { readToml } from '../toml.js';
import type { YamlScalar } from '../yaml/tree.js';
import { blankReferences, literalParts } from './references.js';
import { rolesOf } from './roles.js';

/** The secrets that only their table gives away, such as a vendor's key under `headers`. */
export function tomlSpans(body: string, limits: ConfigLimits): Span[] {
  const document = opensAsToml(body) ? readToml(body, limits) : undefined;
  if (!document || 'error' in document) return [];
  const view = blankReferences(body);
  return [...rolesOf(document.root, body)]
    .filter(([, role]) => role === 'secret')
    .flatMap(([scalar]) => literalParts(view, insideQuotes(scalar, body)));
}

function insideQuotes({ start, end, style }: YamlScalar, body: string): Span {
  if (style === 'plain') return { start, end };
  const quotes = body.startsWith(body.charAt(start).repeat(3), start) ? 3 : 1;
  return { start: start + quotes, end: end - quotes };
}
