import { describe, expect, test } from 'vitest';
import { checkBundle, checkConfig } from '../../../src/domain/config/check.js';
import { deliveryKey } from '../../../src/domain/config/delivery-key.js';
import { AGENT_TYPES, typeByContent } from '../../../src/domain/config/dialects.js';
import { decodeConfigFile } from '../../../src/domain/config/encoding.js';
import { MASK, findMask, redactConfig } from '../../../src/domain/config/redact.js';
import { SAMPLES, SECRET } from './samples.js';

const check = (agentType, body, fragment) => checkConfig({ agentType, body, fragment });
const places = (findings) => findings.map(({ code, line, column }) => `${code} ${line}:${column}`);

/** A sample with one stretch of text replaced. */
function edited(name, from, to) {
  const { agentType, body } = SAMPLES[name];
  expect(body).toContain(from);
  return check(
    agentType,
    body.replace(from, () => to),
  );
}

describe.each(Object.entries(SAMPLES))('%s', (name, { agentType, body, key, components }) => {
  const clean = { errors: [], notes: [], requirements: { state: 'derived', components } };
  const utf16 = Buffer.from(`\uFEFF${body}`, 'utf16le');

  test.each([
    ['a clean file', body],
    ['a BOM', `\uFEFF${body}`, name === 'classic' && 'byte_order_mark'],
    ['CRLF', body.replaceAll('\n', '\r\n')],
    ['no last line break', body.trimEnd()],
    ['UTF-16LE', decodeConfigFile(utf16)],
    ['UTF-16BE', decodeConfigFile(Buffer.from(utf16).swap16())],
    ['a leading ---', `# top\n---\n${body}`, key !== 'tidegate.yaml' && 'document_marker'],
    ['comments and non-ASCII text', `# größe: [東京] = 🌊\n\n${body}# [end\n`],
  ])('%s gives the same requirements, type and delivery key', (_, text, note) => {
    const notes = note ? [expect.objectContaining({ code: note })] : [];
    expect(check(agentType, text)).toMatchObject({ ...clean, notes });
    expect(deliveryKey(agentType, text)).toBe(key);
    expect(typeByContent(text)).toBe(agentType);
  });

  test('its secret is masked, and the mask is refused at its place', () => {
    const { body: redacted } = redactConfig(body, { agentType });
    expect(redacted).toBe(body.replace(SECRET, MASK));
    const line = body.slice(0, body.indexOf(SECRET)).split('\n').length;
    expect(findMask(redacted)).toMatchObject([{ code: 'masked_secret', line }]);
  });

  test('wherever it is damaged, no finding quotes its secret', () => {
    for (const damage of ['"', "'", '*', '!', '[', '{', '\\', '\t', '= ', ': ']) {
      for (const text of [damage + SECRET, SECRET + damage, `"\n${damage}${SECRET} x`]) {
        const result = check(agentType, body.replace(`"${SECRET}"`, SECRET).replace(SECRET, text));
        expect(JSON.stringify(result)).not.toContain(SECRET);
      }
    }
  });

  test('an oversized or unstorable file is an error', () => {
    expect(check(agentType, body + '#'.repeat(2 ** 21)).errors[0].code).toBe('too_large');
    expect(check(agentType, `${body}# \0`).errors[0].code).toBe('invalid_character');
  });
});

test.each([
  ['vector', 'sources:\n\ta: 1\n', 'tab_indentation 2:1'],
  ['vector', 'sinks:\nsinks:\n', 'duplicate_key 2:1'],
  ['vector', '[sinks.a]\n[sinks.a]\n', 'duplicate_key 2:2'],
  ['telegraf', '\uFEFFa = nope\n', 'toml_syntax 1:5'],
  ['telegraf', '[[inputs.cpu]]\r\npath = "C:\\dir"\r\n', 'toml_syntax 2:12'],
  ['fluent-bit', 'pipeline:\n---\npipeline:\n', 'multiple_documents 2:1'],
  ['fluent-bit', 'pipeline:\n  inputs:\n  inputs:\n', 'duplicate_key 3:3'],
  ['fluent-bit', '[SERVICE]\n  Flush 1\n[INPUT\n', 'classic_syntax 3:1'],
  ['fluent-bit', '@SET a=b\n  Name cpu\n', 'classic_syntax 2:3'],
  ['fluent-bit', '# top\r[INPUT]\r  Name cpu\r', 'invalid_character 1:6'],
  ['telegraf', '# top\r[[inputs.cpu]]\r', 'invalid_character 1:6'],
  ['refinery', 'General: \x1B\n', 'invalid_character 1:10'],
  ['refinery', 'General: "open\n', 'yaml_syntax 1:10'],
])('unreadable %s text %j is saved, with the note %s', (agentType, body, note) => {
  const { errors, notes, requirements } = check(agentType, body);
  expect(errors).toEqual([]);
  expect(places(notes)).toEqual([note]);
  expect(requirements).toEqual({ state: 'underivable', components: [], cause: notes[0].message });
  expect(requirements.cause).toMatch(`Line ${notes[0].line} `);
});

describe('limits', () => {
  const links = Array.from({ length: 40 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`);

  test.each(['vector', 'fluent-bit', 'refinery'])('%s refuses a bomb and deep YAML', (type) => {
    expect(check(type, `a0: &a0 x\n${links.join('')}`).errors[0].code).toBe('too_many_aliases');
    expect(check(type, `a: ${'['.repeat(500)}`).errors[0].code).toBe('too_deep');
  });

  test.each([
    ['lists', (levels) => `a = ${'['.repeat(levels)}${']'.repeat(levels)}`],
    ['inline tables', (levels) => `a = ${'{a = '.repeat(levels)}1${'}'.repeat(levels)}`],
    ['a dotted key', (levels) => `a${'.a'.repeat(levels)} = 1`],
    ['a header', (levels) => `[agent${'.a'.repeat(levels)}]`],
  ])('TOML may nest %s 100 deep, and no more', (_, write) => {
    expect(check('telegraf', `[agent]\n${write(98)}`).errors).toEqual([]);
    expect(check('telegraf', `[agent]\n${write(99)}`).errors).toMatchObject([
      { code: 'too_deep', line: 2 },
    ]);
  });
});

test.each([
  ['vectorYaml', '[app]', '[apq]', 'undefined_input 8:14', 'Did you mean "app"?'],
  ['vectorYaml', 'split.errors', 'split.erors', 'undefined_input 14:14', 'Did you mean "errors"?'],
  ['vectorYaml', 'split.errors', 'split', 'undefined_input 14:14', 'Name one of its routes'],
  ['vectorYaml', 'type: file', 'tpye: file', 'missing_type 2:3', 'Did you mean "type"?'],
  ['vectorYaml', 'type: file', 'type: a b', 'invalid_plugin_name 3:5', 'one word'],
  ['vectorYaml', 'type: file', 'type: http', 'deprecated_name 3:5', '"http_server"'],
  ['vectorYaml', 'sources:', 'sorces:', 'unknown_section 1:1', 'Did you mean "sources"?'],
  ['vectorYaml', '[split.errors]', '[app]', 'unused_component 6:3', 'transform "split"'],
  ['vectorYaml', '[app]', '[]', 'missing_inputs 6:3', 'has no inputs'],
  ['vectorYaml', '  store:', '  app:', 'duplicate_id 12:3', '"app"'],
  ['vectorYaml', '  store:', '  a.b:', 'invalid_id 12:3', '"a.b"'],
  ['vectorToml', '["app"]', '["app", "apq"]', 'undefined_input 8:18', 'Did you mean "app"?'],
  ['vectorToml', 'type = "http"', '', 'missing_type 6:8', 'sink "store"'],
  ['vectorToml', '[sinks.store]', '[transforms.store]', 'no_sinks 1:1', 'at least one sink'],
  ['telegraf', '[[inputs.cpu]]', '[[input.cpu]]', 'unknown_section 4:3', 'Did you mean "inputs"?'],
  ['telegraf', '[[inputs.cpu]]', '[inputs.cpu]', 'legacy_syntax 4:9', '[[inputs.cpu]]'],
  ['telegraf', '[[inputs.cpu]]', '[cpu]', 'legacy_syntax 4:2', '[[inputs.cpu]]'],
  ['telegraf', '[[inputs.cpu]]', '[[plugins.cpu]]', 'legacy_syntax 4:3', '[[inputs.NAME]]'],
  ['telegraf', '[[inputs.cpu]]', '[[inputs.io]]', 'deprecated_name 4:10', '"diskio"'],
  ['telegraf', '[[processors.rename]]', '[processors.rename]', 'wrong_shape 7:13', 'double'],
  ['classic', 'Name Tail', 'Nmae Tail', 'missing_name 4:2', 'Did you mean "Name"?'],
  ['classic', '[INPUT]', '[INPTU]', 'unknown_section 4:2', 'Did you mean "INPUT"?'],
  ['classic', '[FILTER]', '[PARSER]', 'misplaced_section 8:2', 'Parsers_File'],
  ['classic', '    Name Tail', '\tName Tail', 'bad_indentation 5:2', 'tabs'],
  ['classic', '    Name Tail', 'Name Tail', 'bad_indentation 5:1', 'not indented'],
  ['classic', 'Name Tail', 'Name\tTail', 'missing_value 5:5', 'after a space'],
  ['classic', 'name es', 'name elasticsearch', 'alias_name 13:5', '"es"'],
  ['fluentBitYaml', 'outputs:', 'ouputs:', 'unknown_section 10:3', 'Did you mean "outputs"?'],
  ['fluentBitYaml', '- name: tail', '- path: x', 'missing_name 3:7', 'Add one'],
  ['refinery', 'Network:', 'Netwrok:', 'unknown_section 3:1', 'Did you mean "Network"?'],
  ['refinery', 'Network:', 'LegacyMetrics:', 'deprecated_name 3:1', '"OTelMetrics"'],
  ['refinery', 'Version: 2', 'Version: 1', 'unsupported_version 2:3', 'set it to 2'],
  ['refinery', '  ConfigurationVersion: 2', '', 'missing_setting 1:1', 'ConfigurationVersion'],
])('%s with %j as %j is saved, with the note %s', (name, from, to, note, words) => {
  const { errors, notes } = edited(name, from, to);
  expect(errors).toEqual([]);
  expect(notes[places(notes).indexOf(note)]?.message, places(notes).join()).toContain(words);
});

test.each([
  ['vectorYaml', '[app]', '["ap*"]'],
  ['vectorYaml', '[app]', '[${INPUT:-app}]'],
  ['vectorYaml', '  app:', '  ${ID}:'],
  ['vectorYaml', 'split.errors', 'split._unmatched'],
  ['vectorToml', '["app"]', '${INPUTS}'],
  ['vectorToml', '[sinks.store]', '[sinks."st\\u006Fre"]'],
  ['vectorToml', '1024', 'SECRET[vault.size]'],
  ['telegraf', 'percpu = true', 'percpu = ${PER_CPU:-true}\n  n = [$A, ${B}0]'],
  ['telegraf', 'percpu = true', "text = '''\n[[inputs.mem]] ''\n'''' # [[inputs.net]]"],
  ['telegraf', 'percpu = true', 'since = 2020-01-01 10:00:00Z\n  big = 9223372036854775807'],
  ['classic', '    Match *', '    Match *\n    # Name other\n    [group] \n        key value'],
  ['fluentBitYaml', '      match: "*"', '      header: a 1\n      header: b 2'],
])('%s with %j as %j raises no note, and needs the same', (name, from, to) => {
  const requirements = { state: 'derived', components: SAMPLES[name].components };
  expect(edited(name, from, to)).toEqual({ errors: [], notes: [], requirements });
});

test.each([
  ['vectorYaml', 'type: file', 'type: ${KIND}', 'Line 3 has a variable'],
  ['vectorYaml', 'sinks:', 'provider: {type: http}\nsinks:', 'Line 11 names a provider'],
  ['vectorToml', '"file"', '"$KIND"', 'Line 2 has a variable'],
  ['telegraf', 'inputs.cpu', 'inputs.${PLUGIN}', 'Line 4 has a variable'],
  ['telegraf', '[[inputs.cpu]]', '${MORE} # plugins', 'Line 4 has a variable'],
  ['classic', 'Name Tail', 'Name ${INPUT}', 'Line 5 has a variable'],
  ['classic', '[INPUT]', '@include more.conf\n[INPUT]', 'Line 4 includes a file'],
  ['fluentBitYaml', 'pipeline:', 'includes: [more.yaml]\npipeline:', 'Line 1 includes a file'],
])('%s with %j as %j hides a plugin, and keeps the rest', (name, from, to, cause) => {
  const { notes, requirements } = edited(name, from, to);
  expect(notes).toEqual([]);
  expect(requirements).toMatchObject({ state: 'underivable', cause: expect.stringMatching(cause) });
  expect(requirements.components.length).toBeGreaterThan(0);
});

test.each([
  ['vectorYaml', 'sources:', 'sorces:', 1, 'source/file'],
  ['vectorToml', '[sinks.store]', '[sink.store]', 6, 'sink/http'],
  ['telegraf', '[[inputs.cpu]]', '[[input.cpu]]', 4, 'input/cpu'],
  ['telegraf', '[[inputs.cpu]]', '[[sensors.cpu]]', 4, 'input/cpu'],
  ['classic', '[output]', '[OUTPUTS]', 12, 'output/es'],
  ['fluentBitYaml', 'outputs:', 'output:', 10, 'output/es'],
  ['fluentBitYaml', 'processors:', 'procesors:', 4, 'filter/lua processor/content_modifier'],
])('%s with %j as %j has a section that may hold plugins', (name, from, to, line, lost) => {
  const { errors, notes, requirements } = edited(name, from, to);
  expect(errors).toEqual([]);
  expect(notes).toMatchObject([{ code: 'unknown_section', line }]);
  expect(requirements).toEqual({
    state: 'underivable',
    components: SAMPLES[name].components.filter((each) => !lost.split(' ').includes(each)),
    cause: expect.stringMatching(`^Line ${line} has the unknown section .*may hold plugins`),
  });
});

test.each([
  ['vectorYaml', 'sources:', 'data_dri: /var/lib\nsources:'],
  ['classic', '[INPUT]', '[SPARE]\n[INPUT]'],
  ['refinery', 'AccessKeys:', 'AccesKeys:'],
])('%s with %j as %j has an unknown section that can hold no plugin', (name, from, to) => {
  expect(edited(name, from, to)).toMatchObject({
    notes: [{ code: 'unknown_section' }],
    requirements: { state: 'derived', components: SAMPLES[name].components },
  });
});

describe.each(Object.entries(SAMPLES))('%s under another type', (_, { agentType, body }) => {
  const others = AGENT_TYPES.filter((type) => type !== agentType);

  test.each(others)('%s says whose it is, and derives nothing', (type) => {
    const { errors, notes, requirements } = check(type, body);
    const cause = `This looks like a config for ${agentType}, but it is read as ${type}.`;
    const remedy = `Set agentType to "${agentType}" (in the CLI, --type ${agentType}).`;
    const [first] = type === 'otelcol' ? errors : notes;
    expect(first).toMatchObject({ code: 'other_agent_type', message: `${cause} ${remedy}` });
    expect(errors.length > 0).toBe(type === 'otelcol');
    expect(requirements).toMatchObject({ state: 'underivable', cause });
  });
});

test("a sound collector config is not taken for Vector's because of a setting's name", () => {
  const body = JSON.stringify({ processors: { inhouse: { sources: {} } } });
  expect(check('otelcol', body, true)).toMatchObject({
    errors: [],
    requirements: { state: 'derived', components: ['processor/inhouse'] },
  });
});

describe("a bundle's key", () => {
  const { classic, collector, fluentBitYaml, refinery, telegraf, vectorToml, vectorYaml } = SAMPLES;
  const vectorJson = { agentType: 'vector', body: '{"sources": {"a": {"type": "stdin"}}}' };
  const errorsOf = (key, { agentType, body }) =>
    checkBundle({ agentType, files: [{ key, body }], partial: true }).errors;

  test.each([
    ['a.yaml', vectorToml, 'is TOML, but Vector reads a file named "a.yaml" as YAML', '.toml'],
    ['a.toml', vectorYaml, 'is YAML, but Vector reads a file named "a.toml" as TOML', '.yaml'],
    ['a.json', vectorYaml, 'as JSON', '.yaml'],
    ['a.toml', vectorJson, 'is JSON', '.yaml'],
    ['a.YML', classic, 'is classic text', '.conf'],
    ['a.conf', fluentBitYaml, 'as classic text', '.yaml'],
    ['main', fluentBitYaml, 'as classic text', '.yaml'],
    ['a.toml', refinery, 'as TOML', '.yaml'],
  ])('%s is refused where it selects the wrong parser: case %#', (key, sample, cause, ending) => {
    const errors = errorsOf(key, sample);
    expect(errors).toMatchObject([{ code: 'key_format_mismatch', file: key }]);
    expect(errors[0].message).toContain(cause);
    expect(errors[0].message).toContain(`a key that ends in "${ending}"`);
  });

  test.each([
    ['a.yml', vectorYaml],
    ['a.yaml', vectorJson],
    ['a.json', vectorJson],
    ['a.toml', { agentType: 'vector', body: '# Later.\n' }],
    ['main', classic],
    ['filter.lua', { agentType: 'fluent-bit', body: 'function keep() return 0 end\n' }],
    ['a.yaml', telegraf],
    ['a.conf', collector],
  ])('%s passes where the agent can read the entry under it: case %#', (key, sample) => {
    expect(errorsOf(key, sample)).toEqual([]);
  });
});

test('a Fluent Bit name that is an address requires its scheme only', () => {
  const { requirements } = edited('classic', 'name es', `name http://me:${SECRET}@localhost`);
  expect(requirements.components).toEqual(['filter/grep', 'input/tail', 'output/http']);
});

test("Refinery's rules need a version, a default and known samplers, unless a fragment", () => {
  const rules = 'Samplers:\n  shop:\n    DynamicSampeler:\n      Operator: =\n';
  const unknown = 'unknown_sampler 3:5';
  expect(places(check('refinery', rules, true).notes)).toEqual([unknown]);
  const missing = 'missing_setting 1:1';
  expect(places(check('refinery', rules).notes)).toEqual([missing, missing, unknown]);
});

describe('Vector across files', () => {
  const source = { key: 'in.toml', body: 'sources.app = { type = "stdin" }\n' };
  const sink = (input) => ({
    key: 'out.yaml',
    body: `{"sinks": {"out": {"type": "console", "inputs": ["${input}"]}}}`,
  });
  const bundle = (files, partial = false) => checkBundle({ agentType: 'vector', files, partial });

  test('an input may name a source of another file, in another format', () => {
    expect(bundle([source, sink('app')])).toEqual({
      errors: [],
      notes: [],
      requirements: {
        state: 'derived',
        components: ['sink/console', 'source/stdin'],
        requiredBy: { 'source/stdin': ['in.toml'], 'sink/console': ['out.yaml'] },
      },
    });
  });

  test('a note names its file', () => {
    expect(bundle([source, sink('apq')]).notes).toMatchObject([
      { code: 'unused_component', file: 'in.toml', line: 1, column: 9 },
      { code: 'undefined_input', file: 'out.yaml', line: 1, column: 50 },
    ]);
  });

  test('a fragment, a partial bundle and an unreadable entry may each hide the source', () => {
    expect(check('vector', sink('app').body, true).notes).toEqual([]);
    expect(bundle([sink('app')], true).notes).toEqual([]);
    const { notes, requirements } = bundle([{ key: 'in.toml', body: '[sources' }, sink('app')]);
    expect(notes).toMatchObject([{ code: 'toml_syntax', file: 'in.toml' }]);
    expect(requirements.cause).toMatch('In in.toml: Line 1');
  });

  test("an entry that is another agent's is named, and the others' components stay", () => {
    const { notes, requirements } = bundle([source, { key: 'b.yaml', body: 'receivers:\n' }]);
    expect(notes[0]).toMatchObject({ code: 'other_agent_type', file: 'b.yaml' });
    expect(requirements).toMatchObject({
      state: 'underivable',
      components: ['source/stdin'],
      cause: expect.stringMatching(/^In b.yaml: This looks like a config for otelcol/),
    });
  });

  test('an enrichment table may read a source, and be one', () => {
    const body = `enrichment_tables:
  cache: {type: memory, inputs: [app], source_config: {source_key: dump}}`;
    expect(bundle([source, { key: 'cache.yaml', body }, sink('dump')]).notes).toEqual([]);
  });
});
