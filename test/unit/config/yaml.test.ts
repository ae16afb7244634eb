import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { checkConfig, defaultConfigLimits } from '../../../src/domain/config/check.js';
import { TreeBuilder } from '../../../src/domain/config/yaml/build.js';
import { readEmittedYaml } from '../../../src/domain/config/yaml/emitted.js';
import { parseYaml } from '../../../src/domain/config/yaml/parse.js';

const check = (body, limits = {}) =>
  checkConfig({ body, agentType: 'otelcol' }, { ...defaultConfigLimits, ...limits });

const clean = `receivers:
  otlp:
exporters:
  debug:
service:
  pipelines:
    logs:
      receivers: [otlp]
      exporters: [debug]
`;
const withSettings = (settings) => clean.replace('  debug:\n', () => `  debug:\n    ${settings}\n`);

describe('files as editors save them', () => {
  test.each([
    ['a BOM', `\uFEFF${clean}`],
    ['a BOM before ---', `\uFEFF---\n${clean}`],
    ['CRLF', clean.replaceAll('\n', '\r\n')],
    ['lone CR', clean.replaceAll('\n', '\r')],
    ['a directive and document markers', `%YAML 1.1\n---\n${clean}...\n`],
    ['an empty last document', `${clean}---\n# end\n`],
    ['comments and non-ASCII text', `# größe 🌊\n${withSettings('note: 東京 # ok')}`],
    ['a tab after a colon', withSettings('a:\tb')],
    ['brackets that ignore indentation', withSettings('a: [\n b,\nc\n]')],
    ['quotes that ignore indentation', withSettings('a: "b\n c"')],
    ['a comment that touches a quote', withSettings('a: "b"# c')],
    ['an escaped single quote', withSettings('a: "it\\\'s"')],
    ['tags', withSettings('a: !!int 1\n    b: !mine x')],
  ])('%s changes nothing', (_, body) => {
    expect(check(body)).toEqual(check(clean));
    expect(check(body).errors).toEqual([]);
  });

  test('a BOM and CRLF do not move a finding', () => {
    const body = `typo: 1\n${clean}other: 2\n`;
    expect(check(`\uFEFF${body.replaceAll('\n', '\r\n')}`)).toEqual(check(body));
  });

  test.each([
    ['tab_indentation', 2, clean.replace('  otlp', '\totlp'), 'tab'],
    ['tab_indentation', 7, clean.replace('    logs', '  \tlogs'), 'tab'],
    ['duplicate_key', 10, `${clean}exporters:\n`, 'duplicate key "exporters"'],
    ['multiple_documents', 10, `${clean}---\n${clean}`, 'second YAML document'],
    ['empty_config', 1, '', 'empty'],
    ['empty_config', 1, '# soon\n', 'empty'],
    ['wrong_shape', 1, '- a\n', 'a list'],
    ['invalid_character', 5, withSettings('a: \0'), 'NUL'],
    ['invalid_character', 5, withSettings('a: \uD83C'), 'lone surrogate'],
    ['invalid_character', 5, withSettings('a: \x1B'), 'U+001B'],
    ['invalid_alias', 5, withSettings('a: *.log'), 'before any such anchor'],
    ['invalid_alias', 5, withSettings('a: &loop [*loop]'), 'inside its own anchor'],
    ['invalid_merge', 5, withSettings('<<: text'), 'not a mapping'],
    ['yaml_syntax', 5, withSettings('a: [${env:A}]'), 'put quotes around'],
    ['yaml_syntax', 5, withSettings('a: {{ value }}'), 'template'],
    ['yaml_syntax', 5, withSettings('a: "\\d"'), 'Double the backslash'],
    ['yaml_syntax', 5, withSettings('a: "open'), 'quote'],
  ])('%s on line %i', (code, line, body, words) => {
    const { errors, requirements } = check(body);
    expect(errors).toMatchObject([{ code, line, message: expect.stringContaining(words) }]);
    expect(requirements).toEqual({
      state: 'underivable',
      components: [],
      cause: errors[0].message,
    });
  });
});

describe('limits', () => {
  const nested = (levels) => withSettings(`a: ${'['.repeat(levels)}${']'.repeat(levels)}`);
  const anchors = (count, value) =>
    Array.from({ length: count }, (_, n) => `a${n + 1}: &a${n + 1} ${value(`*a${n}`)}`).join('\n');

  test.each([
    ['too_large', '2 MiB', `${clean}# ${'é'.repeat(1024 * 1024)}`],
    ['too_deep', '100 levels', nested(98)],
    ['too_deep', '100 levels', '['.repeat(1_000_000)],
    ['too_deep', '100 levels', `a:\n${'- '.repeat(500_000)}b\n`],
    ['too_deep', '100 levels', `a0: &a0 x\n${anchors(200, (alias) => `[${alias}]`)}`],
    ['too_many_aliases', '16 MiB', `a0: &a0 x\n${anchors(40, (alias) => `[${alias}, ${alias}]`)}`],
  ])('%s names %s: case %#', (code, limit, body) => {
    expect(check(body).errors).toMatchObject([{ code, message: expect.stringContaining(limit) }]);
  });

  test('a file at a limit passes, and limits can be set', () => {
    expect(check(nested(97)).errors).toEqual([]);
    expect(check(clean, { maxBytes: clean.length }).errors).toEqual([]);
    expect(check(clean, { maxBytes: 10 }).errors[0].message).toContain('limit of 10 bytes');
    expect(check(nested(50_000), { maxDepth: 1e6 }).errors[0].code).toBe('too_deep');
  });

  test('tens of thousands of keys and aliases are accepted', () => {
    const keys = Array.from({ length: 30_000 }, (_, n) => `    k${n}: *one`).join('\n');
    expect(check(withSettings(`first: &one 1\n${keys}`)).errors).toEqual([]);
  });
});

describe('the short cut for YAML that programs write', () => {
  const run = { seed: 4320, numRuns: 2000 };
  const byLibrary = (source) =>
    new TreeBuilder(source, defaultConfigLimits).build(parseYaml(source, 100).contents);

  test('it reads a typical effective config as the library does', () => {
    const source = `a:
    b: null
    c:
        - d: 'it''s'
          e: []
        - "x\\ty"
    f: |-
        one

          two
g:
- -1
h:
`;
    expect(readEmittedYaml(source, 100)).toEqual(byLibrary(source));
  });

  test('it agrees with the library or stands aside, on damaged files too', () => {
    const characters = fc.constantFrom(...'aab1  \n\n:-#"\'|[&*\\é');
    const text = fc.string({ unit: characters, maxLength: 6 });
    const key = fc.constantFrom('a', 'b', 'c/d', '1');
    const { map } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 3 }, text, fc.array(tie('value'), { maxLength: 2 }), tie('map')),
      map: fc.dictionary(key, tie('value'), { minKeys: 1, maxKeys: 3 }),
    }));
    const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), text), { maxLength: 1 });
    let taken = 0;
    const property = fc.property(map, fc.boolean(), damage, (value, indentSeq, edits) => {
      let source = stringify(value, { indentSeq });
      for (const [seed, length, insert] of edits) {
        const at = seed % source.length;
        source = source.slice(0, at) + insert + source.slice(at + length);
      }
      const tree = readEmittedYaml(source, 100);
      if (!tree) return;
      taken++;
      expect(tree, source).toEqual(byLibrary(source));
    });
    fc.assert(property, run);
    expect(taken).toBeGreaterThan(200);
  });
});
