import { expect } from 'vitest';
import { SimulatedBridge } from '../../src/dev/simulation/index.js';
import { labelOf, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aMove, aPool, ownersOf, propose } from '../support/proposals.js';
import { aScript, hasBeenOffered } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually } from '../support/until.js';

const test = scenarios(useStack());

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

test('a config that crashes an agent just after it applied does not count as applied', async (stack) => {
  const { agents, start } = await aMove(stack, [{ new: { crash: 'segfault' } }, {}]);

  const shown = await (await start()).reaches('failed');

  expect(shown.targets).toMatchObject([
    { outcome: 'failed', error: 'segfault' },
    { outcome: 'not_started' },
  ]);
  expect(labelOf(agents[0].running)).toBe('old');
});

test('an agent that ran without a tap which had failed on it goes back to just that', async (stack) => {
  const behaviour = (files) => (files.length > 1 ? { fail: 'no tap' } : 'apply');
  const script = aScript(REFUSES);
  const from = await aFleet(stack, { agents: [{ behaviour }, script], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const { agents } = from;
  await stack.api.patch(from.path, { exportTap: { endpoint: 'http://127.0.0.1:9' } });
  await hasBeenOffered(agents[0], ['old', 'old', 'old']);

  const proposal = await propose(stack.api, 'move', {
    fleet: from,
    to,
    agents,
    configPolicy: 'deploy',
  });

  await proposal.reaches({ state: 'failed', counts: { restored: 1 } });
  expect(offersOf(agents[0]).slice(3)).toEqual(['new', 'old']);
  expect(await stack.api.get(`/agents/${agents[0].id}/explain`)).toMatchObject({
    version: from.version,
    exportTap: false,
  });
});

test('a degraded agent that is away during compensation gets its good version on return', async (stack) => {
  const outcomes = [{ bad: { fail: 'no' } }, { new: 'hang' }];
  const { from, agents, scripts, start } = await aMove(stack, outcomes, { timeout: '6s' });
  await from.deploy('bad');
  await hasBeenOffered(agents[0], ['old', 'bad', 'old']);
  const proposal = await start();
  await hasBeenOffered(agents[1], ['old', 'bad', 'new']);

  agents[0].vanish();
  scripts[1].finish(agents[1], { fail: 'no' });
  await proposal.reaches({ state: 'failed', counts: { rollback_failed: 1 } });
  await agents[0].start();

  await eventually(() => expect(labelOf(agents[0].running)).toBe('old'));
});

test('a Bridge that had no version cannot be sent back, and the advice says so', async (stack) => {
  const pool = await aPool(stack, [aScript(REFUSES)]);
  const bridge = new SimulatedBridge({ ...pool.connection, mode: 'standalone' });
  stack.test.onTestFinished(() => bridge.vanish());
  await bridge.start();
  await pool.shows(bridge, { kind: 'bridge' });
  const fleet = await aFleet(stack, {
    running: 'new',
    bridge: { manage: true, configKey: 'collector.yaml' },
  });
  const agents = [bridge, pool.agents[0]];

  const proposal = await propose(stack.api, 'add', { fleet, agents, configPolicy: 'deploy' });

  const { advice } = await proposal.reaches({ state: 'failed', counts: { rollback_failed: 1 } });
  expect(advice).toMatch(/keeps the new one/);
  expect(advice).not.toMatch(/retry/);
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
