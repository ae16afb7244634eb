import { expect, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { aScript, hasBeenOffered, inRing, ring, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { startStack, useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { ALL_AT_ONCE, installing, NEW, OLD, on } from '../support/upgrades.js';
import { packagesOf, useChecksums } from '../support/upgrades.js';

const settings = { outbound: { allowedCidrs: ['127.0.0.1/32'] } };
const mirror = useChecksums();
const stack = useStack({ settings });
const scenario = scenarios(stack);

/** Longer than a relapse takes to count, so that one would have shown by the end. */
const SOAK = '4s';
const THEN_APPROVAL = { waves: [ring('a'), { approval: true }] };

scenario('a package waits until the config on that collector has soaked', async (stack) => {
  const fleet = await aFleet(stack, { agents: [installing()], collector: mirror.collector() });
  const [agent] = fleet.agents;
  const config = await fleet.rollOut('next', { soak: '1h' });
  await targetReaches(config, agent, 'soaking');

  const upgrade = await fleet.upgrade(NEW);
  await upgrade.reaches({
    reason: expect.stringContaining('other rollout is still changing 1 agent'),
  });
  expect(agent.packages).toEqual([]);
  await config.act('rollback');

  await upgrade.reaches('completed');
  expect(await config.get()).toMatchObject({ state: 'rolled_back' });
});

scenario('a config waits until the new version on that collector has a verdict', async (stack) => {
  const agents = [installing({ installs: () => 'hang' })];
  const fleet = await aFleet(stack, { agents, collector: mirror.collector() });
  const [agent] = fleet.agents;
  const upgrade = await fleet.upgrade(NEW);
  await eventually(() => expect(packagesOf(agent)).toEqual([NEW]));

  const config = await fleet.rollOut('next');
  await config.reaches({ reason: expect.stringContaining('other rollout') });
  expect(agent.offers).toEqual([]);
  agent.upgrade(NEW);

  await upgrade.reaches('completed');
  await config.reaches('completed');
});

scenario('an upgrade that waits for a person holds up no config', async (stack) => {
  const fleet = await aFleet(stack, { agents: [on(OLD)] });
  const upgrade = await fleet.upgrade(NEW);
  await upgrade.reaches({ counts: { applying: 1 } });

  await (await fleet.rollOut('next')).reaches('completed');

  expect(await upgrade.get()).toMatchObject({ state: 'running', counts: { applying: 1 } });
});

scenario(
  'a collector that is upgraded in the middle of its soak soaks anew, and does not fail',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)] });
    const [agent] = fleet.agents;
    const config = await fleet.rollOut('next', { soak: SOAK });
    await targetReaches(config, agent, 'soaking');

    agent.upgrade(NEW);

    await config.reaches({ state: 'completed', counts: { succeeded: 1 } });
  },
);

scenario(
  'what an install does to a collector is not held against the config that passed on it',
  async (stack) => {
    const agents = [inRing('a', installing({ installs: () => 'hang' })), installing()];
    const fleet = await aFleet(stack, { agents, running: 'first', collector: mirror.collector() });
    const [canary] = fleet.agents;
    const config = await fleet.rollOut('next', THEN_APPROVAL);
    await config.reaches('waiting_approval');
    const upgrade = await fleet.upgrade(NEW, { waves: [ring('a')], soak: SOAK });
    await eventually(() => expect(packagesOf(canary)).toEqual([NEW]));

    canary.setHealth(false, 'exit code=143');
    await fleet.shows(canary, { healthy: false });
    canary.setHealth(true);
    canary.restartCollector();
    await fleet.shows(canary, { healthy: true, restarts: 3 });
    canary.upgrade(NEW);

    await targetReaches(upgrade, canary, 'succeeded');
    await config.act('approve', { wave: 2 });
    await config.reaches({ state: 'completed', counts: { succeeded: 2 } });
    await upgrade.reaches('completed');
  },
);

scenario(
  'a config that crashes is not held against the version that passed before it',
  async (stack) => {
    const script = aScript({ bad: { crash: 'bad config' } });
    const agents = [inRing('a', installing(script)), installing()];
    const fleet = await aFleet(stack, { agents, running: 'good', collector: mirror.collector() });
    const upgrade = await fleet.upgrade(NEW, THEN_APPROVAL);
    await upgrade.reaches('waiting_approval');

    const config = await fleet.rollOut('bad', { waves: [ring('a')], soak: '1h' });
    await config.reaches({ state: 'rolled_back', failures: [{ error: 'bad config' }] });
    await hasBeenOffered(fleet.agents[0], ['good', 'bad', 'good']);

    await upgrade.act('approve', { wave: 2 });
    await upgrade.reaches({ state: 'completed', counts: { succeeded: 2 } });
  },
);

scenario("a deploy or a restart during a version's soak does not fail it", async (stack) => {
  const fleet = await aFleet(stack, { agents: [installing()], collector: mirror.collector() });
  const [agent] = fleet.agents;
  const upgrade = await fleet.upgrade(NEW, { ...ALL_AT_ONCE, soak: SOAK });
  await targetReaches(upgrade, agent, 'soaking');

  await fleet.deploy('urgent');
  await fleet.hasStats({ inSync: 1 });
  await stack.api.post(`/agents/${agent.id}/actions/restart`, {});

  await upgrade.reaches({ state: 'completed', counts: { succeeded: 1 } });
});

test('an upgrade goes on through a killed gateway, and rolls back without a worker', async () => {
  const own = await startStack({ processes: ['api', 'gateway', 'worker'], settings });
  try {
    const agents = [inRing('a', installing()), installing()];
    const fleet = await aFleet(own, { agents, collector: mirror.collector() });
    const [canary] = fleet.agents;
    const upgrade = await fleet.upgrade(NEW, { ...THEN_APPROVAL, soak: SOAK });
    await targetReaches(upgrade, canary, 'soaking');
    await own.server('gateway').kill();
    await own.server('gateway').start();
    await upgrade.reaches({ state: 'waiting_approval', counts: { succeeded: 1 } });

    await own.server('worker').kill();
    await upgrade.act('rollback');

    await fleet.shows(canary, { collectorVersion: OLD });
    expect(packagesOf(canary)).toEqual([NEW, OLD]);
    await own.server('worker').start();
    await upgrade.reaches('rolled_back');
  } finally {
    await own.stop();
  }
});

/** Waits until a relapse that the agent has just reported would have counted, and been judged. */
async function outlastRelapse(stack) {
  const clock = await aFleet(stack, { agents: 1 });
  await (await clock.rollOut('tick', { soak: '7s' })).reaches('completed');
}

scenario(
  'a version that has failed, and goes on failing, does not take the config with it',
  async (stack) => {
    const agents = [inRing('a', installing()), installing()];
    const fleet = await aFleet(stack, { agents, running: 'first', collector: mirror.collector() });
    const [canary] = fleet.agents;
    const config = await fleet.rollOut('next', THEN_APPROVAL);
    await config.reaches('waiting_approval');
    const upgrade = await fleet.upgrade(NEW, { waves: [ring('a')], soak: '1h' });
    await targetReaches(upgrade, canary, 'soaking');
    canary.setHealth(false, 'the new binary panics');
    await upgrade.reaches('paused');

    canary.setHealth(true);
    await fleet.shows(canary, { healthy: true });
    canary.setHealth(false, 'it panics again');
    await outlastRelapse(stack);

    expect(await config.get()).toMatchObject({ state: 'waiting_approval', failures: [] });
  },
);

scenario(
  'a config that has failed, and is left in place, does not take the version with it',
  async (stack) => {
    const agents = [
      inRing('a', installing(aScript({ bad: { crash: 'bad config' } }))),
      installing(),
    ];
    const fleet = await aFleet(stack, { agents, running: 'good', collector: mirror.collector() });
    const upgrade = await fleet.upgrade(NEW, THEN_APPROVAL);
    await upgrade.reaches('waiting_approval');

    const config = await fleet.rollOut('bad', {
      waves: [ring('a')],
      soak: '1h',
      onFailure: 'pause',
    });
    await config.reaches('paused');
    await outlastRelapse(stack);

    expect(await upgrade.get()).toMatchObject({ state: 'waiting_approval', failures: [] });
  },
);

scenario(
  'a collector that is down for a while, as it is upgraded by hand, keeps its config',
  async (stack) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)], running: 'first' });
    const [agent] = fleet.agents;
    const upgrade = await fleet.upgrade(NEW);
    await upgrade.reaches({ counts: { applying: 1 } });
    const config = await fleet.rollOut('next', { soak: '1h' });
    await targetReaches(config, agent, 'soaking');

    agent.setHealth(false, 'exit code=143');
    await outlastRelapse(stack);
    agent.setHealth(true);
    agent.upgrade(NEW);

    await upgrade.reaches('completed');
    await config.reaches({ state: 'running', counts: { soaking: 1 } });
  },
);

scenario('a slow rollback of the version does not fail the config that soaks', async (stack) => {
  const slowBack = installing({ installs: (version) => (version === NEW ? 'install' : 'hang') });
  const agents = [inRing('a', slowBack), installing()];
  const fleet = await aFleet(stack, { agents, running: 'first', collector: mirror.collector() });
  const [canary] = fleet.agents;
  const upgrade = await fleet.upgrade(NEW, THEN_APPROVAL);
  await upgrade.reaches('waiting_approval');
  const config = await fleet.rollOut('next', { waves: [ring('a')], soak: '1h' });
  await targetReaches(config, canary, 'soaking');

  await upgrade.act('rollback');
  await eventually(() => expect(packagesOf(canary)).toEqual([NEW, OLD]));
  canary.setHealth(false, 'exit code=143');
  await outlastRelapse(stack);

  expect(await config.get()).toMatchObject({ state: 'running', counts: { soaking: 1 } });
});
