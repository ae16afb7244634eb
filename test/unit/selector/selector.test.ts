import { describe, expect, test } from 'vitest';
import { compileSelector, selectorKeys } from '../../../src/domain/selector/match.js';
import { ruleSelectorSchema, selectorSchema } from '../../../src/domain/selector/schema.js';
import { formatSelector, parseSelector } from '../../../src/domain/selector/text.js';

const agent = {
  id: 'a-1',
  name: 'till-7',
  kind: 'collector',
  type: 'otelcol',
  labels: { env: 'prod' },
  tags: { ring: 'early' },
  attributes: {
    'host.name': 'shop-prod-7',
    cores: 8,
    virtual: true,
    zones: ['a', 'b'],
    owner: { team: 'x', floor: 2 },
    motto: 'up\n🌊',
    glob: 'a*',
    folder: 'C:\\otel',
    unset: null,
  },
};

const problems = (schema, input) => schema.safeParse(input).error?.issues.map((i) => i.message);

describe('matching', () => {
  test.each([
    [{}, true],
    [{ id: 'a-1', name: 'till-?', kind: 'collector', type: 'otelcol' }, true],
    [{ 'labels.env': ['dev', 'prod'], 'tags.ring': 'early' }, true],
    [{ 'labels.env': 'prod', 'tags.ring': 'late' }, false],
    [{ 'host.name': 'shop-*-7' }, true],
    [{ 'host.name': 'shop' }, false],
    [{ 'host.name': 'SHOP-*' }, false],
    [{ 'host.name': { regex: 'prod-\\d' } }, true],
    [{ 'host.name': { not: { regex: '^prod' } } }, true],
    [{ cores: '8', virtual: true }, true],
    [{ zones: '["a","b"]', owner: '{"floor":2,"team":"x"}' }, true],
    [{ motto: 'up??' }, true],
    [{ motto: 'up???' }, false],
    [{ glob: 'a\\*', folder: 'C:\\otel' }, true],
    [{ glob: 'a\\?' }, false],
    [{ region: '*' }, false],
    [{ region: { not: 'eu-*' } }, true],
    [{ unset: { exists: false } }, true],
    [{ constructor: { exists: true } }, false],
    [{ 'labels.toString': { exists: true } }, false],
  ])('%j is %s', (selector, expected) => {
    expect(compileSelector(selectorSchema.parse(selector))(agent)).toBe(expected);
  });

  test('patterns that make a backtracking matcher hang are answered', () => {
    const subject = { ...agent, name: 'a'.repeat(100_000) };
    expect(compileSelector({ name: `${'*a'.repeat(200)}*b` })(subject)).toBe(false);
    expect(compileSelector({ name: { regex: '^(a+)+b$' } })(subject)).toBe(false);
  });

  test('the keys of a selector are listed', () => {
    expect(selectorKeys({ name: 'a', 'tags.ring': 'b' })).toEqual(['name', 'tags.ring']);
  });
});

describe('the schema', () => {
  test.each([
    [{ a: [] }, 'An empty list'],
    [{ a: { not: [] } }, 'An empty list'],
    [{ a: { regex: '(?=x)' } }, 'does not compile'],
    [{ a: { not: { regex: '(' } } }, 'does not compile'],
    [{ a: { regex: 'x{1000}'.repeat(6) } }, 'smaller repeat counts'],
    [{ a: { like: 'x' } }, 'not a matcher'],
    [{ a: null }, 'not a matcher'],
    [{ a: 'x'.repeat(1025) }, 'over 1024 characters'],
    [{ a: 'x\0' }, 'NUL'],
    [{ '': 'x' }, 'key is empty'],
    [{ 'labels.': 'x' }, 'lacks a name'],
    [JSON.parse('{"__proto__": "x"}'), 'cannot be a key'],
    [Object.fromEntries(Array.from({ length: 65 }, (_, n) => [n, 'x'])), 'over 64 keys'],
    ['a=b', 'maps keys to matchers'],
  ])('refusal %# names its cause', (input, cause) => {
    expect(problems(selectorSchema, input)).toEqual([expect.stringContaining(cause)]);
  });

  test('a rule is neither empty nor based on tags', () => {
    expect(problems(ruleSelectorSchema, {})).toEqual([expect.stringContaining('every agent')]);
    expect(problems(ruleSelectorSchema, { 'tags.a': 'b' })).toEqual([
      expect.stringContaining('cannot use "tags.a"'),
    ]);
    expect(ruleSelectorSchema.parse({ 'labels.a': 'b' })).toEqual({ 'labels.a': 'b' });
  });
});

describe('the text form', () => {
  test.each([
    ['', {}],
    ['a=x*,b=y|z,c!=w', { a: 'x*', b: ['y', 'z'], c: { not: 'w' } }],
    ['a=~^x|y$,b!~z', { a: { regex: '^x|y$' }, b: { not: { regex: 'z' } } }],
    ['a,!b', { a: { exists: true }, b: { exists: false } }],
    ['a\\=b=x\\,y\\|z\\*', { 'a=b': 'x,y|z\\*' }],
    ['a=\\~x,b=,c=k=v', { a: '~x', b: '', c: 'k=v' }],
    ['a=C:\\otel', { a: 'C:\\otel' }],
  ])('"%s" reads and writes', (text, selector) => {
    expect(parseSelector(text)).toEqual(selector);
    expect(formatSelector(selector)).toBe(text);
  });

  test('spaces around terms and the comma of a counted repeat are understood', () => {
    expect(parseSelector(' a = x | y , b=~^z{1,3}$ ')).toEqual({
      a: ['x', 'y'],
      b: { regex: '^z{1,3}$' },
    });
  });

  test.each([
    ['a=1,a=2', 'a=a|b'],
    ['a=1,', 'empty term'],
    ['=1', 'key is empty'],
    ['a==1', 'no known operator'],
    ['!a=1', 'no known operator'],
    ['a=~(', 'does not compile'],
  ])('"%s" is refused', (text, cause) => {
    const message = expect.stringContaining(cause);
    expect(() => parseSelector(text)).toThrow(
      expect.objectContaining({ kind: 'malformed', code: 'invalid_selector', message }),
    );
  });
});
