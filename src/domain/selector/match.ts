import { RE2JS } from 're2js';
import type { Matcher, Selector, ValueMatcher } from './schema.js';
import { compileWildcards, type TextTest } from './wildcard.js';

/** What a selector sees of an agent. */
export interface Subject {
  id: string;
  name: string;
  kind: string;
  type: string;
  labels: Record<string, string>;
  tags: Record<string, string>;
  attributes: Record<string, unknown>;
}

type SubjectTest = (subject: Subject) => boolean;
type Reader = (subject: Subject) => string | undefined;

/** Compile once and keep the result: all parsing happens here. An empty selector matches all. */
export function compileSelector(selector: Selector): SubjectTest {
  const tests = Object.entries(selector).map(([key, matcher]): SubjectTest => {
    const read = readerOf(key);
    const accepts = compileMatcher(matcher);
    return (subject) => accepts(read(subject));
  });
  return (subject) => tests.every((test) => test(subject));
}

export function selectorKeys(selector: Selector): string[] {
  return Object.keys(selector);
}

type Source =
  | { field: 'id' | 'name' | 'kind' | 'type' }
  | { map: 'labels' | 'tags' | 'attributes'; name: string };

/** The key alone picks the source, so an agent cannot report its way into a label or a name. */
export function sourceOf(key: string): Source {
  if (key === 'id' || key === 'name' || key === 'kind' || key === 'type') return { field: key };
  for (const map of ['labels', 'tags'] as const) {
    if (key.startsWith(`${map}.`)) return { map, name: key.slice(map.length + 1) };
  }
  return { map: 'attributes', name: key };
}

function readerOf(key: string): Reader {
  const source = sourceOf(key);
  if ('field' in source) return (subject) => subject[source.field];
  const { map, name } = source;
  return (subject) => (Object.hasOwn(subject[map], name) ? textOf(subject[map][name]) : undefined);
}

export function textOf(value: unknown): string | undefined {
  if (value == null) return undefined;
  if (typeof value === 'string') return value;
  if (typeof value === 'number' || typeof value === 'bigint') return String(value);
  return JSON.stringify(value, canonical);
}

/** Postgres reorders the keys of stored JSON; sorting keeps its agents equal to live ones. */
function canonical(_key: string, value: unknown): unknown {
  if (typeof value === 'bigint') return String(value);
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function compileMatcher(matcher: Matcher): (text: string | undefined) => boolean {
  if (typeof matcher === 'object' && 'exists' in matcher) {
    return (text) => (text !== undefined) === matcher.exists;
  }
  if (typeof matcher === 'object' && 'not' in matcher) {
    const excluded = compileValueMatcher(matcher.not);
    return (text) => text === undefined || !excluded(text);
  }
  const included = compileValueMatcher(matcher);
  return (text) => text !== undefined && included(text);
}

function compileValueMatcher(matcher: ValueMatcher): TextTest {
  if (typeof matcher === 'object' && 'regex' in matcher) {
    const regex = RE2JS.compile(matcher.regex);
    return (text) => regex.test(text);
  }
  return compileWildcards([matcher].flat().map(String));
}
