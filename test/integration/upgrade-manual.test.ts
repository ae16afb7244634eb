import { beforeAll, expect } from 'vitest';
import { SimulatedBridge } from '../../src/dev/simulation/index.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aFleet, rolloutHandle } from '../support/fleet.js';
import { held } from '../support/proposals.js';
import { auditTrail, inRing, ring, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';
import { ALL_AT_ONCE, NEW, OLD, on } from '../support/upgrades.js';

const CORE = {
  [NEW]: {
    breaking: ['`receiver/otlp`: Drop the old port. (#20)', '`service`: Drop a flag. (#21)'],
  },
  [OLD]: {},
};
const fixtures = await useFixtures({
  'core-CHANGELOG.md': aChangelog(CORE, { paired: true }),
  'contrib-CHANGELOG.md': aChangelog({ [NEW]: {}, [OLD]: {} }),
});
const stack = useStack({ settings: { releases: { fixtures } } });
beforeAll(() => until(async () => (await stack.api.get('/releases/status')).state === 'ok'));
const scenario = scenarios(stack);

const request = (fleet, collectorVersion, more) => ({
  fleet: fleet.name,
  collectorVersion,
  ...more,
});

scenario(
  'by hand, each wave lists whom to upgrade, and only their version passes it',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [inRing('a', on(OLD)), on(OLD)] });
    const [first, second] = fleet.agents;
    const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });

    await targetReaches(rollout, first, {
      state: 'applying',
      fallback: OLD,
      collectorVersion: OLD,
    });
    const waiting = await rollout.get();
    expect(waiting).toMatchObject({ sort: 'collector', version: null, collectorVersion: NEW });
    expect(waiting.policy).toMatchObject({ applyTimeout: '30m', onFailure: 'pause' });
    expect(waiting.reason).toContain(`Upgrade 1 collector to ${NEW} by hand.`);

    first.upgrade(NEW);
    await rollout.reaches({ state: 'waiting_approval', wave: 2, counts: { succeeded: 1 } });
    expect((await fleet.get()).collector.version).toBeNull();
    await rollout.act('approve', { wave: 2 });
    await targetReaches(rollout, second, 'applying');
    second.upgrade(`v${NEW}-acme.1`);

    await rollout.reaches({ state: 'completed', counts: { succeeded: 2 } });
    expect((await fleet.get()).collector.version).toBe(NEW);
    expect(fleet.agents.flatMap(({ packages, offers }) => [...packages, ...offers])).toEqual([]);
  },
);

scenario(
  'an upgrade by hand has no timeout, and outlasts the goodbye of a restart',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD), on(OLD)] });
    const [slow, clock] = fleet.agents;
    const rollout = await fleet.upgrade(NEW, { ...ALL_AT_ONCE, applyTimeout: '1ms', soak: '2s' });
    await rollout.reaches({ counts: { applying: 2 } });

    await slow.stop();
    await fleet.shows(slow, { online: false });
    clock.upgrade(NEW);
    await rollout.reaches({ state: 'running', counts: { succeeded: 1, applying: 1 } });
    slow.upgrade(NEW);
    await slow.start();

    await rollout.reaches({ state: 'completed', counts: { succeeded: 2 } });
  },
);

scenario('a collector that takes no config is upgraded on the same evidence', async (stack) => {
  const capabilities = AgentCapability.ReportsEffectiveConfig | AgentCapability.ReportsHealth;
  const fleet = await aFleet(stack, { agents: [on(OLD, { capabilities })] });
  const rollout = await fleet.upgrade(NEW, { soak: '1s' });
  await rollout.reaches({ counts: { applying: 1 } });

  fleet.agents[0].upgrade(NEW);

  await rollout.reaches({ state: 'completed', counts: { succeeded: 1 } });
});

scenario('a new version that falls ill in its soak pauses the rollout', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a', on(OLD)), on(OLD)] });
  const [canary] = fleet.agents;
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a')], soak: '1h' });
  await targetReaches(rollout, canary, 'applying');
  canary.upgrade(NEW);
  const { waves } = await rollout.reaches({ counts: { soaking: 1 } });
  expect(waves[0].soakLeftMs).toBeGreaterThan(3_000_000);

  canary.setHealth(false, 'out of memory');

  await rollout.reaches({ state: 'paused', wave: 1, failures: [{ error: 'out of memory' }] });
});

scenario('one that had succeeded and goes back counts against its wave', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a', on(OLD)), on(OLD)] });
  const [canary] = fleet.agents;
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
  await targetReaches(rollout, canary, 'applying');
  canary.upgrade(NEW);
  await rollout.reaches('waiting_approval');

  canary.upgrade(OLD);

  await rollout.reaches({ state: 'paused', failures: [{ error: `Went back to ${OLD}.` }] });
});

scenario('a rollback by hand waits for the old version, which is never refused', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(OLD), on(OLD)], collector: { version: OLD } });
  const [upgraded] = fleet.agents;
  const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
  await rollout.reaches({ counts: { applying: 2 } });
  upgraded.upgrade(NEW);
  await rollout.reaches({ counts: { succeeded: 1 } });

  await rollout.act('rollback');
  await rollout.reaches({ state: 'rolling_back', counts: { restored: 1, succeeded: 1 } });
  upgraded.upgrade(OLD);

  await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
  expect((await fleet.get()).collector.version).toBe(OLD);
});

scenario(
  'an upgrade that waits for ever can be abandoned, and a config rollout cannot',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)] });
    const rollout = await fleet.upgrade(NEW);
    await rollout.reaches({ counts: { applying: 1 } });
    const second = await stack.api.call('POST', '/rollouts', request(fleet, '0.161.0'));
    expect(second.body).toMatchObject({ status: 409, code: 'rollout_in_progress' });
    const retarget = await stack.api.call('PATCH', fleet.path, {
      collector: { version: '0.161.0' },
    });
    expect(retarget.body).toMatchObject({ status: 409, code: 'rollout_in_progress' });

    const abandoned = await rollout.act('abandon', { reason: 'next quarter' });

    expect(abandoned).toMatchObject({ state: 'superseded', counts: { unverified: 1 } });
    expect(abandoned.reason).toContain('next quarter');
    expect((await fleet.get()).collector.version).toBeNull();
    const config = await fleet.rollOut('next', { waves: [{ approval: true }] });
    await expect(config.act('abandon')).rejects.toThrow('wrong_sort');
  },
);

scenario('a deploy does not end an upgrade', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(OLD)] });
  const [agent] = fleet.agents;
  const rollout = await fleet.upgrade(NEW);
  await rollout.reaches({ counts: { applying: 1 } });

  await fleet.deploy('urgent');
  await fleet.hasStats({ inSync: 1 });
  agent.upgrade(NEW);

  await rollout.reaches('completed');
  expect(fleet.running('urgent')).toEqual([agent]);
});

scenario(
  'going below the target, or without one the newest member, takes allowDowngrade',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on('0.150.0'), on(NEW)] });
    const attempt = (version) =>
      stack.api.call('POST', '/rollouts', request(fleet, version, { dryRun: true }));
    const bridge = new SimulatedBridge({
      ...fleet.connection,
      attributes: { 'service.version': '9.0.0' },
    });
    stack.test.onTestFinished(() => bridge.vanish());
    await bridge.start();
    await fleet.shows(bridge, { kind: 'bridge', fleet: fleet.name });

    expect((await attempt(OLD)).body).toMatchObject({ status: 409, code: 'downgrade_not_allowed' });
    expect((await attempt(NEW)).body).toMatchObject({ agents: 1 });

    const lower = { collector: { version: '0.155.0' } };
    expect((await stack.api.call('PATCH', fleet.path, lower)).body.code).toBe(
      'downgrade_not_allowed',
    );
    const set = await stack.api.patch(fleet.path, {
      collector: { ...lower.collector, allowDowngrade: true },
    });
    expect(set.warnings).toMatchObject([{ code: 'off_target', agents: 2 }]);
    expect((await attempt('0.140.0')).body).toMatchObject({ agents: 2 });

    await stack.api.patch(fleet.path, { collector: { allowDowngrade: false } });
    expect((await attempt('0.154.0')).body.code).toBe('downgrade_not_allowed');
    expect((await attempt(OLD)).body).toMatchObject({ agents: 1, warnings: [{ code: 'newer' }] });
  },
);

scenario('a rollout that could upgrade nobody is refused, and says why', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(NEW), on('nightly')] });

  const { body } = await stack.api.call('POST', '/rollouts', request(fleet, NEW));

  expect(body).toMatchObject({ status: 409, code: 'no_reachable_agents' });
  expect(body.detail).toMatch(/reports no collector version.*already runs this version/);
});

scenario('a request names one of the two sorts of version, and a real one', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(OLD)] });
  const version = await fleet.save('next');

  for (const given of [{}, { version, collectorVersion: NEW }, { collectorVersion: '../0.160' }]) {
    const answer = await stack.api.call('POST', '/rollouts', { fleet: fleet.name, ...given });
    expect(answer.status, JSON.stringify(given)).toBe(400);
  }
});

scenario('the impact is there before the start, and again for whoever approves', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a', on(OLD)), on(OLD)] });
  const [canary] = fleet.agents;
  const plan = await stack.api.post('/rollouts', request(fleet, NEW, { dryRun: true }));
  expect(plan.impact).toMatchObject({ from: OLD, to: NEW, affected: [], everyone: [{}] });
  expect((await stack.api.get(`/rollouts?fleet=${fleet.name}`)).total).toBe(0);
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
  await targetReaches(rollout, canary, 'applying');

  await fleet.deploy('uses-otlp');
  await fleet.hasStats({ inSync: 2 });
  canary.upgrade(NEW);

  const { upgrade } = await rollout.reaches('waiting_approval');
  expect(upgrade.range).toEqual({ from: OLD, to: NEW });
  expect(upgrade.impact).toMatch(/1 breaking change and 0 deprecations \(receiver\/otlp\)/);
  const asked = (await auditTrail(stack.api, rollout)).at(-1);
  expect(asked).toMatchObject({
    action: 'rollout.waiting_approval',
    after: { impact: upgrade.impact },
  });
  const [{ fields }] = await stack.sql('SELECT fields FROM notices WHERE key = $1', [
    `rollout.waiting_approval/${rollout.id}/2`,
  ]);
  expect(Object.fromEntries(fields)).toMatchObject({
    collectorVersion: NEW,
    impact: upgrade.impact,
  });
});

scenario('a version whose changelog is not known never reads as harmless', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(NEW)] });

  const plan = await stack.api.post('/rollouts', request(fleet, '0.162.0', { dryRun: true }));

  expect(plan.impact.complete).toBe(false);
  expect(plan.upgrade.impact).toMatch(/^The changelogs of \d versions? are unknown\./);
});

scenario(
  'under review, an upgrade waits for a second user, who approves its executor too',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)], approval: { deploy: true } });
    const [operator, reviewer] = [await stack.user('operator'), await stack.user('admin')];
    const first = await held(operator, 'POST', '/rollouts', request(fleet, NEW));
    expect(first.filed).toMatchObject({
      operation: 'upgrade',
      change: { collectorVersion: NEW, impact: expect.stringContaining('1 other breaking change') },
    });

    const edit = await held(stack.api, 'PATCH', fleet.path, {
      collector: { distribution: 'otelcol' },
    });
    await edit.approveAs(reviewer);
    expect((await first.tryApproveAs(reviewer)).body.code).toBe('stale_proposal');

    const second = await held(operator, 'POST', '/rollouts', request(fleet, NEW));
    const { result } = await second.approveAs(reviewer);
    await rolloutHandle(stack.api, { id: result.rollout }).reaches({
      requester: operator.name,
      upgrade: { distribution: 'otelcol' },
      counts: { applying: 1 },
    });
  },
);

scenario(
  'one that is upgraded before its turn still has the old version to go back to',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD), on(OLD)] });
    const rollout = await fleet.upgrade(NEW, { ...ALL_AT_ONCE, maxConcurrent: 1 });
    await rollout.reaches({ counts: { applying: 1, pending: 1 } });

    for (const agent of fleet.agents) agent.upgrade(NEW);

    await rollout.reaches({ state: 'completed', counts: { succeeded: 2 } });
    expect((await rollout.targets()).map(({ fallback }) => fallback)).toEqual([OLD, OLD]);
  },
);

scenario(
  'under review, whoever asked for an upgrade cannot abandon its rollback',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)] });
    const rollout = await fleet.upgrade(NEW, { soak: '1h' });
    await rollout.reaches({ counts: { applying: 1 } });
    await stack.api.patch(fleet.path, { approval: { deploy: true } });
    fleet.agents[0].upgrade(NEW);
    await rollout.reaches({ counts: { soaking: 1 } });
    await rollout.act('rollback');

    await expect(rollout.act('abandon')).rejects.toThrow('self_approval');
    const other = await stack.user('operator');
    expect((await other.post(`${rollout.path}/actions/abandon`, {})).state).toBe('superseded');
  },
);
