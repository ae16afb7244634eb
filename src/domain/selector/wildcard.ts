export type TextTest = (text: string) => boolean;

const TOKENS = /\\[*?\\]|[^]/gu;

/** Tests whether a whole text fits any of the patterns. */
export function compileWildcards(patterns: string[]): TextTest {
  const literals = new Set<string>();
  const tests: TextTest[] = [];
  for (const pattern of patterns) {
    const literal = literalOf(pattern);
    if (literal === undefined) tests.push(compileTokens(tokensOf(pattern)));
    else literals.add(literal);
  }
  return (text) => literals.has(text) || tests.some((test) => test(text));
}

/** The one text that fits a pattern, unless that has a wildcard. */
export function literalOf(pattern: string): string | undefined {
  const tokens = tokensOf(pattern);
  if (tokens.includes('*') || tokens.includes('?')) return undefined;
  return tokens.map(characterOf).join('');
}

/** The same pattern for SQL's LIKE. */
export function asLikePattern(pattern: string): string {
  const spell = (token: string): string => {
    if (token === '*') return '%';
    if (token === '?') return '_';
    return characterOf(token).replace(/[%_\\]/, '\\$&');
  };
  return tokensOf(pattern).map(spell).join('');
}

function tokensOf(pattern: string): string[] {
  return pattern.match(TOKENS) ?? [];
}

/**
 * The stars cut a pattern into pieces of fixed length. Taking the leftmost place for each piece
 * never loses a match, so the text is crossed once and nothing backtracks.
 */
function compileTokens(tokens: string[]): TextTest {
  const pieces = `^${tokens.map(sourceOf).join('')}$`
    .split('*')
    .filter((source) => source !== '' && source !== '^' && source !== '$')
    .map((source) => new RegExp(source, 'gsu'));
  return (text) => {
    let position = 0;
    for (const piece of pieces) {
      piece.lastIndex = position;
      if (!piece.test(text)) return false;
      position = piece.lastIndex;
    }
    return true;
  };
}

/** Literals are written as code points, so the only "*" in the result is a wildcard. */
function sourceOf(token: string): string {
  if (token === '*') return '*';
  if (token === '?') return '.';
  return `\\u{${characterOf(token).codePointAt(0)?.toString(16)}}`;
}

function characterOf(token: string): string {
  return token.length === 2 && token.startsWith('\\') ? token.slice(1) : token;
}
