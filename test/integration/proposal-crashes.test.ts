import { Client, Connection } from '@temporalio/client';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { aReviewedMove, ENDINGS, isWaiting } from '../support/reviewed-move.js';
import { hasBeenOffered } from '../support/rollouts.js';
import { startPrivateServices } from '../support/services.js';
import { startStack } from '../support/stack.js';
import { aStepBarrier } from '../support/step-barrier.js';
import { eventually } from '../support/until.js';

/** Steps whose transaction is open at the crash. */
const IN_FLIGHT = [
  { phase: 'review', batch: 0, ending: 'expired' },
  { phase: 'recheck', batch: 0, ending: 'completed' },
  { phase: 'start_batch', batch: 2, ending: 'completed' },
  { phase: 'confirm_batch', batch: 2, ending: 'completed' },
  { phase: 'complete', batch: 4, ending: 'completed' },
  { phase: 'confirm_batch', batch: 3, ending: 'failed' },
  { phase: 'restore_batch', batch: 2, ending: 'failed' },
  { phase: 'verify_batch', batch: 2, ending: 'failed' },
  { phase: 'conclude', batch: 1, ending: 'failed' },
];

/** Steps that wait for a reviewer or an agent, whose answer comes during the outage. */
const WAITING = [
  { phase: 'review', batch: 0, ending: 'completed' },
  { phase: 'confirm_batch', batch: 2, ending: 'completed', hangsOn: 'new' },
  { phase: 'verify_batch', batch: 2, ending: 'failed', hangsOn: 'old' },
];

let services;
let stack;
let temporal;

beforeAll(async () => {
  services = await startPrivateServices();
  const settings = {
    // Each held step keeps one of the worker's connections.
    database: { poolSize: IN_FLIGHT.length + 6 },
    // Upkeep would make up for a workflow that a crash had lost.
    upkeepInterval: '3650d',
  };
  stack = await startStack({ services, settings, processes: ['api,gateway', 'worker'] });
  const connection = await Connection.connect({ address: services.temporalAddress });
  temporal = new Client({ connection });
});

afterAll(async () => {
  await temporal?.connection.close();
  await stack?.stop();
  await services?.stop();
});

const workflowOf = ({ proposal }) => temporal.workflow.getHandle(`proposal/${proposal.id}`);
const positionOf = ({ phase, batch }) => ({ phase, batch });

async function aMoveTo(stop) {
  const move = await aReviewedMove(stack, stop);
  await isWaiting(workflowOf(move));
  return { ...move, stop };
}

async function expire(move) {
  await stack.sql('UPDATE proposals SET expires_at = now() WHERE id = $1', [move.proposal.id]);
  // In place of its timer.
  await workflowOf(move).signal('progress');
}

async function runIntoBarrier(move, barrier) {
  await (move.stop.ending === 'expired' ? expire(move) : move.approve());
  await barrier.isReachedBy(move.proposal);
}

async function runUntilWaiting(move) {
  const { hangsOn } = move.stop;
  if (!hangsOn) return;
  await move.approve();
  const offers = hangsOn === 'new' ? ['old', 'new'] : ['old', 'new', 'old'];
  await hasBeenOffered(move.from.agents[1], offers);
  await isWaiting(workflowOf(move));
}

/** One proposal at each step, all at once, so that one crash tries them all. */
async function proposalsAtEveryStep() {
  // All fleets come first, since making one waits for every step that is in flight.
  const inFlight = await Promise.all(IN_FLIGHT.map(aMoveTo));
  const waiting = await Promise.all(WAITING.map(aMoveTo));
  const moves = [...inFlight, ...waiting];
  const barrier = await aStepBarrier(stack);
  onTestFinished(barrier.lift);
  for (const { proposal, stop } of inFlight) await barrier.hold(proposal, stop);

  await Promise.all([
    ...inFlight.map((move) => runIntoBarrier(move, barrier)),
    ...waiting.map(runUntilWaiting),
  ]);
  await expectStillAtTheirStops(moves);
  return { moves, inFlight, waiting, barrier };
}

async function expectStillAtTheirStops(moves) {
  for (const move of moves) expect(await move.position()).toEqual(positionOf(move.stop));
}

async function answer(waiting) {
  for (const move of waiting) await (move.stop.hangsOn ? move.finishHanging() : move.approve());
}

async function untilCommitted(inFlight) {
  for (const move of inFlight) {
    await eventually(async () => expect(await move.position()).not.toEqual(positionOf(move.stop)));
  }
}

async function expectUsualEndings(moves) {
  for (const move of moves) {
    const { phase, batch, ending } = move.stop;
    const where = `stopped at ${phase} of batch ${batch}`;
    expect(await move.ending(), where).toEqual(ENDINGS[ending]);
    expect(await workflowOf(move).result(), where).toBe(ending);
  }
  expect(await stack.api.get('/audit/verify')).toMatchObject({ ok: true });
}

describe('kill -9', () => {
  test('of the worker at any step changes no outcome', async () => {
    const { moves, inFlight, waiting, barrier } = await proposalsAtEveryStep();

    await stack.server('worker').kill();
    await barrier.lift();
    await answer(waiting);
    await expectStillAtTheirStops(inFlight);
    await stack.server('worker').start();

    await expectUsualEndings(moves);
  });

  test('of Temporal at any step changes no outcome', async () => {
    const { moves, inFlight, waiting, barrier } = await proposalsAtEveryStep();

    await services.kill('temporal');
    await barrier.lift();
    await answer(waiting);
    await untilCommitted(inFlight);
    await services.restart('temporal');

    await expectUsualEndings(moves);
  });

  test('of both, after any step has committed unknown to Temporal, changes no outcome', async () => {
    const { moves, inFlight, waiting, barrier } = await proposalsAtEveryStep();

    await services.kill('temporal');
    await barrier.lift();
    await untilCommitted(inFlight);
    await stack.server('worker').kill();
    await answer(waiting);
    await services.restart('temporal');
    await stack.server('worker').start();

    await expectUsualEndings(moves);
  });
});

test('without Temporal a proposal can be made and approved, and runs once Temporal is back', async () => {
  await services.kill('temporal');
  const move = await aReviewedMove(stack, { ending: 'completed' });

  expect(await move.approve()).toMatchObject({ state: 'running', counts: { not_started: 4 } });
  await move.from.shows(move.from.agents[0], { claimedBy: move.proposal.id });
  await services.restart('temporal');

  expect(await move.ending()).toEqual(ENDINGS.completed);
});

test('upkeep revives a workflow that somebody terminated, wherever it was waiting', async () => {
  const moves = await Promise.all(WAITING.map(aMoveTo));
  await Promise.all(moves.map(runUntilWaiting));

  await Promise.all(moves.map((move) => workflowOf(move).terminate()));
  await expectStillAtTheirStops(moves);
  await answer(moves);
  await temporal.schedule.getHandle(`upkeep/${stack.taskQueue}`).trigger('ALLOW_ALL');

  await expectUsualEndings(moves);
});
