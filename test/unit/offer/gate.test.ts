import { describe, expect, test } from 'vitest';
import { explain } from '../../../src/domain/offer/explain.js';
import { servedVariants } from '../../../src/domain/offer/plan.js';
import { Screening } from '../../../src/domain/rollout/screening.js';
import { aFlag, anAgent, aPlan, aVersion, hashOf, knownOf, needing } from './fixtures.js';

const known = knownOf(
  [
    aVersion('default', needing('exporter/kafka')),
    aVersion('rolling', needing('exporter/kafka')),
    aVersion('kafka', needing('exporter/kafka')),
    aVersion('plain'),
    aVersion('hidden', { requirements: { state: 'underivable', components: [] } }),
  ],
  { full: ['exporter/kafka'], tappable: ['exporter/otlp_http'], trimmed: ['exporter/debug'] },
);
const TAP = { endpoint: 'http://127.0.0.1:4318', headers: {} };

/** For an agent that every variant of these flags selects. */
function explainWith(flags, facts, fields = {}) {
  const variants = servedVariants(flags);
  const agent = anAgent({ variants: variants.map(({ key }) => key), ...facts });
  return explain(agent, aPlan({ variants, ...fields }), known);
}

describe("a flag's variant", () => {
  test.each([
    ['reaches a build that has all it needs', 'kafka', 'full', false, 'flag'],
    ['is withheld from one that lacks a component', 'kafka', 'trimmed', false, 'default'],
    ['even with allowUnknown', 'kafka', 'trimmed', true, 'default'],
    ['is withheld from an unknown build', 'kafka', null, false, 'default'],
    ['unless it allows that', 'kafka', null, true, 'flag'],
    ['is withheld if its requirements are unknown', 'hidden', 'full', false, 'default'],
    ['unless it allows that too', 'hidden', 'full', true, 'flag'],
    ['always passes if it requires nothing', 'plain', null, false, 'flag'],
  ])('%s', (_rule, name, buildId, allowUnknown, source) => {
    expect(explainWith([aFlag('trial', [{ name }], { allowUnknown })], { buildId }).source).toBe(
      source,
    );
  });

  test("needs the export tap's exporter too", () => {
    const flags = [aFlag('trial', [{ name: 'plain' }])];

    expect(explainWith(flags, { buildId: 'trimmed' }, { tap: TAP }).source).toBe('default');
    expect(explainWith(flags, { buildId: 'tappable' }, { tap: TAP }).source).toBe('flag');
  });

  test('that the gate withholds gives way to the next, and explain says why', () => {
    const flags = [aFlag('trial', [{ name: 'kafka' }, { name: 'plain' }])];
    const { variant, steps } = explainWith(flags, { buildId: 'trimmed' });

    expect(variant).toBe('trial/plain');
    expect(steps.slice(-2)).toMatchObject([
      { step: 'flag', outcome: 'passed', reason: expect.stringContaining('lacks exporter/kafka') },
      { step: 'flag', outcome: 'decided' },
    ]);
  });

  test('of the lowest priority goes first, then by name', () => {
    const flag = (name, priority) => aFlag(name, [{ name: 'plain' }], { priority });

    expect(explainWith([flag('a', 10), flag('c', 2), flag('b', 2)]).variant).toBe('b/plain');
  });
});

test('the default is never gated', () => {
  expect(explainWith([], { buildId: 'trimmed' })).toMatchObject({
    source: 'default',
    version: 'default',
  });
});

describe('a rollout', () => {
  const variants = servedVariants([aFlag('trial', [{ name: 'plain' }])]);
  const screening = (allowUnknown = false, plan = aPlan({ variants })) =>
    new Screening(plan, known, { version: 'rolling', allowUnknown });
  const routed = { variants: ['trial/plain'] };

  test.each([
    ['admits a build that fits', { buildId: 'full' }, undefined],
    ['skips one that does not', { buildId: 'trimmed' }, 'missing_component'],
    ['skips an unknown one', {}, 'unknown_build'],
    ['skips an agent that a flag routes', { buildId: 'full', ...routed }, 'flagged'],
  ])('%s', (_rule, facts, code) => {
    expect(screening().skipOf(anAgent(facts))?.code).toBe(code);
  });

  test.each([
    ['the old default', {}, { pin: 'version', pinVersion: 'default' }],
    ['its local config', { pin: 'local' }, { pin: 'local', pinVersion: null }],
    [
      'its last good version',
      { goodVersion: 'plain', failures: [{ hash: hashOf('default'), attempt: 5 }] },
      { pin: 'version', pinVersion: 'plain' },
    ],
    ['a config that Tidegate never sent', { pin: 'keep' }, { pin: 'keep', pinVersion: null }],
  ])('leaves a withheld agent that runs %s pinned to it', (_what, facts, pin) => {
    const agent = anAgent({ buildId: 'trimmed', ...facts });

    expect(screening().pinFor(agent)).toEqual({ ...pin, pinUntil: 'supported' });
  });

  test('pins neither an agent that fits nor one that a flag routes', () => {
    expect(screening().pinFor(anAgent({ buildId: 'full' }))).toBeUndefined();
    expect(screening(true).pinFor(anAgent())).toBeUndefined();
    expect(screening().pinFor(anAgent({ buildId: 'trimmed', ...routed }))).toBeUndefined();
  });
});

test.each([
  ['holds while the build lacks a component', 'supported', 'trimmed', 'pin'],
  ['holds while the build is unknown', 'supported', null, 'pin'],
  ['lets go once the build fits', 'supported', 'full', 'default'],
  ['lets an unknown build go if the rollout allowed those', 'not_missing', null, 'default'],
])("the gate's pin %s", (_rule, pinUntil, buildId, source) => {
  expect(explainWith([], { pin: 'version', pinVersion: 'plain', pinUntil, buildId }).source).toBe(
    source,
  );
});
