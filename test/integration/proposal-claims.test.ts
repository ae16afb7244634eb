import { expect } from 'vitest';
import { WITHOUT_KAFKA } from '../support/builds.js';
import { aKafkaConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aMove, propose } from '../support/proposals.js';
import { aScript, hasBeenOffered, inRing, ring, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';

// What becomes of a running proposal's agents while the fleets on both sides change.

const test = scenarios(useStack());

test('other proposals, deploys and rollouts leave a claimed agent alone until the end', async (stack) => {
  const { api } = stack;
  const { from, to, agents, scripts } = await aMove(stack, [{ new: 'hang' }, {}, {}]);
  const [slow, waiting, bystander] = agents;
  const request = { fleet: from, to, agents: [slow, waiting], configPolicy: 'deploy' };
  const proposal = await propose(api, 'move', request);
  await hasBeenOffered(slow, ['old', 'new']);

  const rival = { operation: 'remove', fleet: from.name, agents: [waiting.id] };
  const busy = { status: 409, body: { code: 'agent_busy' } };
  expect(await api.call('POST', '/proposals', rival)).toMatchObject(busy);
  expect(await api.call('DELETE', `/agents/${waiting.id}`)).toMatchObject(busy);
  await from.deploy('deployed');
  await hasBeenOffered(bystander, ['old', 'deployed']);
  const rollout = await from.rollOut('rolled');
  await rollout.reaches('completed');
  await targetReaches(rollout, waiting, {
    state: 'skipped',
    error: expect.stringContaining(proposal.id),
  });
  await to.deploy('newer');
  expect(await api.get(`/agents/${waiting.id}/explain`)).toMatchObject({ version: from.version });

  scripts[0].finish(slow);
  await proposal.reaches('completed');
  await hasBeenOffered(waiting, ['old', 'new', 'newer']);
  await hasBeenOffered(slow, ['old', 'new', 'newer']);
});

test("an agent that leaves is out of its fleet's rollout, whose rollback then spares it", async (stack) => {
  const from = await aFleet(stack, { agents: [inRing('a'), inRing('a'), {}], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const [leaver, stayer] = from.agents;
  const rollout = await from.rollOut('next', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');

  const request = { fleet: from, to, agents: [leaver], configPolicy: 'deploy' };
  await (await propose(stack.api, 'move', request)).reaches('completed');
  const back = { fleet: to, to: from, agents: [leaver] };
  await (await propose(stack.api, 'move', back)).reaches('completed');
  await rollout.act('rollback');

  await rollout.reaches('rolled_back');
  expect(offersOf(stayer)).toEqual(['old', 'next', 'old']);
  expect(offersOf(leaver)).toEqual(['old', 'next', 'new']);
});

test('a rollback reaches claimed agents, and compensation does not undo it', async (stack) => {
  const script = aScript({ new: 'hang' });
  const specs = [{}, { behaviour: script.behaviour }, {}].map((spec) => inRing('a', spec));
  const from = await aFleet(stack, { agents: [...specs, {}], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const [moved, slow, waiting] = from.agents;
  const rollout = await from.rollOut('bad', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  const request = { fleet: from, to, agents: [moved, slow, waiting], configPolicy: 'deploy' };
  const proposal = await propose(stack.api, 'move', request);
  await hasBeenOffered(slow, ['old', 'bad', 'new']);

  await rollout.act('rollback');
  await hasBeenOffered(waiting, ['old', 'bad', 'old']);
  script.finish(slow, { fail: 'no' });

  await proposal.reaches('failed');
  expect(offersOf(moved)).toEqual(['old', 'bad', 'new', 'old']);
  await from.hasStats({ agents: 4, inSync: 4 });
});

test('so does disabling a flag', async (stack) => {
  const { from, agents, scripts, start } = await aMove(stack, [{}, { new: 'hang' }, {}]);
  const [moved, slow, waiting] = agents;
  const flag = `${from.path}/flags/trial`;
  const variants = [{ name: 'on', version: await from.save('bad') }];
  await stack.api.put(flag, { enabled: true, variants });
  for (const agent of agents) await from.shows(agent, { config: { running: variants[0].version } });
  const proposal = await start();
  await hasBeenOffered(slow, ['old', 'bad', 'new']);

  await stack.api.post(`${flag}/actions/disable`);
  await hasBeenOffered(waiting, ['old', 'bad', 'old']);
  scripts[1].finish(slow, { fail: 'no' });

  await proposal.reaches('failed');
  expect(offersOf(moved)).toEqual(['old', 'bad', 'new', 'old']);
});

test('so does a revert', async (stack) => {
  const { from, agents, start } = await aMove(stack, [{}, { new: 'hang' }, {}]);
  const [moved, slow, waiting] = agents;
  await from.deploy('bad');
  await from.hasStats({ inSync: 3 });
  const proposal = await start();
  await hasBeenOffered(slow, ['old', 'bad', 'new']);

  await stack.api.post(`${from.path}/actions/revert`);
  await hasBeenOffered(waiting, ['old', 'bad', 'old']);
  await proposal.cancel();

  await proposal.reaches('cancelled');
  expect(offersOf(moved)).toEqual(['old', 'bad', 'new', 'old']);
});

const WITHDRAWALS = {
  reverted: { serve: (api, fleet) => fleet.deploy('bad'), withdraw: '/actions/revert' },
  disabled: {
    async serve(api, fleet) {
      const variants = [{ name: 'on', version: await fleet.save('bad') }];
      await api.put(`${fleet.path}/flags/trial`, { enabled: true, variants });
    },
    withdraw: '/flags/trial/actions/disable',
  },
};

for (const [fate, { serve, withdraw }] of Object.entries(WITHDRAWALS)) {
  test(`what the destination has ${fate} reaches no further batch`, async (stack) => {
    const { to, agents, start } = await aMove(stack, [{ bad: 'hang' }, {}]);
    await serve(stack.api, to);
    const proposal = await start();
    await hasBeenOffered(agents[0], ['old', 'bad']);

    await stack.api.post(to.path + withdraw);

    await proposal.reaches({ state: 'failed', reason: expect.stringMatching(/has gone back/) });
    expect(agents.map(offersOf)).toEqual([['old', 'bad', 'new', 'old'], ['old']]);
  });
}

test('an agent that returns after a rollback and a deploy gets what was deployed', async (stack) => {
  const from = await aFleet(stack, {
    agents: [inRing('a', aScript({ new: 'hang' })), {}],
    running: 'old',
  });
  const to = await aFleet(stack, { running: 'new' });
  const [away] = from.agents;
  const rollout = await from.rollOut('bad', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  const proposal = await propose(stack.api, 'move', {
    fleet: from,
    to,
    agents: [away],
    configPolicy: 'deploy',
  });
  await hasBeenOffered(away, ['old', 'bad', 'new']);

  await rollout.act('rollback');
  await rollout.reaches('rolled_back');
  await from.deploy('fixed');
  await proposal.cancel();

  await hasBeenOffered(away, ['old', 'bad', 'new', 'old', 'fixed']);
});

test('the gate pins an agent that returns after a rollout which its build cannot run', async (stack) => {
  const specs = [{ ...WITHOUT_KAFKA, ...aScript({ new: 'hang' }) }, {}];
  const from = await aFleet(stack, { agents: specs, running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const [away] = from.agents;
  const proposal = await propose(stack.api, 'move', {
    fleet: from,
    to,
    agents: [away],
    configPolicy: 'deploy',
  });
  await hasBeenOffered(away, ['old', 'new']);

  await (await from.rollOut(aKafkaConfig('kafka'))).reaches('completed');
  await proposal.cancel();

  await proposal.reaches('cancelled');
  expect(await stack.api.get(`/agents/${away.id}/explain`)).toMatchObject({
    source: 'pin',
    version: from.version,
  });
});
