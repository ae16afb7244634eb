import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { defaultConfigLimits } from '../../../src/domain/config/limits.js';
import { goYamlProblem } from '../../../src/domain/config/otelcol/go-yaml.js';
import { mergeCollectorFiles } from '../../../src/domain/config/otelcol/merged-text.js';

const merge = (...bodies) =>
  mergeCollectorFiles(
    bodies.map((body, index) => ({ key: `${index}.yaml`, body })).reverse(),
    defaultConfigLimits,
  );

test('mappings merge deeply, and all else replaces', () => {
  const text = merge(
    'a: {b: 1, c: [1, 2], d: {e: 1}}',
    '# None.',
    'a: {c: [{x: 1, y: []}], d: , f: {}}',
  );
  expect(text).toBe('a:\n  b: 1\n  c:\n    - x: 1\n      y: []\n  d:\n  f: {}\n');
});

test('resource attributes clear earlier ones, as under the supervisor', () => {
  const resource = (text) => `service: {telemetry: {resource: ${text}}}`;
  const text = merge(
    resource('{schema_url: s, old: x, attributes: [{name: a, value: 1}]}'),
    resource('{attributes: [{name: b, value: 2}]}'),
    resource('{new: y}'),
  );
  expect(parse(text).service.telemetry.resource).toEqual({
    schema_url: 's',
    attributes: [{ name: 'b', value: 2 }],
    new: 'y',
  });
});

test.each([
  '"123"',
  '"null"',
  '""',
  '0o17',
  '017',
  '1e3',
  '1.10',
  '-1',
  '12345678901234567890123',
  '2024-01-02',
  'yes',
  '~',
  '$$1',
  '${env:X:-a b}',
  '!!str 123',
  '!!binary aGk=',
  '"\\u0085\\u2028\\u007f"',
  '|\n  one\n\n    # two',
  '|-\n  123',
])('the scalar %j keeps its spelling', (scalar) => {
  expect(merge('a: 1', `b: ${scalar}\n`)).toBe(`a: 1\nb: ${scalar}\n`);
});

test('aliases and merge keys are resolved within their own entry', () => {
  const text = merge('a: &x {b: 1, c: 2}\nd: {<<: *x, c: 3}', 'e: &x {f: 4}\na: *x');
  expect(text).not.toMatch(/[&*<]/);
  expect(parse(text)).toEqual({ a: { b: 1, c: 2, f: 4 }, d: { b: 1, c: 3 }, e: { f: 4 } });
});

test('any value reads back the same, in whatever style it was written', () => {
  const pieces = [...'ab1 \n\t-:#"\'\\?,[{|é', '---', '${a}', 'k'.repeat(600)];
  const text = fc.string({ unit: fc.constantFrom(...pieces), maxLength: 6 });
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom(null, true, 1.5),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(text, tie('value'), { maxKeys: 3 }),
    ),
  }));
  const style = fc.record({
    collectionStyle: fc.constantFrom('block', 'flow'),
    defaultStringType: fc.constantFrom('PLAIN', 'QUOTE_SINGLE', 'BLOCK_LITERAL', 'BLOCK_FOLDED'),
    defaultKeyType: fc.constant('PLAIN'),
  });
  const property = fc.property(value, style, (root, options) => {
    const body = stringify({ root }, options);
    fc.pre(goYamlProblem(body) === undefined);
    expect(parse(merge(body))).toEqual(parse(body));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an entry that cannot be read is refused by name', () => {
  expect(() => merge('a: 1', 'a: [')).toThrow(/In 1\.yaml: Line 1/);
});
