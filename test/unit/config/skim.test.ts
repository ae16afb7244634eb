import fc from 'fast-check';
import { expect, test } from 'vitest';
import { defaultConfigLimits } from '../../../src/domain/config/limits.js';
import { TreeBuilder } from '../../../src/domain/config/yaml/build.js';
import { parseYaml } from '../../../src/domain/config/yaml/parse.js';
import { skimForLimits } from '../../../src/domain/config/yaml/skim.js';

function refusalOf(read) {
  try {
    read();
    return undefined;
  } catch (problem) {
    if (!problem.code) throw problem;
    return problem.code;
  }
}

const bySkimming = (source, limits) => refusalOf(() => skimForLimits(source, limits));
const byParsing = (source, limits) =>
  refusalOf(() => new TreeBuilder(source, limits).build(parseYaml(source, 100).contents));

const deep = '['.repeat(101) + ']'.repeat(101);
const chain = (link) =>
  `a0: &a0 x\n${Array.from({ length: 120 }, (_, n) => `a${n + 1}: &a${n + 1}${link(`*a${n}`)}\n`).join('')}`;

test.each([
  ['brackets', 'too_deep', `a: ${deep}`],
  ['JSON', 'too_deep', `${'{"a":'.repeat(101)}1${'}'.repeat(101)}`],
  ['pairs in brackets', 'too_deep', `${'[a: '.repeat(51)}1${']'.repeat(51)}`],
  ['dashes', 'too_deep', `---\na:\n${'- '.repeat(100)}b`],
  ['keys', 'too_deep', Array.from({ length: 101 }, (_, n) => `${' '.repeat(n)}a:\n`).join('')],
  ['explicit keys', 'too_deep', `? a\n: ${deep}`],
  ['a chain of aliases', 'too_deep', chain((alias) => ` [${alias}]`)],
  ['a bomb in brackets', 'too_many_aliases', chain((alias) => ` [${alias}, ${alias}]`)],
  ['a bomb in lists', 'too_many_aliases', chain((alias) => `\n- ${alias}\n- ${alias}`)],
  ['a bomb in mappings', 'too_many_aliases', chain((alias) => `\n  l: ${alias}\n  r: ${alias}`)],
  ['a long text', 'too_many_aliases', `a: &a |\n  ${'x'.repeat(1e5)}\nb: [${'*a,'.repeat(200)}]`],
  ['brackets in a block', undefined, `a: |\n  ${deep}\n\n  ${deep}\n`],
  ['brackets in quotes', undefined, `a: "\\"\n ${deep}"\nb: ['''${deep}', {"c":"${deep}"}]`],
  ['brackets in text and comments', undefined, `a: b${deep}\n  ${deep}\n# ${deep}\n`],
])('%s: skimming and parsing both answer %s', (_, code, source) => {
  expect(bySkimming(source, defaultConfigLimits)).toBe(code);
  expect(byParsing(source, defaultConfigLimits)).toBe(code);
});

test('skimming refuses no file that parsing accepts', () => {
  const word = fc.constantFrom(
    ...['- ', '- ', 'k: ', 'l: ', 'm:', '"q": ', ': ', '&a ', '&b ', '*a', '*b ', '!t '],
    ...['x', 'x[', '|', '>-', '# [', '"[', '"', "'", '[', ']', '{', '}', ', ', ':', '[x]', '\r'],
  );
  const line = fc.tuple(fc.nat(3), fc.array(word, { maxLength: 4 }));
  let accepted = 0;
  const property = fc.property(fc.array(line, { maxLength: 4 }), (lines) => {
    const middle = lines.map(([indent, words]) => ' '.repeat(indent) + words.join('')).join('\n');
    const source = `a: &a [x]\nb: &b\n${middle}\nz: [*a, *b]\n`.replace(/\r(?!\n)/g, '\n');
    // The library lets some misplaced colons pass, and then drops what is around them.
    if (/^ *:/m.test(source) || byParsing(source, defaultConfigLimits)) return;
    accepted++;
    // The builder's own counts are the tightest limits under which it accepts the file.
    const builder = new TreeBuilder(source, defaultConfigLimits);
    builder.build(parseYaml(source, 100).contents);
    const tightest = { maxDepth: builder.deepest, maxExpandedBytes: builder.expandedBytes };
    expect(bySkimming(source, tightest), source).toBeUndefined();
  });
  fc.assert(property, { seed: 4320, numRuns: 5000 });
  expect(accepted).toBeGreaterThan(500);
});
