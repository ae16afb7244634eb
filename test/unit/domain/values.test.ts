import { expect, test } from 'vitest';
import { durationSchema, positiveDurationSchema, toMillis } from '../../../src/domain/duration.js';
import { canonicalJson } from '../../../src/domain/hash.js';
import { mergePatch } from '../../../src/domain/patch.js';
import { clip, storableJson } from '../../../src/domain/text.js';

test.each([
  ['0s', 0],
  ['500ms', 500],
  ['1.5s', 1500],
  ['10m', 600_000],
  ['1h30m', 5_400_000],
  ['7d', 604_800_000],
])('the duration %s is %i ms', (text, millis) => {
  expect(toMillis(durationSchema.parse(text))).toBe(millis);
});

test.each([60, '60', '-1s', '1 minute', '', '4000d'])('%j is no duration', (input) => {
  expect(durationSchema.safeParse(input).error.issues[0].message).toMatch(/duration/);
});

test('a timeout cannot be zero', () => {
  expect(positiveDurationSchema.safeParse('0s').success).toBe(false);
});

test.each([
  [{ a: 1, b: { c: 2, d: 3 } }, { b: { c: null } }, { a: 1, b: { d: 3 } }],
  [{ list: [1, 2] }, { list: [3] }, { list: [3] }],
  [{ a: 1 }, { a: { b: null, c: 2 } }, { a: { c: 2 } }],
])('%j patched with %j is %j', (target, patch, result) => {
  expect(mergePatch(target, patch)).toEqual(result);
});

test('a patch cannot reach a prototype', () => {
  const merged = mergePatch({}, JSON.parse('{"__proto__": {"admin": true}}'));

  expect(merged.admin).toBeUndefined();
  expect({}.admin).toBeUndefined();
});

test('canonical JSON does not depend on the order of keys', () => {
  expect(canonicalJson({ b: [{ d: 1, c: 2 }], a: null })).toBe('{"a":null,"b":[{"c":2,"d":1}]}');
});

test('text that Postgres would refuse is made storable, and whole characters stay', () => {
  expect(storableJson({ 'k\0': ['a\ud800', '🌊'] })).toEqual({ 'k\uFFFD': ['a\uFFFD', '🌊'] });
  expect(clip('a🌊bc', 3)).toBe('a\uFFFD…');
});
