import { expect } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { payloadsOf, recordIfAsked } from '../support/histories.js';
import { aScript, hasBeenOffered, inRing, ring, successesByWave } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { useTemporal } from '../support/temporal.js';
import { installing, NEW, useChecksums } from '../support/upgrades.js';

// Without upkeep, the latest run of a workflow is always the one that did the work.
const settings = { upkeepInterval: '3650d', outbound: { allowedCidrs: ['127.0.0.1/32'] } };
const scenario = scenarios(useStack({ settings }));
const mirror = useChecksums();
const temporal = useTemporal();

const GATED = { waves: [ring('a'), { approval: true }] };

const workflowOf = ({ id }) => temporal.client.workflow.getHandle(`rollout/${id}`);

scenario('a history tells the story by ids, and holds no config text', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const rollout = await fleet.rollOut('a-telltale-value', GATED);
  await rollout.reaches('waiting_approval');
  await rollout.act('approve', { wave: 2 });

  const workflow = workflowOf(rollout);
  expect(await workflow.result()).toBe('completed');

  const history = await workflow.fetchHistory();
  expect(payloadsOf(history)).toContain('Open wave 2');
  expect(payloadsOf(history)).not.toMatch(/a-telltale-value|receivers/);
  expect((await workflow.describe()).searchAttributes).toMatchObject({
    TidegateFleet: [fleet.name],
    TidegatePhase: ['completed'],
  });
  await recordIfAsked('completed', history);
});

scenario(
  "an agent's error, which may quote its config, stays out of the history",
  async (stack) => {
    const fleet = await aFleet(stack, { agents: 1, running: 'old' });
    const rollout = await fleet.rollOut(aConfig('bad', 'fail cannot parse a-telltale-value'));
    expect((await rollout.reaches('rolled_back')).reason).toContain('a-telltale-value');

    const workflow = workflowOf(rollout);
    expect(await workflow.result()).toBe('rolled_back');

    const history = await workflow.fetchHistory();
    expect(payloadsOf(history)).not.toContain('a-telltale-value');
    await recordIfAsked('rolled-back', history);
  },
);

scenario("an upgrade's history has its errands, and no address", async (stack) => {
  const packageUrl = `${mirror.origin}/a-telltale-value/{version}`;
  const collector = { executor: 'updater', packageUrl };
  const fleet = await aFleet(stack, { agents: [installing()], collector });
  const rollout = await fleet.upgrade(NEW);
  await rollout.reaches('completed');

  const workflow = workflowOf(rollout);
  expect(await workflow.result()).toBe('completed');

  const history = await workflow.fetchHistory();
  expect(payloadsOf(history)).toContain('findPackages');
  expect(payloadsOf(history)).not.toContain('a-telltale-value');
  await recordIfAsked('upgraded', history);
});

scenario('a history does not grow with the number of agents', async (stack) => {
  const agents = 80;
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [] });
  await rollout.reaches({ state: 'completed', counts: { succeeded: agents } });

  const history = await workflowOf(rollout).fetchHistory();

  const signals = history.events.filter((event) => event.workflowExecutionSignaledEventAttributes);
  const steps = history.events.filter((event) => event.activityTaskScheduledEventAttributes);
  expect(signals.length + steps.length).toBeLessThan(agents);
  const payloads = payloadsOf(history);
  expect(fleet.agents.filter(({ id }) => payloads.includes(id))).toHaveLength(0);
});

scenario('a long workflow continues as new, and loses nothing', async (stack) => {
  const script = aScript({ new: 'hang' });
  const agents = [inRing('a', { behaviour: script.behaviour }), {}];
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('new', GATED);
  await hasBeenOffered(fleet.agents[0], ['old', 'new']);
  const first = await temporal.client.workflow.start('rolloutWorkflow', {
    workflowId: `rollout/${rollout.id}`,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: stack.taskQueue,
    args: [{ rolloutId: rollout.id, fleet: fleet.name, searchable: true, longestHistory: 30 }],
    searchAttributes: { TidegateFleet: [fleet.name] },
  });

  script.finish(fleet.agents[0]);
  await rollout.reaches('waiting_approval');
  await rollout.act('approve', { wave: 2 });

  expect(await first.result()).toBe('completed');
  const firstRun = temporal.client.workflow.getHandle(first.workflowId, first.firstExecutionRunId);
  expect((await firstRun.describe()).status.name).toBe('CONTINUED_AS_NEW');
  expect((await first.describe()).searchAttributes.TidegateFleet).toEqual([fleet.name]);
  expect(successesByWave(await rollout.get())).toEqual([1, 1]);
  await recordIfAsked('continued', await firstRun.fetchHistory());
});

scenario('a workflow whose rollout is not in the database ends, and says why', async (stack) => {
  const result = temporal.client.workflow.execute('rolloutWorkflow', {
    workflowId: `rollout/${stack.taskQueue}`,
    taskQueue: stack.taskQueue,
    args: [{ rolloutId: 'gone', fleet: 'gone' }],
  });

  const { cause } = await result.catch((error) => error);

  expect(cause.cause.message).toMatch(/no rollout.*gone/);
});
