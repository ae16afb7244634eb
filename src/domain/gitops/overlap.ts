import { quote } from '../config/finding.js';
import { compileMatcher } from '../selector/match.js';
import type { Matcher, Selector } from '../selector/schema.js';

const EXAMPLES_PER_KEY = 20;

interface Condition {
  accepts: (text: string | undefined) => boolean;
  examples: string[];
}

type Conditions = Map<string, Condition>;

/**
 * Returns a function that describes an agent which two selectors both match, if it finds one.
 * Selectors on unrelated keys can always overlap, so one has to require all that the other does.
 */
export function sharedExample(): (left: Selector, right: Selector) => string | undefined {
  const compiled = new Map<Selector, Conditions>();
  const conditionsOf = (selector: Selector): Conditions => {
    const conditions = compiled.get(selector) ?? compile(selector);
    compiled.set(selector, conditions);
    return conditions;
  };
  return (left, right) => exampleFor(conditionsOf(left), conditionsOf(right));
}

function compile(selector: Selector): Conditions {
  return new Map(
    Object.entries(selector).map(([key, matcher]) => [
      key,
      { accepts: compileMatcher(matcher), examples: examplesOf(matcher) },
    ]),
  );
}

function examplesOf(matcher: Matcher): string[] {
  if (typeof matcher === 'object' && !Array.isArray(matcher)) {
    return 'regex' in matcher ? [matcher.regex.replace(/^\^|\.\*|\\|\$$/g, '')] : ['x'];
  }
  const filledIn = (pattern: unknown): string =>
    String(pattern).replace(/\\([*?\\])|[*?]/g, (_all, literal?: string) => literal ?? 'x');
  return [matcher].flat().slice(0, EXAMPLES_PER_KEY).map(filledIn);
}

function exampleFor(left: Conditions, right: Conditions): string | undefined {
  if (!looksAtAllOf(left, right) && !looksAtAllOf(right, left)) return undefined;
  const facts: string[] = [];
  for (const key of new Set([...left.keys(), ...right.keys()])) {
    const conditions = [left.get(key) ?? [], right.get(key) ?? []].flat();
    const fits = (text: string | undefined): boolean =>
      conditions.every(({ accepts }) => accepts(text));
    if (fits(undefined)) continue;
    const value = conditions.flatMap(({ examples }) => examples).find(fits);
    if (value === undefined) return undefined;
    facts.push(`${key}=${quote(value)}`);
  }
  return facts.join(', ') || 'none of these attributes';
}

function looksAtAllOf(wide: Conditions, narrow: Conditions): boolean {
  return [...narrow].every(([key, { accepts }]) => wide.has(key) || accepts(undefined));
}
