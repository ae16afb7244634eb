import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import { checkBundle, checkConfig, defaultConfigLimits } from '../../src/domain/config/check.js';
import { decodeConfigFile } from '../../src/domain/config/encoding.js';
import { mergeCollectorFiles } from '../../src/domain/config/otelcol/merged-text.js';
import { findBinaries } from './host.js';
import { tryToStart } from './real-collector.js';
import { BROKEN, BUNDLES, VALID, config } from './verdict-cases.js';

// The collector is really started, since `validate` has missed faults in the use of connectors.

const COLD_BUILD_MS = 30 * 60_000;

let collector;
beforeAll(async () => {
  ({ collector } = await findBinaries());
}, COLD_BUILD_MS);

const check = (body) => checkConfig({ body, agentType: 'otelcol' });
const codes = (findings) => findings.map(({ code }) => code);
const filesOf = (bodies) => bodies.map((body, index) => ({ key: `${index}.yaml`, body }));
const merge = (bodies) => mergeCollectorFiles(filesOf(bodies), defaultConfigLimits);

async function expectStart(bodies, expected = true) {
  const { started, log } = await tryToStart(collector, bodies);
  expect(started, log).toBe(expected);
  return log;
}

describe('the collector and Tidegate', () => {
  test.each(Object.entries(VALID))('both accept %s', async (_, body) => {
    expect(check(body).errors).toEqual([]);
    await expectStart([body]);
  });

  test.each(BROKEN)('both refuse %s: case %#', async (code, body, complaint) => {
    expect(codes(check(body).errors)).toContain(code);
    expect(await expectStart([body], false)).toMatch(complaint);
  });

  test.each(Object.entries(BUNDLES))('agree on a bundle with %s', async (_, [bodies, errors]) => {
    const bundle = { files: filesOf(bodies), partial: false, agentType: 'otelcol' };
    expect(codes(checkBundle(bundle).errors)).toEqual(errors);
    await expectStart([merge(bodies)], errors.length === 0);
    // Given several files, the collector resolves joined keys before it merges. No supervisor does.
    if (!bodies.join().includes('::')) await expectStart(bodies, errors.length === 0);
  });

  test('both point out an old name, and not a new one', async () => {
    const [old, renamed] = [VALID['an old name'], VALID['a new name']];
    expect(codes(check(old).notes)).toEqual(['deprecated_name']);
    expect(await expectStart([old])).toMatch(/deprecated.*otlp_http/);
    expect(check(renamed).notes).toEqual([]);
    expect(await expectStart([renamed])).not.toMatch(/deprecated.*otlp_http/);
  });
});

test('a second document is refused, since the collector would ignore it in silence', async () => {
  const body = `${config()}---\nno_such_section: true\n`;
  expect(check(body).errors).toMatchObject([{ code: 'multiple_documents', line: 4 }]);
  await expectStart([body]);
});

const CLEAN = config({ receivers: '\n  nop:' });
const FOREIGN = `# Größe 設定 😀\n${CLEAN}`;

test.each([
  ['a byte-order mark', Buffer.from(`\uFEFF${CLEAN}`)],
  ['CRLF', Buffer.from(CLEAN.replaceAll('\n', '\r\n'))],
  ['a leading ---', Buffer.from(`---\n${CLEAN}`)],
  ['comments', Buffer.from(CLEAN.replaceAll('\n', ' # Why.\n# More.\n'))],
  ['non-ASCII text', Buffer.from(FOREIGN)],
  ['all of those', Buffer.from(`\uFEFF---\n${FOREIGN}`.replaceAll('\n', '\r\n'))],
  ['UTF-16LE', Buffer.from(`\uFEFF${FOREIGN}`, 'utf16le')],
  ['UTF-16BE without a mark', Buffer.from(FOREIGN, 'utf16le').swap16()],
])('a file with %s is checked like a clean one, and runs', async (_, bytes) => {
  const body = decodeConfigFile(bytes);
  expect(check(body)).toEqual(check(CLEAN));
  await expectStart([body]);
});

test('every scalar of a merged text means to the collector what it meant in its entry', async () => {
  const scalars = [
    ...['"123"', "'true'", '123', '0o17', '017', '0x1F', '1_000', '1e3', '1.10', '.inf', 'yes'],
    ...['12345678901234567890123', '2024-01-02', '"2024-01-02"', '$$1', '${env:LEVEL}', '~', ''],
    ...['!!str 1', '!!float "1"', '!!binary aGk=', '"\\N\\L\\x7f\\té😀"', '&a [1, "2"]', '*a'],
    ...['|\n        a\n\n         # b', '|+\n        1\n', '>-\n        a\n        b'],
    'a\n\n        b',
  ];
  const actions = scalars.map(
    (scalar, index) => `    - key: k${index}\n      action: delete\n      value: ${scalar}\n`,
  );
  const bodies = [config(), `processors:\n  attributes:\n    actions:\n${actions.join('')}`];
  const print = async (texts) => {
    const flags = texts.map((text) => `--config=yaml:${text}`);
    const command = ['print-config', '--mode=unredacted', ...flags];
    const { stdout } = await promisify(execFile)(collector, command, { env: { LEVEL: 'basic' } });
    return stdout;
  };

  const original = await print(bodies);
  expect(original).toContain(`k${scalars.length - 1}`);
  expect(await print([merge(bodies)])).toBe(original);
});
