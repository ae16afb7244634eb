import fc from 'fast-check';
import { stringify } from 'smol-toml';
import { expect, test } from 'vitest';
import { defaultConfigLimits } from '../../../src/domain/config/limits.js';
import { readToml } from '../../../src/domain/config/toml.js';

function dataOf(node) {
  if (node.kind === 'scalar') return node.text;
  if (node.kind === 'list') return node.items.map(dataOf);
  return Object.fromEntries(node.entries.map(({ key, value }) => [key.text, dataOf(value)]));
}

test('the tree holds what the library wrote', () => {
  const text = fc.string({ unit: fc.constantFrom(...'ab. \n#"\'[]{=,\\é'), maxLength: 4 });
  const { table } = fc.letrec((tie) => ({
    value: fc.oneof({ maxDepth: 4 }, text, fc.array(tie('value'), { maxLength: 2 }), tie('table')),
    table: fc.dictionary(text, tie('value'), { maxKeys: 3, noNullPrototype: true }),
  }));
  const property = fc.property(table, (data) => {
    expect(dataOf(readToml(stringify(data), defaultConfigLimits).root)).toEqual(data);
  });
  fc.assert(property, { seed: 4320, numRuns: 1000 });
});
