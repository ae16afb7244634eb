import { expect } from 'vitest';
import { labelOf, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { ownersOf, propose } from '../support/proposals.js';
import { aScript, hasBeenOffered, inRing, ring, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually } from '../support/until.js';

const test = scenarios(useStack());

/** Agents on `old`, each with a script of its own, and a destination that serves `new`. */
async function aMove(stack, outcomes, options = {}) {
  const scripts = outcomes.map((each) => aScript(each));
  const specs = scripts.map(({ behaviour }) => ({ behaviour }));
  const from = await aFleet(stack, { agents: specs, running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const { agents } = from;
  const request = { fleet: from, to, agents, configPolicy: 'deploy', ...options };
  return { from, to, agents, scripts, start: () => propose(stack.api, 'move', request) };
}

const REFUSES = { new: { fail: 'no such exporter' } };

test('of five targets whose third refuses, the first two are restored, last first', async (stack) => {
  const { from, to, agents, start } = await aMove(stack, [{}, {}, REFUSES, {}, {}]);

  const proposal = await start();
  const shown = await proposal.reaches('failed');

  expect(shown.targets).toMatchObject([
    { outcome: 'restored' },
    { outcome: 'restored' },
    { outcome: 'failed', error: 'no such exporter', rollbackError: null },
    { outcome: 'not_started' },
    { outcome: 'not_started' },
  ]);
  expect(agents.map(offersOf)).toEqual([
    ...Array(3).fill(['old', 'new', 'old']),
    ...Array(2).fill(['old']),
  ]);
  const returns = await auditEvents(stack, { fleet: to.name, action: 'fleet.leave' });
  expect(returns.toReversed().map((event) => event.agents)).toEqual(
    [2, 1, 0].map((index) => [agents[index].id]),
  );
  for (const agent of agents) {
    await from.shows(agent, {
      fleet: from.name,
      excludedFrom: [],
      claimedBy: null,
      config: { status: 'applied', running: from.version },
    });
  }
  expect(shown.advice).toBeNull();
  expect(JSON.stringify(await auditEvents(stack, { fleet: to.name }))).not.toContain('no such');
});

test('a target that vanishes during compensation is left to a person, and the rest go on', async (stack) => {
  const outcomes = [{}, {}, { new: 'hang' }];
  const { from, agents, scripts, start } = await aMove(stack, outcomes, { timeout: '6s' });
  const proposal = await start();
  await hasBeenOffered(agents[2], ['old', 'new']);

  agents[1].vanish();
  scripts[2].finish(agents[2], { fail: 'out of memory' });
  const shown = await proposal.reaches('failed');

  expect(await proposal.outcomes()).toEqual(['restored', 'rollback_failed', 'failed']);
  expect(shown.targets[1].error).toMatch(/offline/);
  expect(shown.advice).toContain(`Check manually what runs on ${agents[1].id}.`);
  expect(await ownersOf(stack.api, agents)).toEqual(Array(3).fill(from.name));

  await agents[1].start();
  await eventually(() => expect(labelOf(agents[1].running)).toBe('old'));
});

test('an agent without a fleet that cannot be confirmed still gets its own config back', async (stack) => {
  const script = aScript({ new: 'hang' });
  const pool = await aFleet(stack, { agents: [{}, { behaviour: script.behaviour }], rules: [] });
  const to = await aFleet(stack, { running: 'new' });
  const [first, second] = pool.agents;
  const own = first.running;
  const request = { fleet: to, agents: pool.agents, configPolicy: 'deploy', timeout: '6s' };
  const proposal = await propose(stack.api, 'add', request);
  await hasBeenOffered(second, ['new']);

  await first.stop();
  script.finish(second, { fail: 'no' });
  await proposal.reaches({ state: 'failed', counts: { rollback_failed: 1 } });
  await first.start();

  await eventually(() => expect(first.running).toBe(own));
  expect(await ownersOf(stack.api, pool.agents)).toEqual([null, null]);
});

test('a batch starts only once the one before has applied its config', async (stack) => {
  const outcomes = [{}, { new: 'hang' }, {}, {}];
  const { from, to, agents, scripts, start } = await aMove(stack, outcomes, { batchSize: 2 });

  const proposal = await start();
  await proposal.reaches({ batch: 1, counts: { completed: 1, applying: 1, not_started: 2 } });
  expect(await ownersOf(stack.api, agents)).toEqual([to.name, to.name, from.name, from.name]);
  scripts[1].finish(agents[1]);

  await proposal.reaches({ state: 'completed', batches: 2, counts: { completed: 4 } });
  expect(agents.map(offersOf)).toEqual(Array(4).fill(['old', 'new']));
  await to.hasStats({ agents: 4, inSync: 4 });
});

test('silence is a failure once the timeout is over', async (stack) => {
  const { start } = await aMove(stack, [{ new: 'ignore' }, {}], { timeout: '3s' });

  const shown = await (await start()).reaches('failed');

  expect(shown.targets).toMatchObject([
    { outcome: 'failed', error: expect.stringMatching(/did not acknowledge.*3s/) },
    { outcome: 'not_started' },
  ]);
});

test('an agent of an earlier batch that falls ill fails the proposal', async (stack) => {
  const { agents, start } = await aMove(stack, [{}, { new: 'hang' }]);
  const proposal = await start();
  await hasBeenOffered(agents[1], ['old', 'new']);

  agents[0].setHealth(false, 'queue is full');
  await proposal.reaches('compensating');
  agents[0].setHealth(true);

  const shown = await proposal.reaches('failed');
  expect(shown.targets).toMatchObject([
    { outcome: 'failed', error: 'queue is full' },
    { outcome: 'restored' },
  ]);
});

test('cancelling a running proposal restores what it has changed', async (stack) => {
  const { from, agents, start } = await aMove(stack, [{}, { new: 'hang' }, {}]);
  const proposal = await start();
  await hasBeenOffered(agents[1], ['old', 'new']);

  expect(await proposal.cancel()).toMatchObject({ state: 'compensating' });

  await proposal.reaches('cancelled');
  expect(await proposal.outcomes()).toEqual(['restored', 'restored', 'not_started']);
  await from.hasStats({ agents: 3, inSync: 3 });
});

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

test('rules take effect only if their proposal completes', async (stack) => {
  const specs = [{}, { behaviour: aScript(REFUSES).behaviour }];
  const pool = await aFleet(stack, { agents: specs, rules: [] });
  const fleet = await aFleet(stack, { rules: [], running: 'new' });
  const rules = [{ match: { 'labels.fleet': pool.name } }];

  const proposal = await propose(stack.api, 'set_rules', { fleet, rules, configPolicy: 'deploy' });

  await proposal.reaches('failed');
  expect(await fleet.get()).toMatchObject({ rules: [], stats: { agents: 0 } });
});
