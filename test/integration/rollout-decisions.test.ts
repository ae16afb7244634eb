import { expect } from 'vitest';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet, rolloutHandle } from '../support/fleet.js';
import { aScript, auditTrail, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { successesByWave, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';

const scenario = scenarios(useStack());

const GATED = { waves: [ring('a'), { approval: true }] };

async function aScriptedFleet(stack, outcomes = {}, settings = {}) {
  const script = aScript(outcomes);
  const agents = [inRing('a', { behaviour: script.behaviour }), inRing('b')];
  const fleet = await aFleet(stack, { agents, running: 'old', ...settings });
  return { fleet, script, canary: fleet.agents[0], other: fleet.agents[1] };
}

async function refusalOf(api, path, body = {}) {
  const answer = await api.call('POST', path, body);
  return `${answer.status} ${answer.body.code}`;
}

scenario('a paused rollout admits nobody until it is resumed', async (stack) => {
  const { fleet, script, canary, other } = await aScriptedFleet(stack, { new: 'hang' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')] });
  await hasBeenOffered(canary, ['old', 'new']);

  await rollout.act('pause', { reason: 'change freeze' });
  script.finish(canary);

  const paused = await rollout.reaches({ state: 'paused', wave: 1, counts: { succeeded: 1 } });
  expect(paused.reason).toBe('Paused by admin (change freeze).');
  expect(offersOf(other)).toEqual(['old']);
  await rollout.act('resume');
  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('pausing and resuming does not stand in for an approval', async (stack) => {
  const { fleet } = await aScriptedFleet(stack);
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');

  await rollout.act('pause');
  const approve = `${rollout.path}/actions/approve`;
  expect(await refusalOf(stack.api, approve, { wave: 2 })).toBe('409 wave_not_waiting');

  expect(await rollout.act('resume')).toMatchObject({ state: 'waiting_approval', wave: 2 });
});

scenario('pausing and resuming does not stand in for a success', async (stack) => {
  const { fleet, script, canary, other } = await aScriptedFleet(stack, { new: 'hang' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')], maxFailed: 1 });
  await hasBeenOffered(canary, ['old', 'new']);
  await rollout.act('pause');
  script.finish(canary, { fail: 'no disk' });
  await targetReaches(rollout, canary, 'failed');

  await rollout.act('resume');

  await rollout.reaches({ state: 'paused', reason: expect.stringContaining('No success') });
  expect(offersOf(other)).toEqual(['old']);
});

scenario('resume accepts a failure, and promotion keeps that agent held', async (stack) => {
  const { fleet, canary, other } = await aScriptedFleet(stack, { new: { fail: 'no disk' } });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')], onFailure: 'pause' });
  await rollout.reaches('paused');

  await rollout.act('resume');
  await rollout.reaches({ state: 'completed', counts: { failed: 1, succeeded: 1 } });

  const config = { desired: rollout.version, running: fleet.version, status: 'degraded' };
  await fleet.shows(canary, { config: { ...config, error: 'no disk' } });
  expect(offersOf(other)).toEqual(['old', 'new']);
  // Offers arrive in order, so a repeat of the failed one would come before this.
  await fleet.deploy('next');
  await hasBeenOffered(canary, ['old', 'new', 'old', 'next']);
});

scenario('a failure after a resume pauses again', async (stack) => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const policy = { waves: [{ size: 1 }], onFailure: 'pause' };
  const rollout = await fleet.rollOut(aConfig('bad', 'fail no disk'), policy);
  await rollout.reaches({ state: 'paused', wave: 1 });

  await rollout.act('resume');

  await rollout.reaches({ state: 'paused', wave: 2, counts: { failed: 2 } });
  const actions = (await auditTrail(stack.api, rollout)).map(({ action }) => action);
  expect(actions.filter((action) => action === 'rollout.paused')).toHaveLength(2);
});

scenario('retry-failed offers the version again to those that failed', async (stack) => {
  const { fleet, script, canary } = await aScriptedFleet(stack, { new: { fail: 'no disk' } });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')], onFailure: 'pause' });
  await rollout.reaches('paused');
  await fleet.shows(canary, { config: { status: 'degraded' } });

  await rollout.act('retry-failed');
  await rollout.reaches({ state: 'paused', counts: { failed: 1 } });
  await hasBeenOffered(canary, ['old', 'new', 'old', 'new', 'old']);
  script.outcomes.new = 'apply';
  await rollout.act('retry-failed');

  await rollout.reaches({ state: 'completed', counts: { succeeded: 2 }, failures: [] });
  expect(fleet.running('new')).toHaveLength(2);
});

scenario('retry-failed gives an agent that has recovered a new soak', async (stack) => {
  const { fleet, canary } = await aScriptedFleet(stack);
  const rollout = await fleet.rollOut('new', { ...GATED, onFailure: 'pause' });
  await rollout.reaches('waiting_approval');
  canary.setHealth(false, 'backend is down');
  await rollout.reaches('paused');

  canary.setHealth(true);
  await fleet.shows(canary, { healthy: true });
  await rollout.act('retry-failed');

  await rollout.reaches({ state: 'waiting_approval', counts: { succeeded: 1 } });
  expect(offersOf(canary)).toEqual(['old', 'new']);
});

scenario('a decision that does not fit the state is refused', async (stack) => {
  const { fleet } = await aScriptedFleet(stack);
  const rollout = await fleet.rollOut('new', GATED);
  const refusal = (action, body) => refusalOf(stack.api, `${rollout.path}/actions/${action}`, body);
  await rollout.reaches('waiting_approval');

  expect(await refusal('approve', { wave: 1 })).toBe('409 wave_not_waiting');
  expect(await refusal('approve', { wave: 3 })).toBe('409 wave_not_waiting');
  expect(await refusal('resume')).toBe('409 wrong_state');
  expect(await refusal('retry-failed')).toBe('409 nothing_to_retry');
  await rollout.act('approve', { wave: 2 });
  expect(await refusal('approve', { wave: 2 })).toMatch(/^409/);
  await rollout.reaches('completed');
  expect(await refusal('rollback')).toBe('409 wrong_state');
  expect(await refusal('pause')).toBe('409 wrong_state');
});

scenario('of two rollouts that start together, one is refused', async (stack) => {
  const { fleet } = await aScriptedFleet(stack);
  const request = { fleet: fleet.name, version: await fleet.save('new'), policy: GATED };

  const answers = await Promise.all([1, 2].map(() => stack.api.call('POST', '/rollouts', request)));

  const outcomes = answers.map(({ status, body }) => `${status} ${body.code ?? body.state}`);
  expect(outcomes.sort()).toEqual(['201 running', '409 rollout_in_progress']);
});

scenario('a deploy supersedes the live rollout', async (stack) => {
  const { fleet, canary, other } = await aScriptedFleet(stack);
  const rollout = await fleet.rollOut('new', { ...GATED, soak: '1h' });
  await targetReaches(rollout, canary, 'soaking');

  const version = await fleet.deploy('urgent');

  expect(await rollout.get()).toMatchObject({
    state: 'superseded',
    supersededBy: version,
    counts: { soaking: 0, unverified: 1 },
  });
  await hasBeenOffered(canary, ['old', 'new', 'urgent']);
  await hasBeenOffered(other, ['old', 'urgent']);
});

scenario('a revert supersedes the live rollout', async (stack) => {
  const { fleet, canary, other } = await aScriptedFleet(stack);
  await fleet.deploy('second');
  await fleet.hasStats({ inSync: 2 });
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');

  await stack.api.post(`${fleet.path}/actions/revert`, {});

  expect(await rollout.get()).toMatchObject({ state: 'superseded', supersededBy: fleet.version });
  await hasBeenOffered(canary, ['old', 'second', 'new', 'old']);
  await hasBeenOffered(other, ['old', 'second', 'old']);
});

scenario("a change to the fleet's policy leaves a live rollout alone", async (stack) => {
  const waves = [ring('a', { approval: true }), { approval: true }];
  const { fleet } = await aScriptedFleet(stack, {}, { rollout: { waves, maxFailed: 1 } });
  const rollout = await fleet.rollOut('new');
  await rollout.reaches({ state: 'waiting_approval', wave: 1 });

  await stack.api.patch(fleet.path, { rollout: { waves: [], maxFailed: 5 } });
  await rollout.act('approve', { wave: 1 });

  const { policy } = await rollout.reaches({ state: 'waiting_approval', wave: 2 });
  expect(policy).toMatchObject({ waves, maxFailed: 1, soak: '0s', applyTimeout: '5m' });
});

scenario("only those who govern a fleet can weaken its policy's approval", async (stack) => {
  const [operator, owner] = await Promise.all([stack.user('operator'), stack.user('viewer')]);
  const rollout = { waves: [{ size: 1 }, { approval: true }] };
  const fleet = await aFleet(stack, { agents: 4, owners: [owner.name], rollout });
  const version = await fleet.save('new');
  const statusOf = async (user, waves, dryRun = true) => {
    const request = { fleet: fleet.name, version, policy: { waves }, dryRun };
    return (await user.call('POST', '/rollouts', request)).status;
  };

  expect(await statusOf(operator, [{ size: 1 }], false)).toBe(403);
  expect(await statusOf(operator, [{ size: 2 }, { approval: true }])).toBe(403);
  expect(await statusOf(operator, [{ approval: true }])).toBe(200);
  expect(await statusOf(owner, [], false)).toBe(201);
});

scenario('the audit log tells who did what to a rollout, refusals too', async (stack) => {
  const { fleet } = await aScriptedFleet(stack);
  const [operator, viewer] = await Promise.all([stack.user('operator'), stack.user('viewer')]);
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');

  const approve = `${rollout.path}/actions/approve`;
  expect(await refusalOf(viewer, approve, { wave: 2 })).toBe('403 forbidden');
  await rolloutHandle(operator, rollout).act('approve', { wave: 2, reason: 'graphs are flat' });
  const { waves } = await rollout.reaches('completed');

  const trail = await auditTrail(stack.api, rollout);
  expect(trail.map(({ actor, action, outcome }) => `${actor} ${action} ${outcome}`)).toEqual([
    'admin rollout.start succeeded',
    '(tidegate) rollout.wave_started succeeded',
    '(tidegate) rollout.wave_passed succeeded',
    '(tidegate) rollout.waiting_approval succeeded',
    `${viewer.name} rollout.approve refused`,
    `${operator.name} rollout.approve succeeded`,
    '(tidegate) rollout.wave_started succeeded',
    '(tidegate) rollout.wave_passed succeeded',
    '(tidegate) rollout.completed succeeded',
  ]);
  expect(trail[5]).toMatchObject({ reason: 'graphs are flat', fleets: [fleet.name] });
  expect(waves[1].approvedBy).toBe(operator.name);
});

scenario("a person's pause outlasts a failure and its retry", async (stack) => {
  const script = aScript({ new: 'hang' });
  const fleet = await aFleet(stack, { agents: [{ behaviour: script.behaviour }], running: 'old' });
  const [agent] = fleet.agents;
  const rollout = await fleet.rollOut('new', { onFailure: 'pause' });
  await hasBeenOffered(agent, ['old', 'new']);
  await rollout.act('pause');

  script.finish(agent, { fail: 'boom' });
  await targetReaches(rollout, agent, 'failed');

  expect(await rollout.act('retry-failed')).toMatchObject({ state: 'paused' });
});

scenario("an agent's error shows on the rollout, but stays out of the audit log", async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });

  const rollout = await fleet.rollOut(aConfig('bad', 'fail cannot use "quoted-setting"'));

  expect((await rollout.reaches('rolled_back')).reason).toContain('quoted-setting');
  const { items } = await stack.api.get(`/audit?fleet=${fleet.name}`);
  expect(items.map(({ action }) => action)).toContain('config.failed');
  expect(JSON.stringify(items)).not.toContain('quoted-setting');
});
