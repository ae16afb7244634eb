import { DomainError } from '../errors.js';
import { selectorSchema, type Matcher, type Selector, type ValueMatcher } from './schema.js';

/** A character, or a backslash with the character that it escapes. */
type Token = string;

const TOKENS = /\\?[^]/gu;
const OPEN_REPEAT = /^\{\d+$/;
const SYNTAX_HINT = 'Write terms like host.name=web-*,labels.env=prod|staging,cloud.region!=eu-*.';

/** Reads the one-line form. Blank text is the empty selector, which matches every agent. */
export function parseSelector(text: string): Selector {
  if (text.trim() === '') return {};
  const matchers = new Map<string, Matcher>();
  for (const term of splitTerms(text.match(TOKENS) ?? [])) {
    const [key, matcher] = parseTerm(trim(term));
    if (matchers.has(key)) {
      const remedy = `Give it once, with "|" between the values: ${key}=a|b.`;
      throw malformed(`The selector repeats the key "${key}".`, remedy);
    }
    matchers.set(key, matcher);
  }
  const result = selectorSchema.safeParse(Object.fromEntries(matchers));
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => issue.message);
  throw malformed('The selector is not valid.', problems.join(' '));
}

/** Writes the one-line form, which reads back as a selector that matches the same agents. */
export function formatSelector(selector: Selector): string {
  return Object.entries(selector)
    .map(([key, matcher]) => formatTerm(escapeEdges(key.replace(/[\\,=!]/g, '\\$&')), matcher))
    .join(',');
}

function splitTerms(tokens: Token[]): Token[][] {
  const terms: Token[][] = [];
  let term: Token[] = [];
  let isRegex = false;
  let repeat = '';
  for (const token of tokens) {
    // The comma of a regex's {2,5} does not end the term.
    if (token === ',' && !(isRegex && OPEN_REPEAT.test(repeat))) {
      terms.push(term);
      term = [];
      isRegex = false;
      continue;
    }
    isRegex ||= token === '~' && term.at(-1) === '=';
    repeat = token === '{' ? token : (repeat + token).slice(0, 8);
    term.push(token);
  }
  return [...terms, term];
}

function parseTerm(term: Token[]): [key: string, matcher: Matcher] {
  if (term.length === 0) throw malformed('The selector has an empty term.', 'Remove the comma.');
  const at = term.findIndex((token, index) => token === '=' || (token === '!' && index > 0));
  if (at === -1) {
    const absent = term[0] === '!';
    return [parseKey(term.slice(absent ? 1 : 0)), { exists: !absent }];
  }
  const [first, second] = term.slice(at, at + 2);
  const written = `${first}${second ?? ''}`;
  const negated = written === '!=' || written === '!~';
  if (term[0] === '!' || written === '==' || (first === '!' && !negated)) {
    throw malformed(`The selector term "${term.join('')}" has no known operator.`, SYNTAX_HINT);
  }
  const value = term.slice(at + (negated || second === '~' ? 2 : 1));
  const matcher = second === '~' ? parseRegex(value) : parsePatterns(value);
  return [parseKey(term.slice(0, at)), negated ? { not: matcher } : matcher];
}

function parseKey(tokens: Token[]): string {
  return trim(tokens)
    .map((token) => token.replace(/^\\(?=[^])/, ''))
    .join('');
}

function parseRegex(tokens: Token[]): ValueMatcher {
  const source = trim(tokens).map((token) => (token === '\\,' ? ',' : token));
  return { regex: source.join('') };
}

function parsePatterns(tokens: Token[]): ValueMatcher {
  const alternatives: Token[][] = [[]];
  for (const token of tokens) {
    if (token === '|') alternatives.push([]);
    else alternatives.at(-1)?.push(token);
  }
  // Wildcard escapes belong to the pattern, and the backslashes of C:\otel escape nothing.
  const unescape = (token: Token): string => token.replace(/^\\(?=[^*?\\\w])/, '');
  const patterns = alternatives.map((each) => trim(each).map(unescape).join(''));
  return patterns.length === 1 ? patterns.join('') : patterns;
}

function trim(tokens: Token[]): Token[] {
  const isVisible = (token: Token): boolean => token.trim() !== '';
  return tokens.slice(tokens.findIndex(isVisible), tokens.findLastIndex(isVisible) + 1);
}

function formatTerm(key: string, matcher: Matcher): string {
  if (typeof matcher === 'object' && 'exists' in matcher) return matcher.exists ? key : `!${key}`;
  const negated = typeof matcher === 'object' && 'not' in matcher;
  const value = negated ? matcher.not : matcher;
  if (typeof value === 'object' && 'regex' in value) {
    return `${key}${negated ? '!~' : '=~'}${formatRegex(value.regex)}`;
  }
  const patterns = [value].flat().map((pattern) => formatPattern(String(pattern)));
  return `${key}${negated ? '!=' : '='}${patterns.join('|')}`;
}

function formatPattern(pattern: string): string {
  const escaped = pattern.replace(/\\[*?\\\w]|[\\,|]|=(?=~)|^[=~]/g, (found) =>
    found.length === 1 ? `\\${found}` : found,
  );
  return escapeEdges(escaped);
}

function formatRegex(source: string): string {
  return source.replace(/\\?[^]/gu, (token, offset: number) => {
    const atEdge = offset === 0 || offset + token.length === source.length;
    const wouldBeLost = token === '\\,' || (atEdge && token.trim() === '');
    if (wouldBeLost) return `\\x{${token.charCodeAt(token.length - 1).toString(16)}}`;
    return token === ',' ? '\\,' : token;
  });
}

function escapeEdges(text: string): string {
  return text.replace(/^\s|\s$/g, '\\$&');
}

function malformed(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_selector', message, remedy });
}
