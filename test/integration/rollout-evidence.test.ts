import { expect, test } from 'vitest';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/index.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aScript, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { successesByWave, targetReaches } from '../support/rollouts.js';
import { aRawAgent, configStatus } from '../support/raw-agent.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const sharedStack = useStack();
const scenario = scenarios(sharedStack);

/** A canary in ring `a`, and one agent that must not be harmed. */
async function aCanaryFleet(stack, canaryOptions = {}, fleetOptions = {}) {
  const agents = [inRing('a', canaryOptions), inRing('b')];
  const fleet = await aFleet(stack, { agents, running: 'old', ...fleetOptions });
  return { fleet, canary: fleet.agents[0], other: fleet.agents[1] };
}

// A short timeout would also cut short the check of a rollback, so these pause instead.
const PAUSING = { waves: [ring('a')], soak: '1h', onFailure: 'pause' };

for (const [what, directive, policy, error] of [
  ['reports FAILED', 'fail no such exporter', {}, 'no such exporter'],
  ['never acknowledges', 'ignore', { applyTimeout: '1s' }, 'did not acknowledge the config'],
  ['never ends applying', 'hang', { applyTimeout: '1s' }, 'Timed out'],
  ['crashes after APPLIED', 'crash exit code=2', {}, 'exit code=2'],
  ['is in a crash loop', 'crashLoop', {}, 'exited unexpectedly'],
]) {
  scenario(`a canary that ${what} has failed, and stops the rollout`, async (stack) => {
    const { fleet, canary, other } = await aCanaryFleet(stack);

    const rollout = await fleet.rollOut(aConfig('bad', directive), { ...PAUSING, ...policy });
    const { failures } = await rollout.reaches('paused');

    expect(failures).toEqual([
      { error: expect.stringContaining(error), count: 1, agents: [canary.id] },
    ]);
    expect(offersOf(other)).toEqual(['old']);
  });
}

for (const [what, mishap, error] of [
  ['turns unhealthy', (agent) => agent.setHealth(false, 'queue is full'), 'queue is full'],
  ['restarts', (agent) => agent.restartCollector(), expect.stringMatching(/Stopping|Restarted/)],
  ['vanishes', (agent) => agent.vanish(), 'Went offline and stayed away for over 500ms.'],
]) {
  scenario(`a canary that ${what} during its soak has failed`, async (stack) => {
    const { fleet, canary, other } = await aCanaryFleet(stack);
    const rollout = await fleet.rollOut('new', { ...PAUSING, offlineGrace: '500ms' });
    await targetReaches(rollout, canary, 'soaking');

    mishap(canary);

    await rollout.reaches({ state: 'paused', failures: [{ error, count: 1 }] });
    expect(offersOf(other)).toEqual(['old']);
  });
}

scenario('a restart that an operator asked for fails nobody', async (stack) => {
  const { fleet, canary } = await aCanaryFleet(stack);
  const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');

  await stack.api.post(`/agents/${canary.id}/actions/restart`, {});
  await fleet.shows(canary, { restarts: 2, healthy: true });
  await rollout.act('approve', { wave: 2 });

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('an agent that reports no health is judged on its status', async (stack) => {
  const capabilities = SUPERVISOR_CAPABILITIES & ~AgentCapability.ReportsHealth;
  const { fleet, canary } = await aCanaryFleet(stack, { capabilities });
  await fleet.shows(canary, { healthy: null });

  const rollout = await fleet.rollOut('new', { waves: [ring('a')], soak: '200ms' });

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('an agent that was ill and stays so proves nothing either way', async (stack) => {
  const { fleet, canary, other } = await aCanaryFleet(stack);
  canary.setHealth(false);
  await fleet.hasStats({ healthy: 1 });

  const rollout = await fleet.rollOut('new', { waves: [ring('a')] });
  const paused = await rollout.reaches({ state: 'paused', counts: { unverified: 1, failed: 0 } });
  expect(paused.reason).toContain('Wave 1: 1 unverified. No success');
  expect(offersOf(other)).toEqual(['old']);

  await rollout.act('resume');
  await rollout.reaches({ state: 'completed', counts: { unverified: 1, succeeded: 1 } });
});

scenario('an agent that the new config heals is a success', async (stack) => {
  const script = aScript({ new: 'hang' });
  const { fleet, canary } = await aCanaryFleet(stack, { behaviour: script.behaviour });
  canary.setHealth(false);
  await fleet.hasStats({ healthy: 1 });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')] });
  await hasBeenOffered(canary, ['old', 'new']);

  canary.setHealth(true);
  script.finish(canary);

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('a clean shutdown is no failure, whatever health it sends first', async (stack) => {
  const { fleet, canary, other } = await aCanaryFleet(stack);
  const rollout = await fleet.rollOut('new', { waves: [ring('a')], soak: '1h' });
  await targetReaches(rollout, canary, 'soaking');

  await canary.stop();

  await rollout.reaches({ state: 'paused', counts: { departed: 1 }, failures: [] });
  expect(offersOf(other)).toEqual(['old']);
});

scenario('a supervisor on HTTP, which never says goodbye, departs all the same', async (stack) => {
  const { fleet, canary } = await aCanaryFleet(stack, { transport: 'http' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')], soak: '1h' });
  await targetReaches(rollout, canary, 'soaking');

  canary.setHealth(false, 'Supervisor is shutdown');
  await fleet.shows(canary, { healthy: false });
  canary.vanish();

  await rollout.reaches({ state: 'paused', counts: { departed: 1 }, failures: [] });
});

scenario('lost connections fail nobody, and nobody is offered a version twice', async (stack) => {
  const script = aScript({ new: 'hang' });
  const { fleet, canary } = await aCanaryFleet(stack, { behaviour: script.behaviour });
  const rollout = await fleet.rollOut('new', { waves: [ring('a', { soak: '1s' })] });
  await fleet.shows(canary, { config: { status: 'applying' } });

  canary.vanish();
  await fleet.shows(canary, { online: false });
  await canary.resume();
  script.finish(canary);
  await fleet.shows(canary, { config: { status: 'applied' } });
  canary.dropConnection();

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
  expect(offersOf(canary)).toEqual(['old', 'new']);
});

for (const [how, leave] of [
  ['shuts down', (agent) => agent.stop()],
  ['is killed', (agent) => agent.vanish()],
]) {
  scenario(`an agent that ${how} keeps its place under its new uid`, async (stack) => {
    const options = { hostName: 'web-1', behaviour: aScript({ new: 'hang' }).behaviour };
    const token = { identity: ['host.name'] };
    const { fleet, canary } = await aCanaryFleet(stack, options, { token });
    const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
    await hasBeenOffered(canary, ['old', 'new']);
    // Otherwise the wave would pause by itself, having lost its only agent.
    await rollout.act('pause');

    await leave(canary);
    await fleet.shows(canary, { online: false });
    const successor = await fleet.addAgent(inRing('a', { hostName: 'web-1' }));
    await targetReaches(rollout, canary, { state: 'succeeded', wave: 1 });
    await rollout.act('resume');

    await rollout.reaches('waiting_approval');
    expect(offersOf(successor)).toEqual(['new']);
    expect(await rollout.targets()).toHaveLength(1);
  });
}

scenario('an earlier wave that falls ill stops a later one', async (stack) => {
  const { fleet, canary, other } = await aCanaryFleet(stack);
  const rollout = await fleet.rollOut('new', {
    waves: [ring('a'), { soak: '1h' }],
    onFailure: 'pause',
  });
  await targetReaches(rollout, other, 'soaking');

  canary.setHealth(false, 'out of memory');

  const { reason } = await rollout.reaches({ state: 'paused', wave: 2 });
  expect(reason).toBe('Wave 1: 1 of 1 failed, 0 allowed. Error: "out of memory".');
});

scenario(
  'a canary that falls ill while a wave waits for approval is rolled back',
  async (stack) => {
    const { fleet, canary, other } = await aCanaryFleet(stack);
    const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
    await rollout.reaches('waiting_approval');

    canary.setHealth(false, 'out of memory');
    await hasBeenOffered(canary, ['old', 'new', 'old']);
    canary.setHealth(true);

    const { waves } = await rollout.reaches('rolled_back');
    expect(waves.map(({ state }) => state)).toEqual(['failed', 'cancelled']);
    expect(offersOf(other)).toEqual(['old']);
  },
);

for (const [maxFailed, state, running] of [
  [2, 'completed', 3],
  ['40%', 'completed', 3],
  [1, 'rolled_back', 0],
  ['39%', 'rolled_back', 0],
]) {
  scenario(`two failures in five, with maxFailed ${maxFailed}, end as ${state}`, async (stack) => {
    const failing = { behaviour: aScript({ new: { fail: 'no disk' } }).behaviour };
    const fleet = await aFleet(stack, { agents: [failing, failing, {}, {}, {}], running: 'old' });

    const rollout = await fleet.rollOut('new', { waves: [], maxFailed });

    await rollout.reaches({ state, failures: [{ error: 'no disk', count: 2 }] });
    await eventually(() => expect(fleet.running('new')).toHaveLength(running));
  });
}

scenario('failures are grouped by their error, the commonest first', async (stack) => {
  const failingWith = (fail) => ({ behaviour: aScript({ new: { fail } }).behaviour });
  const agents = ['port in use', 'no disk', 'port in use', 'port in use'].map(failingWith);
  const fleet = await aFleet(stack, { agents, running: 'old' });

  const rollout = await fleet.rollOut('new', { waves: [], onFailure: 'pause' });
  const { failures } = await rollout.reaches({ counts: { failed: 4 } });

  const ids = fleet.agents.map(({ id }) => id);
  expect(failures).toEqual([
    { error: 'port in use', count: 3, agents: ids.toSpliced(1, 1).sort() },
    { error: 'no disk', count: 1, agents: [ids[1]] },
  ]);
});

test('a retry succeeds although the agent restates its old FAILED first', async () => {
  const fleet = await aFleet(sharedStack);
  const agent = await aRawAgent(fleet);
  await fleet.shows(agent, { healthy: true });
  const rollout = await fleet.rollOut('new', { onFailure: 'pause', allowUnknown: true });
  const offer = await agent.offerOf('new');
  await agent.send(configStatus('failed', offer, 'boom'));
  await rollout.reaches('paused');

  await rollout.act('retry-failed');
  await agent.hears(() => agent.offers.length === 2);
  await agent.send(configStatus('failed', offer, 'boom'));
  await agent.send(configStatus('applied', offer));

  await rollout.reaches('completed');
  await fleet.shows(agent, { config: { status: 'applied', error: null } });
});

test('a version that crashed is not what a later failure falls back to', async () => {
  const fleet = await aFleet(sharedStack, { agents: 1, running: 'good' });
  const [agent] = fleet.agents;
  await fleet.deploy(aConfig('crashing', 'crash exit code=1'));
  await fleet.shows(agent, { error: 'exit code=1' });

  await fleet.deploy(aConfig('refused', 'fail boom'));

  await fleet.shows(agent, {
    healthy: true,
    config: { running: fleet.version, status: 'degraded' },
  });
  expect(offersOf(agent)).toEqual(['good', 'crashing', 'refused', 'good']);
});
