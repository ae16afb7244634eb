import { expect } from 'vitest';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aScript, auditTrail, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';

const scenario = scenarios(useStack());

const GATED = { waves: [ring('a'), { approval: true }] };

async function waitingForApproval(fleet, policy = {}) {
  const rollout = await fleet.rollOut('new', { ...GATED, ...policy });
  await rollout.reaches('waiting_approval');
  return rollout;
}

async function sourceOf(stack, agent) {
  return (await stack.api.get(`/agents/${agent.id}/explain`)).source;
}

scenario('a rollback returns all waves at once, past approvals and limits', async (stack) => {
  const script = aScript({});
  const admitted = ['a', 'a', 'b'].map((name) => inRing(name, { behaviour: script.behaviour }));
  const fleet = await aFleet(stack, { agents: [...admitted, {}], running: 'old' });
  const waves = [ring('a'), ring('b'), { approval: true }];
  const rollout = await waitingForApproval(fleet, { waves, maxConcurrent: 1 });

  script.outcomes.old = 'hang';
  await rollout.act('rollback');

  const returning = fleet.agents.slice(0, 3);
  for (const agent of returning) await hasBeenOffered(agent, ['old', 'new', 'old']);
  expect((await rollout.get()).state).toBe('rolling_back');
  for (const agent of returning) script.finish(agent);
  await rollout.reaches({ state: 'rolled_back', counts: { restored: 3 } });
  expect(fleet.running('old')).toHaveLength(4);
  expect(offersOf(fleet.agents[3])).toEqual(['old']);
  expect((await fleet.get()).defaults).toEqual({ otelcol: fleet.version });
});

scenario('crossing the threshold raises failed, and later rolled_back', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });

  const rollout = await fleet.rollOut(aConfig('bad', 'fail no disk'));
  await rollout.reaches('rolled_back');

  const events = (await auditTrail(stack.api, rollout)).slice(-2);
  expect(events).toMatchObject([
    { action: 'rollout.failed', after: { reason: 'Wave 1: 1 of 1 failed, 0 allowed.' } },
    { action: 'rollout.rolled_back' },
  ]);
  expect(offersOf(fleet.agents[0])).toEqual(['old', 'bad', 'old']);
});

scenario('an agent on which the default fails returns to its last good version', async (stack) => {
  const { behaviour } = aScript({ second: { fail: 'no disk' } });
  const fleet = await aFleet(stack, { agents: [inRing('a', { behaviour }), {}], running: 'old' });
  const [degraded] = fleet.agents;
  await fleet.deploy('second');
  await hasBeenOffered(degraded, ['old', 'second', 'old']);
  await fleet.shows(degraded, { config: { status: 'degraded' } });
  const rollout = await waitingForApproval(fleet);

  await rollout.act('rollback');
  await rollout.reaches('rolled_back');

  await targetReaches(rollout, degraded, { state: 'restored', fallback: fleet.version });
  expect(offersOf(degraded)).toEqual(['old', 'second', 'old', 'new', 'old']);
});

scenario('a return to the local config holds until a later rollout completes', async (stack) => {
  const agents = [inRing('a', { localConfig: aConfig('mine') }), {}];
  const fleet = await aFleet(stack, { agents });
  const [canary] = fleet.agents;
  const first = await waitingForApproval(fleet);
  await first.act('rollback');
  await first.reaches('rolled_back');
  expect(fleet.running('mine')).toHaveLength(1);
  expect(canary.offers.at(-1).files.map(({ body }) => body.length)).toEqual([0]);
  expect(await sourceOf(stack, canary)).toBe('pin');

  await canary.stop();
  await fleet.hasStats({ online: 1 });
  const second = await fleet.rollOut('next', { waves: [] });
  await second.reaches('completed');
  await canary.start();

  await hasBeenOffered(canary, ['new', 'local', 'next']);
  expect(await sourceOf(stack, canary)).toBe('default');
});

scenario('an agent that is offline through a rollback gets it on its return', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('a'), {}], running: 'old' });
  const [away] = fleet.agents;
  const rollout = await waitingForApproval(fleet, { offlineGrace: '500ms' });
  away.vanish();
  await fleet.shows(away, { online: false });

  await rollout.act('rollback');
  await rollout.reaches({ state: 'rollback_failed', counts: { restored: 1, rollback_failed: 1 } });

  await targetReaches(rollout, away, { error: expect.stringContaining('It is offline') });
  await away.resume();
  await hasBeenOffered(away, ['old', 'new', 'old']);
});

scenario('a rollback waits for an agent that returns within the grace', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('a'), {}], running: 'old' });
  const [away] = fleet.agents;
  const rollout = await waitingForApproval(fleet);
  away.vanish();

  await rollout.act('rollback');
  await rollout.reaches({ state: 'rolling_back', counts: { restored: 1 } });
  await away.resume();

  await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
});

scenario('a rollback verifies an agent that had shut down and is back', async (stack) => {
  const script = aScript({});
  const agents = Array(2).fill({ behaviour: script.behaviour });
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const [restarted, steady] = fleet.agents;
  const rollout = await fleet.rollOut('new', { waves: [], soak: '1h' });
  await rollout.reaches({ counts: { soaking: 2 } });
  await restarted.stop();
  script.outcomes.old = 'hang';
  await rollout.act('rollback');
  await targetReaches(rollout, restarted, 'departed');

  await restarted.start();
  await fleet.shows(restarted, { config: { status: 'applying' } });
  await hasBeenOffered(steady, ['old', 'new', 'old']);
  script.finish(steady);

  expect((await rollout.reaches({ counts: { restored: 1 } })).state).toBe('rolling_back');
  script.finish(restarted);
  await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
});

scenario('a fallback that fails ends as rollback_failed, with both errors', async (stack) => {
  const script = aScript({ new: { crash: 'exit code=2' } });
  const fleet = await aFleet(stack, { agents: [{ behaviour: script.behaviour }], running: 'old' });
  script.outcomes.old = { fail: 'disk is read-only' };

  const rollout = await fleet.rollOut('new', { soak: '1h' });
  const { failures } = await rollout.reaches('rollback_failed');

  expect(failures.map(({ error }) => error)).toEqual(['disk is read-only', 'exit code=2']);
  expect((await auditTrail(stack.api, rollout)).at(-1).action).toBe('rollout.rollback_failed');
});

scenario('a rollback that is stuck blocks a new rollout, but not a deploy', async (stack) => {
  const script = aScript({});
  const agents = [inRing('a', { behaviour: script.behaviour }), {}];
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await waitingForApproval(fleet);
  script.outcomes.old = 'hang';
  await rollout.act('rollback');
  await hasBeenOffered(fleet.agents[0], ['old', 'new', 'old']);

  await expect(fleet.rollOut('next')).rejects.toThrow('rollout_in_progress');
  await fleet.deploy('urgent');

  expect((await rollout.get()).state).toBe('superseded');
  await hasBeenOffered(fleet.agents[0], ['old', 'new', 'old', 'urgent']);
});

scenario('a version that was rolled back can be rolled out again', async (stack) => {
  const script = aScript({ new: { fail: 'no disk' } });
  const fleet = await aFleet(stack, { agents: [{ behaviour: script.behaviour }], running: 'old' });
  await (await fleet.rollOut('new')).reaches('rolled_back');

  script.outcomes.new = 'apply';
  await (await fleet.rollOut('new')).reaches('completed');

  expect(offersOf(fleet.agents[0])).toEqual(['old', 'new', 'old', 'new']);
});
