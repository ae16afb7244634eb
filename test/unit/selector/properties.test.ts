import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compileSelector } from '../../../src/domain/selector/match.js';
import { formatSelector, parseSelector } from '../../../src/domain/selector/text.js';

const run = { seed: 4320, numRuns: 3000 };

const textOf = (alphabet, minLength = 0) =>
  fc.string({ unit: fc.constantFrom(...alphabet), minLength, maxLength: 5 });
const wild = textOf('aab**?\\\n🌊');
const punctuated = (minLength) => textOf('a*?\\,|=!~ \n{1🌊', minLength);
const regex = fc.record({ regex: textOf(['a', ' ', ',', '\\,', '|', '\\\\', 'a{1,2}', '=', '~']) });
const valueMatcher = (text) =>
  fc.oneof(text, fc.array(text, { minLength: 1, maxLength: 3 }), regex);

const subjectWith = (attributes) => ({
  id: 'i',
  name: 'n',
  kind: 'k',
  type: 't',
  labels: { env: 'e' },
  tags: {},
  attributes,
});
const matches = (selector, attributes) => compileSelector(selector)(subjectWith(attributes));

function oracle([head, ...rest], text) {
  if (head === undefined) return text.length === 0;
  if (head === '*') {
    return oracle(rest, text) || (text.length > 0 && oracle([head, ...rest], text.slice(1)));
  }
  if (head === '\\' && ['*', '?', '\\'].includes(rest[0])) {
    return text[0] === rest[0] && oracle(rest.slice(1), text.slice(1));
  }
  return text.length > 0 && (head === '?' || head === text[0]) && oracle(rest, text.slice(1));
}

test('wildcards agree with a naive matcher', () => {
  const property = fc.property(wild, wild, (pattern, value) => {
    expect(matches({ x: pattern }, { x: value })).toBe(oracle([...pattern], [...value]));
  });
  fc.assert(property, { ...run, numRuns: 20_000 });
});

test('"not" is the complement, for absent keys too', () => {
  const property = fc.property(valueMatcher(wild), fc.option(wild), (matcher, x) => {
    expect(matches({ x: { not: matcher } }, { x })).toBe(!matches({ x: matcher }, { x }));
  });
  fc.assert(property, run);
});

test('a selector means the same after a trip through text', () => {
  const positive = valueMatcher(punctuated(0));
  const matcher = fc.oneof(
    positive,
    fc.record({ not: positive }),
    fc.record({ exists: fc.boolean() }),
  );
  const selectors = fc.dictionary(punctuated(1), matcher, { maxKeys: 3 });
  const property = fc.property(selectors, punctuated(0), (selector, other) => {
    const text = formatSelector(selector);
    const parsed = parseSelector(text);
    expect(formatSelector(parsed)).toBe(text);
    expect(Object.keys(parsed)).toEqual(Object.keys(selector));
    for (const [key, original] of Object.entries(selector)) {
      for (const x of [other, original, undefined]) {
        expect(matches({ x: parsed[key] }, { x })).toBe(matches({ x: original }, { x }));
      }
    }
  });
  fc.assert(property, run);
});

test('no attribute changes what a reserved key matches', () => {
  const reserved = fc.constantFrom(
    'id',
    'name',
    'kind',
    'type',
    'labels.env',
    'labels.x',
    'tags.x',
  );
  const property = fc.property(reserved, wild, (key, claim) => {
    const forged = { [key]: claim, labels: { env: claim, x: claim }, tags: { x: claim } };
    for (const matcher of [claim, { not: claim }, { exists: true }]) {
      expect(matches({ [key]: matcher }, forged)).toBe(matches({ [key]: matcher }, {}));
    }
  });
  fc.assert(property, run);
});
