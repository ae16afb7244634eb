import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { exportTapSchema, warningsOnTap } from '../../../src/domain/fleet/export-tap.js';
import { resolve } from '../../../src/domain/offer/resolve.js';
import { tapEntry } from '../../../src/domain/offer/tap.js';
import { anAgent, aPlan, aVersion, hashOf, knownOf } from './fixtures.js';

const tap = { endpoint: 'http://127.0.0.1:4318', headers: { 'X-Key': 'k' } };

describe("the tap's entry", () => {
  test('has a fixed text, since agents store its hash', () => {
    const pipelines = [{ name: 'logs/app', exporters: ['debug', 'forward'] }];

    expect(tapEntry(tap, { pipelines }).body).toBe(`exporters:
  otlphttp/tidegate_tap:
    endpoint: "http://127.0.0.1:4318"
    headers:
      "X-Key": "k"
service:
  pipelines:
    "logs/app":
      exporters: ["debug", "forward", "otlphttp/tidegate_tap"]
`);
  });

  test.each([
    ['a": b # c', 'a": b # c'],
    ['pa$s', 'pa$s'],
    ['pa$$', 'pa$$$$'],
    ['${env:HOME}', '$${env:HOME}'],
  ])('keeps the header value %s as text', (value, written) => {
    const { exporters } = parse(tapEntry({ ...tap, headers: { A: value } }, null).body);

    expect(exporters['otlphttp/tidegate_tap'].headers).toEqual({ A: written });
  });
});

test.each([
  [{ endpoint: 'otlp.example.com:4318' }, 'base URL'],
  [{ endpoint: 'https://user:secret@otlp.example.com' }, 'into a header'],
  [{ endpoint: 'https://otlp.example.com?key=secret' }, 'into a header'],
  [{ ...tap, headers: { A: 'one\ntwo' } }, 'one line'],
])('the tap %j is refused', (settings, advice) => {
  expect(exportTapSchema.safeParse(settings).error.issues[0].message).toContain(advice);
});

test.each([
  ['https://otlp.example.com:4318/otlp', {}, true, []],
  ['https://otlp.example.com/v1/logs', {}, true, ['tap_endpoint']],
  ['https://otlp.example.com:4317', {}, true, ['tap_endpoint']],
  [tap.endpoint, { missing: 1, unknown: 1 }, true, ['missing_component', 'unknown_build']],
  [tap.endpoint, {}, false, ['no_default']],
])(
  'a tap to %s, with coverage %j and a default: %s, warns %j',
  (endpoint, counts, hasDefault, codes) => {
    const coverage = { total: 2, missing: 0, unknown: 0, ...counts };

    expect(warningsOnTap({ endpoint }, coverage, hasDefault).map(({ code }) => code)).toEqual(
      codes,
    );
  },
);

describe('with the tap on', () => {
  const known = knownOf([
    aVersion('default'),
    aVersion('old'),
    aVersion('shipper', { agentType: 'vector' }),
  ]);
  const offerTo = (facts, plan = aPlan({ tap })) => resolve(anAgent(facts), plan, known);

  test('the hash changes with the tap, and is the old one again without it', () => {
    const other = { ...tap, headers: { 'X-Key': 'rotated' } };
    const hashes = [tap, other, null].map((each) => offerTo({}, aPlan({ tap: each })).content.hash);

    expect(new Set(hashes).size).toBe(3);
    expect(hashes[2]).toBe(hashOf('default'));
  });

  test('other agent types and the local config go without it', () => {
    expect(offerTo({ type: 'vector', pin: 'version', pinVersion: 'shipper' }).content.hash).toBe(
      hashOf('shipper'),
    );
    expect(offerTo({ pin: 'local' }).content.tap).toBeUndefined();
  });

  test('an agent on which the tap fails returns to its config without it', () => {
    const failures = [{ hash: offerTo({}).content.hash, attempt: 5 }];

    expect(offerTo({ failures, goodVersion: 'default' })).toMatchObject({
      hold: 'failed',
      content: { hash: hashOf('default') },
    });
  });

  test('the next failed deploy does not try the tap on its good version again', () => {
    const failures = [
      { hash: offerTo({ pin: 'version', pinVersion: 'old' }).content.hash, attempt: 2 },
      { hash: offerTo({}).content.hash, attempt: 5 },
    ];

    expect(offerTo({ failures, goodVersion: 'old' }).content.hash).toBe(hashOf('old'));
  });
});
