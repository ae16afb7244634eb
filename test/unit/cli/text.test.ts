import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseWaves } from '../../../src/cli/policy.js';
import { oneLine, printable } from '../../../src/cli/printable.js';

const anyText = fc.string({
  unit: fc.oneof(fc.string({ unit: 'binary', maxLength: 1 }), controls()),
});

function controls() {
  return fc.constantFrom('\x1b', '\x9b', '\x7f', '\r', '\n', '\t', '\b', '\u202e', '\\');
}

test('no text keeps a control character, other than line ends and tabs', () => {
  const property = fc.property(anyText, (text) => {
    expect(printable(text).replace(/\r?\n|\t/g, '')).not.toMatch(/[\p{Cc}\u202e]/u);
    expect(oneLine(text)).not.toMatch(/[\p{Cc}\u202e]/u);
  });
  fc.assert(property, { seed: 1 });
});

test('JSON that was made printable still means the same', () => {
  const property = fc.property(anyText, (text) => {
    expect(JSON.parse(printable(JSON.stringify({ text }, null, 2)))).toEqual({ text });
  });
  fc.assert(property, { seed: 1 });
});

test('waves are read with their marks', () => {
  expect(parseWaves('canary, 5,12.5%:approval:soak=10m,rest:approval')).toEqual([
    { size: 'canary' },
    { size: 5 },
    { size: '12.5%', approval: true, soak: '10m' },
    { approval: true },
  ]);
});

test.each([
  ['canary,,50%', '"" is not canary, rest, a count or a percentage.'],
  ['25%:aproval', '"aproval" is neither approval nor soak=DURATION.'],
])('the waves %s are refused', (text, cause) => {
  expect(() => parseWaves(text)).toThrow(cause);
});
