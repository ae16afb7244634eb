import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { z } from 'zod';
import { digestOfDeclared } from '../../../src/domain/gitops/model.js';
import { jsonSchemaOfFiles } from '../../../src/domain/gitops/schema.js';
import { aConfig } from '../../support/configs.js';
import { aFleetFile } from '../../support/git.js';
import { located, read } from './support.js';

const FLEET = `apiVersion: tidegate/v1
kind: Fleet
metadata: { name: payments }
spec:
  rules: [{ match: { host.name: payments-* } }]
  collector: { distribution: otelcol-contrib, version: 0.160.0 }
  configs:
    main:
      file: configs/payments.yaml
  defaults: { otelcol: main }
`;
const CONFIG = { 'configs/payments.yaml': aConfig('main') };
const OTHER_PROGRAMS = 'apiVersion: agones.dev/v1\nkind: Fleet\nmetadata: { name: games }\n';

const withFleet = (text) => read({ ...CONFIG, 'fleet.yaml': text });
const withSpec = (spec, files) => read({ ...files, 'fleet.yaml': aFleetFile('edge', spec) });

describe('a fleet file gives the same fleet', () => {
  const meaningOf = (fleet) => digestOfDeclared({ ...fleet, place: { file: '' } });

  test.each([
    ['with CRLF', FLEET.replaceAll('\n', '\r\n')],
    ['with a byte-order mark', `\uFEFF${FLEET}`],
    ['with both, after a document marker', `\uFEFF---\n${FLEET}`.replaceAll('\n', '\r\n')],
    ['as UTF-16', Buffer.from(`\uFEFF${FLEET}`, 'utf16le')],
    ['without a last line end', FLEET.trimEnd()],
    ['after a directive', `%YAML 1.2\n---\n${FLEET}...\n`],
    [
      'among blank and foreign documents',
      `# Ours.\n---\n---\n${OTHER_PROGRAMS}--- # next\n${FLEET}---\n`,
    ],
    ['with a v before its version', FLEET.replace('0.160.0', 'v0.160.0')],
    ['with sections that are empty', `${FLEET}  flags:\n  owners:\n  rollout:\n  exportTap:\n`],
    ['with ./ in a path', FLEET.replace('configs/payments', './configs/../configs/payments')],
    ['with a merge key', FLEET.replace('{ otelcol: main }', '{ <<: { otelcol: main } }')],
    ['as .yml', FLEET, 'fleet.yml'],
    ['as .YAML', FLEET, 'Fleet.YAML'],
  ])('%s', async (_how, content, name = 'fleet.yaml') => {
    const plain = await withFleet(FLEET);

    const { fleets, errors, warnings } = await read({ ...CONFIG, [name]: content });

    expect([errors, warnings]).toEqual([[], []]);
    expect(fleets.map(meaningOf)).toEqual([meaningOf(plain.fleets[0])]);
    expect(fleets[0].collector.version).toBe('0.160.0');
  });
});

test.each([
  ['apiVersion', 'apiVerison', 1],
  ['kind', 'knid', 2],
  ['metadata', 'metdata', 3],
  ['spec', 'sepc', 4],
  ['match', 'mach', 5],
  ['version', 'verison', 6],
  ['configs', 'config', 7],
  ['file', 'fiel', 9],
  ['otelcol', 'otelcoll', 10],
])('a misspelt %s is one error, which names the right key', async (key, typo, line) => {
  const text = FLEET.replace(new RegExp(`\\b${key}:`), `${typo}:`).replaceAll('\n', '\r\n');

  const { errors } = await withFleet(`\uFEFF${text}`);

  const message = expect.stringContaining(`Did you mean "${key}"?`);
  expect(errors).toMatchObject([{ code: 'unknown_key', file: 'fleet.yaml', line, message }]);
});

test.each([
  ['kind: Fleet', 'kind: fleet', '2 unknown_kind', 'Did you mean "Fleet"?'],
  ['tidegate/v1', 'tidgate/v1', '1 invalid_value', 'Write "tidegate/v1".'],
  ['0.160.0', '0.160', '6 invalid_value', 'such as 0.159.0'],
  ['name: payments', 'name: 2024', '3 invalid_value', 'Put it in quotes.'],
  ['host.name: payments-*', 'host.name: ', '5 invalid_value', 'not a matcher'],
  ['otelcol: main', 'otelcol: mian', '10 unknown_config', 'Did you mean "main"?'],
  ['otelcol: main', 'vector: main', '10 agent_type_mismatch', 'is for otelcol, not vector'],
  ['payments.yaml', 'Payments.yaml', '9 file_not_found', 'case-sensitive'],
  ['configs/payments.yaml', 'configs', '9 file_not_found', 'no file "configs"'],
  ['configs/payments.yaml', '../payments.yaml', '9 outside_repository', 'leads out'],
  ['configs/payments.yaml', 'C:\\payments.yaml', '9 outside_repository', 'leads out'],
  ['configs/payments.yaml', '.git/config', '9 outside_repository', 'into .git'],
  ['.yaml\n', '.yaml\n      fragment: true\n', '11 fragment_not_deployable', 'Name a bundle'],
  ['  defaults', '\tdefaults', '10 tab_indentation', 'Line 10 is indented with a tab'],
])(
  '%j written as %j is refused with its line and a remedy',
  async (right, wrong, place, advice) => {
    const { errors } = await withFleet(FLEET.replace(right, wrong));

    expect(located(errors)).toEqual([`fleet.yaml ${place}`]);
    expect(errors[0].message).toContain(advice);
  },
);

test.each(['headers: {api-key:hunter2}', 'headers: { Bearer hunter2 }', 'api-key:hunter2'])(
  'an error on the tap with %j does not quote the secret',
  async (mistake) => {
    const { errors } = await withFleet(
      `${FLEET}  exportTap: { endpoint: https://a.example, ${mistake} }\n`,
    );

    expect(errors).toMatchObject([{ line: 11 }]);
    expect(JSON.stringify(errors)).not.toContain('hunter2');
  },
);

test('a finding in a later document has its line in the file', async () => {
  const second = FLEET.replace('payments }', 'other }');

  const misspelt = await withFleet(`${FLEET}---\n${second.replace('rules', 'rulse')}`);
  const broken = await withFleet(`${FLEET}---\n${second}  defaults: {}\n`);

  expect(located(misspelt.errors)).toEqual(['fleet.yaml 16 unknown_key']);
  expect(broken.errors).toMatchObject([{ line: 22, message: expect.stringMatching(/^Line 22 /) }]);
});

test('one run reports the faults of every file, also in the configs of a faulty fleet', async () => {
  const { errors, warnings } = await read({
    'a.yaml': FLEET.replace('rules', 'rule').replace('distribution', 'distro'),
    'configs/payments.yaml': aConfig('main').replace('[debug]', '[debgu]'),
    'b.yaml': aFleetFile('twice'),
    'c.yaml': aFleetFile('twice'),
    'd.yaml': 'kind: Fleet\nspec: [\n',
  });

  expect(located(errors)).toEqual([
    'a.yaml 5 unknown_key',
    'a.yaml 6 unknown_key',
    'c.yaml 4 duplicate_fleet',
    'configs/payments.yaml 16 undefined_component',
    'd.yaml 3 yaml_syntax',
  ]);
  expect(located(warnings)).toEqual(['configs/payments.yaml 10 unused_component']);
});

test("a bundle's findings are in the file of the entry", async () => {
  const spec = {
    configs: { main: { file: 'main.yaml' }, extra: { file: 'extra.yaml', fragment: true } },
    bundles: {
      all: { entries: ['main', 'extra'].map((config, at) => ({ key: `${at}.yaml`, config })) },
    },
  };
  const extra =
    '# Lists replace each other.\nservice: { pipelines: { logs: { exporters: [kafka] } } }\n';

  const { errors } = await withSpec(spec, { 'main.yaml': aConfig('main'), 'extra.yaml': extra });

  expect(located(errors)).toEqual(['extra.yaml 2 undefined_component']);
});

test("a flag's weights are checked, and may have trailing zeros", async () => {
  const flag = (weight) =>
    `${FLEET}  flags:\n    trial:\n      enabled: true\n      variants:\n` +
    `        - { name: a, config: main, weight: 50.0 }\n` +
    `        - { name: b, config: main, weight: ${weight} }\n`;

  expect((await withFleet(flag('12.50'))).errors).toEqual([]);
  expect(located((await withFleet(flag(51))).errors)).toEqual(['fleet.yaml 12 weights_over_100']);
});

test('a number in a selector keeps the digits that it was written with', async () => {
  const { fleets } = await withFleet(
    FLEET.replace('host.name: payments-*', 'a: 1.10, b: 007, c: 7'),
  );

  expect(fleets[0].rules[0].match).toEqual({ a: '1.10', b: '007', c: 7 });
});

test.each([
  ['spec', `${FLEET}  adopt: true\n`],
  ['metadata', FLEET.replace('payments }', 'payments, adopt: true }')],
  ['the top', `${FLEET}adopt: true\n`],
])('adopt counts under %s', async (_where, text) => {
  expect((await withFleet(text)).fleets).toMatchObject([{ adopt: true }]);
});

test("other programs' files are passed over, even those that are not YAML", async () => {
  const { fleets, errors } = await read({
    ...CONFIG,
    'fleet.yaml': FLEET,
    'games.yaml': OTHER_PROGRAMS,
    'chart/deployment.yaml': 'apiVersion: apps/v1\nmetadata:\n  {{- include "labels" . }}\n',
    'drafts/collector.yaml': 'receivers: [',
    '.github/broken.yml': '[',
    'empty.yaml': '',
  });

  expect([fleets.length, errors]).toEqual([1, []]);
});

describe('links', () => {
  test('within the repository are followed, and count once', async () => {
    const { fleets, errors } = await read(
      {
        'shared/payments.yaml': aConfig('shared'),
        'fleets/configs': { link: '../shared' },
        'fleets/fleet.yaml': FLEET,
        'fleets/again.yaml': { link: 'fleet.yaml' },
        'fleets/circle': { link: '.' },
      },
      'fleets',
    );

    expect(errors).toEqual([]);
    expect(fleets).toMatchObject([
      { place: { file: 'fleets/fleet.yaml' }, configs: [{ name: 'main' }] },
    ]);
  });

  test.each([
    ['as a fleet file', { 'other.yaml': { link: '../other.yaml' } }, ['other.yaml']],
    ['as a folder', { more: { link: '/' } }, ['more']],
    ['on the way to a config', { configs: { link: '..' } }, ['configs', 'fleet.yaml 9']],
    [
      'after another',
      { 'configs/payments.yaml': { link: '../.up/x' }, '.up': { link: 'configs/../..' } },
      ['fleet.yaml 9'],
    ],
  ])('that lead out %s are refused', async (_how, files, places) => {
    const { errors } = await read({ ...CONFIG, 'fleet.yaml': FLEET, ...files });

    expect(located(errors)).toEqual(places.map((place) => `${place} outside_repository`));
  });

  test('in a circle lead to no file', async () => {
    const { errors } = await read({ 'a.yaml': { link: 'b.yaml' }, 'b.yaml': { link: 'a.yaml' } });

    expect(located(errors)).toEqual(['a.yaml file_not_found', 'b.yaml file_not_found']);
  });
});

test('a folder that is missing is an error, and one without fleets a warning', async () => {
  const files = { 'README.md': 'Soon.\n' };

  expect(located((await read(files, 'fleets')).errors)).toEqual(['fleets folder_not_found']);
  expect(located((await read(files)).warnings)).toEqual(['no_fleets']);
});

test('the JSON Schema takes the examples, and no misspelt key', () => {
  const schema = z.fromJSONSchema(jsonSchemaOfFiles());
  const fits = (text) =>
    parseAllDocuments(text).map((each) => schema.safeParse(each.toJS()).success);
  const example = (name) =>
    readFileSync(new URL(`../../../examples/gitops/fleets/${name}.yaml`, import.meta.url), 'utf8');

  expect(['edge', 'payments', 'samples'].map(example).flatMap(fits)).toEqual(Array(5).fill(true));
  expect(fits(FLEET.replace('file:', 'fiel:'))).toEqual([false]);
});
