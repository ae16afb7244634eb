import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { AgentCapability } from '../../../src/domain/agent/capabilities.js';
import { sha256 } from '../../../src/domain/hash.js';
import { deliveryKey } from '../../../src/domain/config/delivery-key.js';
import { hashFiles, LOCAL_CONFIG } from '../../../src/domain/offer/content.js';
import { explain } from '../../../src/domain/offer/explain.js';
import { servedVariants } from '../../../src/domain/offer/plan.js';
import { resolve } from '../../../src/domain/offer/resolve.js';
import { aFlag, anAgent, aPlan, aVersion, hashOf, knownOf } from './fixtures.js';

const SEEDED = { seed: 20_261_225, numRuns: 2000 };

const IDS = ['default', 'rolling', 'pinned', 'good', 'flagged'];
const known = knownOf(IDS.map((id) => aVersion(id)));
const variants = servedVariants([aFlag('trial', [{ name: 'flagged' }])]);

const routed = { variants: ['trial/flagged'] };
const pinned = { pin: 'version', pinVersion: 'pinned' };
const admitted = { admittedBy: 'live', admissionAttempt: 7 };
const failed = (id, attempt) => ({ hash: hashOf(id), attempt, error: `${id} broke` });
const defaultFailed = { failures: [failed('default', 5)] };

describe('the first line that applies wins', () => {
  test.each([
    ['an undescribed agent', { described: false, ...admitted }, 'none', null],
    ['an SDK', { kind: 'unknown' }, 'none', null],
    ['an updater', { kind: 'updater' }, 'none', null],
    ['a read-only collector', { capabilities: 0, ...pinned }, 'none', null],
    ['an admitted agent, even if pinned', { ...admitted, ...pinned }, 'rollout', 'rolling'],
    ['one admitted by a rollout that is over', { admittedBy: 'old' }, 'default', 'default'],
    ['a pinned agent', pinned, 'pin', 'pinned'],
    ['one pinned to what it runs', { pin: 'keep' }, 'pin', null],
    ['a pinned agent that a flag selects', { ...pinned, ...routed }, 'pin', 'pinned'],
    ['an admitted agent that a flag selects', { ...admitted, ...routed }, 'rollout', 'rolling'],
    ['an agent that a flag selects', routed, 'flag', 'flagged'],
    ['one that a disabled flag had selected', { variants: ['old/flagged'] }, 'default', 'default'],
    ['any other member', {}, 'default', 'default'],
    ['a member of a type without a default', { type: 'vector' }, 'none', null],
    ['one pinned to a version of another type', { type: 'vector', ...pinned }, 'pin', null],
  ])('%s', (_who, facts, source, version) => {
    expect(explain(anAgent(facts), aPlan({ variants }), known)).toMatchObject({ source, version });
  });

  test('an agent pinned to its local config gets one empty entry', () => {
    expect(resolve(anAgent({ pin: 'local' }), aPlan(), known).content).toEqual(LOCAL_CONFIG);
  });

  test('a managed Bridge gets the text under the key that its fleet names', () => {
    const bridge = anAgent({ kind: 'bridge', bridgeMode: 'standalone' });
    const { content } = resolve(
      bridge,
      aPlan({ bridge: { manage: true, configKey: 'relay' } }),
      known,
    );

    expect(content).toEqual({
      version: 'default',
      bridgeKey: 'relay',
      hash: hashOf('default', 'relay'),
    });
  });
});

describe('holds', () => {
  const bothFailed = { failures: [failed('default', 5), failed('good', 5)], goodVersion: 'good' };

  test.each([
    [
      'a failed version gives way to the last good one',
      { ...defaultFailed, goodVersion: 'good' },
      'good',
    ],
    ['without a good one, nothing is offered', defaultFailed, null],
    ['nor when the good one has failed too', bothFailed, null],
    [
      'a failure from before the deploy holds nothing',
      { failures: [failed('default', 4)] },
      'default',
    ],
    ['a retry lifts the hold', { ...defaultFailed, retryAttempt: 6 }, 'default'],
    ['a flapping agent is held still', { flappingAttempt: 5 }, null],
    ['until someone decides again', { flappingAttempt: 5, retryAttempt: 6 }, 'default'],
  ])('%s', (_rule, facts, version) => {
    const explanation = explain(anAgent(facts), aPlan(), known);

    expect(explanation).toMatchObject({ version, desired: 'default' });
  });

  test('explain names each step that was passed, and the error behind a hold', () => {
    const { steps } = explain(anAgent({ ...defaultFailed, goodVersion: 'good' }), aPlan(), known);

    expect(steps.map(({ step, outcome }) => `${step} ${outcome}`)).toEqual([
      'eligibility passed',
      'rollout passed',
      'pin passed',
      'default decided',
      'hold decided',
    ]);
    expect(steps.at(-1).reason).toContain('default broke');
  });
});

describe('for any agent and any fleet', () => {
  const anyId = fc.constantFrom(...IDS);
  const anyAttempt = fc.nat(9);
  const anyAgent = fc
    .record({
      described: fc.constantFrom(true, true, false),
      kind: fc.constantFrom('collector', 'bridge', 'updater', 'unknown'),
      bridgeMode: fc.constantFrom('operator', 'standalone', 'unknown', null),
      capabilities: fc.nat(0xffff),
      pin: fc.constantFrom(null, 'version', 'keep', 'local'),
      pinVersion: anyId,
      pinUntil: fc.constantFrom(null, 'supported'),
      variants: fc.constantFrom([], routed.variants),
      admittedBy: fc.constantFrom(null, 'live', 'old'),
      admissionAttempt: anyAttempt,
      retryAttempt: anyAttempt,
      failures: fc.array(fc.tuple(anyId, anyAttempt).map((parts) => failed(...parts))),
      goodVersion: fc.option(anyId),
      flappingAttempt: fc.option(anyAttempt, { freq: 2 }),
    })
    .map(anAgent);
  const anyPlan = fc.option(
    fc
      .record({
        bridge: fc.record({ manage: fc.boolean() }),
        variants: fc.constantFrom([], variants),
        tap: fc.constantFrom(null, { endpoint: 'http://127.0.0.1:4318', headers: {} }),
      })
      .map(aPlan),
    { nil: undefined },
  );
  const always = (holds) => fc.assert(fc.property(anyAgent, anyPlan, holds), SEEDED);

  test('a locked Bridge is never offered anything', () => {
    let offersToManaged = 0;
    always((facts, plan) => {
      const bridge = { ...facts, kind: 'bridge' };
      const isManaged = bridge.bridgeMode === 'standalone' && plan?.bridge.manage === true;
      const resolution = resolve(bridge, plan, known);
      if (!isManaged) expect(resolution).toMatchObject({ kind: 'withheld', desired: null });
      if (resolution.kind === 'offer') offersToManaged += 1;
    });
    expect(offersToManaged).toBeGreaterThan(0);
  });

  test('no Bridge gets the empty entry', () => {
    always((facts, plan) => {
      const bridge = { ...facts, kind: 'bridge', bridgeMode: 'standalone' };
      expect(resolve(bridge, plan, known).content?.version).not.toBeNull();
    });
  });

  test('an offer goes only to a described collector or Bridge that accepts config', () => {
    always((agent, plan) => {
      if (resolve(agent, plan, known).kind !== 'offer') return;
      expect(agent.described).toBe(true);
      expect(['collector', 'bridge']).toContain(agent.kind);
      expect(agent.capabilities & AgentCapability.AcceptsRemoteConfig).not.toBe(0);
    });
  });

  test('what failed under the present decision is not offered', () => {
    always((agent, plan) => {
      const { content, attempt } = resolve(agent, plan, known);
      const held = agent.failures.filter((failure) => failure.attempt >= attempt);
      expect(held.map(({ hash }) => hash)).not.toContain(content?.hash);
    });
  });

  test('a newer decision, such as a rollback, overrides both holds', () => {
    always((agent, plan) => {
      expect(resolve({ ...agent, retryAttempt: 10 }, plan, known).hold).toBeUndefined();
    });
  });

  test('explain ends on the reason that resolve gives', () => {
    always((agent, plan) => {
      const { reason, source } = resolve(agent, plan, known);
      const explanation = explain(agent, plan, known);
      expect(reason).not.toBe('');
      expect(explanation.source).toBe(source);
      expect(explanation.steps.at(-1).reason).toContain(reason);
    });
  });
});

describe('what is delivered', () => {
  test('the hash of an offer is fixed, since agents store it', () => {
    const body = 'receivers: {}\n';

    expect(hashFiles([{ key: 'tidegate.yaml', body }])).toBe(
      sha256(`[["tidegate.yaml","${sha256(body)}"]]`),
    );
  });

  test.each([
    ['otelcol', 'receivers:\n  otlp:\n', 'tidegate.yaml'],
    ['telegraf', '[[inputs.cpu]]\n', 'tidegate.toml'],
    ['vector', '# logs\r\n[sources.in]\r\ntype = "stdin"\r\n', 'tidegate.toml'],
    ['vector', 'sinks:\n  out:\n    inputs:\n      [in]\n', 'tidegate.yaml'],
    ['fluent-bit', '[INPUT]\n    Name cpu\n', 'tidegate.conf'],
    ['fluent-bit', '@INCLUDE inputs.conf\n', 'tidegate.conf'],
    ['fluent-bit', 'pipeline:\n  inputs: []\n', 'tidegate.yaml'],
  ])('a %s config %j goes under %s', (agentType, body, key) => {
    expect(deliveryKey(agentType, body)).toBe(key);
  });
});
