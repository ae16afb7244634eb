import { defaultPayloadConverter } from '@temporalio/common';
import { afterAll, beforeAll, expect } from 'vitest';
import { takeStep } from '../../dist/commands/proposals/phases.js';
import { runAsSystem } from '../../dist/commands/transaction.js';
import { openDatabase } from '../../dist/store/database.js';
import { aFleet } from '../support/fleet.js';
import { payloadsOf, recordIfAsked } from '../support/histories.js';
import { propose } from '../support/proposals.js';
import { AGENT_ERROR, aReviewedMove, ENDINGS, isWaiting } from '../support/reviewed-move.js';
import { aScript } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { useTemporal } from '../support/temporal.js';
import { eventually } from '../support/until.js';

const PHASES = [
  'review',
  'recheck',
  'start_batch',
  'confirm_batch',
  'complete',
  'restore_batch',
  'verify_batch',
  'conclude',
];
const BATCHES = [0, 1, 2, 3, 4];

const workerless = useStack({ processes: ['api,gateway'] });
const withoutWorker = scenarios(workerless);
// Without upkeep, the latest run of a workflow is always the one that did the work.
const scenario = scenarios(useStack({ settings: { upkeepInterval: '3650d' } }));
const temporal = useTemporal();
let database;

beforeAll(async () => {
  database = await openDatabase(workerless.databaseUrl);
});
afterAll(() => database?.destroy());

const take = ({ proposal }, { phase, batch }) =>
  runAsSystem(database, (tx) => takeStep(tx, phase, { proposalId: proposal.id, batch }));

function allStoredOf({ proposal, from }) {
  return database.query(
    `SELECT (SELECT to_json(p) FROM proposals p WHERE id = $1) AS proposal,
       (SELECT json_agg(t ORDER BY position) FROM proposal_targets t WHERE proposal_id = $1) AS targets,
       (SELECT json_agg((fleet, excluded, pin, claim) ORDER BY id) FROM agents WHERE id = ANY($2)) AS agents`,
    [proposal.id, from.agents.map(({ id }) => id)],
  );
}

async function expectAllOthersToWriteNothing(move, due) {
  const others = PHASES.flatMap((phase) => BATCHES.map((batch) => ({ phase, batch }))).filter(
    ({ phase, batch }) => phase !== due.phase || batch !== due.batch,
  );
  const before = await allStoredOf(move);
  for (const step of others) expect(await take(move, step)).toMatchObject(due);
  expect(await allStoredOf(move)).toEqual(before);
}

/** A step that hears from agents may have to be taken again, until they have answered. */
async function takeTwiceAtOnce(move, due) {
  const standings = await Promise.all([take(move, due), take(move, due)]);
  expect(standings[0]).not.toMatchObject(due);
  expect(standings[1]).not.toMatchObject(due);
}

for (const ending of ['completed', 'failed']) {
  withoutWorker(
    `steps that run twice, early or late leave a proposal ${ending} as usual`,
    async (stack) => {
      const move = await aReviewedMove(stack, { ending });
      await expectAllOthersToWriteNothing(move, await move.position());
      await move.approve();

      for (let due = await move.position(); due.phase !== 'ended'; due = await move.position()) {
        await expectAllOthersToWriteNothing(move, due);
        await eventually(() => takeTwiceAtOnce(move, due));
      }
      await expectAllOthersToWriteNothing(move, await move.position());

      expect(await move.ending()).toEqual(ENDINGS[ending]);
    },
  );
}

const workflowOf = ({ proposal }) => temporal.client.workflow.getHandle(`proposal/${proposal.id}`);
const decode = (payload) => defaultPayloadConverter.fromPayload(payload);

/** The activities as Temporal's UI labels them. One that was repeated counts once. */
function summariesOf({ events }) {
  return events
    .filter((event) => event.activityTaskScheduledEventAttributes)
    .map((event) => decode(event.userMetadata.summary))
    .filter((summary, index, all) => summary !== all[index - 1]);
}

function searchableStatesOf({ events }) {
  return events
    .flatMap((event) => event.upsertWorkflowSearchAttributesEventAttributes ?? [])
    .map(({ searchAttributes }) => decode(searchAttributes.indexedFields.TidegatePhase));
}

async function runToItsEnd(stack, ending) {
  const move = await aReviewedMove(stack, { ending });
  const workflow = workflowOf(move);
  await isWaiting(workflow);
  await move.approve();
  expect(await workflow.result()).toBe(ending);
  return { move, workflow, history: await workflow.fetchHistory() };
}

const OPENING = [
  'Read the proposal',
  'Wait for a reviewer, until it expires',
  'Check that it is not stale',
];
const forward = (batch) => [`Start batch ${batch}`, `Hear from batch ${batch}`];
const back = (batch) => [`Restore batch ${batch}`, `Check that batch ${batch} is back`];

scenario("a history tells a move's story, and holds no config text", async (stack) => {
  const { move, workflow, history } = await runToItsEnd(stack, 'completed');

  expect(summariesOf(history)).toEqual([
    ...OPENING,
    ...[1, 2, 3, 4].flatMap(forward),
    'Release the claim, and complete',
  ]);
  expect(searchableStatesOf(history)).toEqual(['waiting_approval', 'running', 'completed']);
  const described = await workflow.describe();
  expect(await described.staticSummary()).toBe(move.proposal.filed.summary);
  expect(described.searchAttributes).toMatchObject({
    TidegateFleet: [move.from.name],
    TidegatePhase: ['completed'],
  });
  expect(payloadsOf(history)).toContain(move.proposal.id);
  expect(payloadsOf(history)).not.toMatch(/receivers|upsert/);
  await recordIfAsked('proposal-completed', history);
});

scenario("a history tells a compensation's story, without the agent's error", async (stack) => {
  const { move, history } = await runToItsEnd(stack, 'failed');

  expect(summariesOf(history)).toEqual([
    ...OPENING,
    ...[1, 2, 3].flatMap(forward),
    ...[3, 2, 1].flatMap(back),
    'Release the claim, and sum up',
  ]);
  expect(searchableStatesOf(history)).toEqual([
    'waiting_approval',
    'running',
    'compensating',
    'failed',
  ]);
  expect((await move.proposal.get()).targets[2].error).toBe(AGENT_ERROR);
  expect(payloadsOf(history)).not.toContain(AGENT_ERROR);
  expect(payloadsOf(history)).not.toMatch(/receivers|upsert/);
  await recordIfAsked('proposal-compensated', history);
});

scenario(
  'a workflow whose database is put back to an earlier phase ends, for upkeep to revive',
  async (stack) => {
    const from = await aFleet(stack, { agents: [aScript({ new: 'hang' })], running: 'old' });
    const to = await aFleet(stack, { running: 'new' });
    const request = { fleet: from, to, agents: from.agents, configPolicy: 'deploy' };
    const proposal = await propose(stack.api, 'move', request);
    await proposal.reaches({ counts: { applying: 1 } });

    await stack.sql(`UPDATE proposals SET phase = 'recheck', batch = 0 WHERE id = $1`, [
      proposal.id,
    ]);
    await workflowOf({ proposal }).signal('progress');

    expect(await workflowOf({ proposal }).result()).toBe('running');
  },
);

/** Replaces the workflow with one that continues as new after `longestHistory` events. */
async function restartWith(stack, move, longestHistory) {
  const { proposal, from } = move;
  await isWaiting(workflowOf(move));
  return temporal.client.workflow.start('proposalWorkflow', {
    workflowId: `proposal/${proposal.id}`,
    workflowIdConflictPolicy: 'TERMINATE_EXISTING',
    taskQueue: stack.taskQueue,
    args: [{ proposalId: proposal.id, fleet: from.name, searchable: true, longestHistory }],
    searchAttributes: { TidegateFleet: [from.name] },
  });
}

for (const [ending, longestHistory] of [
  ['completed', 40],
  // After every step, and so at every step of compensation too.
  ['failed', 1],
]) {
  scenario(
    `a long workflow continues as new, and leaves its proposal ${ending} as usual`,
    async (stack) => {
      const move = await aReviewedMove(stack, { ending });
      const workflow = await restartWith(stack, move, longestHistory);

      await move.approve();

      expect(await workflow.result()).toBe(ending);
      expect(await move.ending()).toEqual(ENDINGS[ending]);
      const { workflowId, firstExecutionRunId } = workflow;
      const firstRun = temporal.client.workflow.getHandle(workflowId, firstExecutionRunId);
      expect((await firstRun.describe()).status.name).toBe('CONTINUED_AS_NEW');
      expect((await workflow.describe()).searchAttributes).toMatchObject({
        TidegateFleet: [move.from.name],
        TidegatePhase: [ending],
      });
      if (ending === 'completed')
        await recordIfAsked('proposal-continued', await firstRun.fetchHistory());
    },
  );
}
