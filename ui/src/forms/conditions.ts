import type { Matcher, Selector } from '#api';

export const OPERATORS = [
  'is',
  'is not',
  'matches regex',
  'does not match regex',
  'exists',
  'is absent',
] as const;

/** One key of a selector, as a row of a form. */
export interface Condition {
  key: string;
  operator: (typeof OPERATORS)[number];
  /** A regex, or values with `|` between them. `\|` is a bar within a value. */
  text: string;
}

export function takesText({ operator }: Condition): boolean {
  return operator !== 'exists' && operator !== 'is absent';
}

export function conditionsOf(selector: Selector): Condition[] {
  return Object.entries(selector).map(([key, matcher]) => ({ key, ...describe(matcher) }));
}

function describe(matcher: Matcher): Omit<Condition, 'key'> {
  if (typeof matcher === 'object' && 'exists' in matcher) {
    return { operator: matcher.exists ? 'exists' : 'is absent', text: '' };
  }
  const isNegated = typeof matcher === 'object' && 'not' in matcher;
  const value = isNegated ? matcher.not : matcher;
  if (typeof value === 'object' && 'regex' in value) {
    return { operator: isNegated ? 'does not match regex' : 'matches regex', text: value.regex };
  }
  const values = [value].flat().map((each) => String(each).replaceAll('|', '\\|'));
  return { operator: isNegated ? 'is not' : 'is', text: values.join('|') };
}

export function selectorOf(conditions: Condition[]): Selector {
  return Object.fromEntries(conditions.map((each) => [each.key.trim(), matcherOf(each)]));
}

function matcherOf({ operator, text }: Condition): Matcher {
  switch (operator) {
    case 'is':
      return valuesOf(text);
    case 'is not':
      return { not: valuesOf(text) };
    case 'matches regex':
      return { regex: text };
    case 'does not match regex':
      return { not: { regex: text } };
    case 'exists':
    case 'is absent':
      return { exists: operator === 'exists' };
  }
}

function valuesOf(text: string): string | string[] {
  // A backslash takes the next character with it, so the bar after `\\` still separates.
  const values = [''];
  for (const token of text.match(/\\?[^]/gu) ?? []) {
    if (token === '|') values.push('');
    else values[values.length - 1] += token === '\\|' ? '|' : token;
  }
  return values.length === 1 ? values.join('') : values;
}

/** Whether it is worth asking the server about: nothing in it is still being filled in. */
export function isFilledIn(selector: Selector = {}): boolean {
  return conditionsOf(selector).every((each) => each.key && (each.text || !takesText(each)));
}

export function describeSelector(selector: Selector = {}): string[] {
  return conditionsOf(selector).map(({ key, operator, text }) =>
    `${key} ${operator} ${text}`.trim(),
  );
}
