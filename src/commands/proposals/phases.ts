import type { Proposal } from '../../domain/proposal/model.js';
import type { ProposalPhase, ProposalStanding } from '../../domain/proposal/standing.js';
import type { ProposalStep } from '../../domain/proposal/standing.js';
import type { Tx } from '../transaction.js';
import { executorOf } from './executors.js';
import { lapseOf } from './lapses.js';
import { runStep, type StepContext } from './step.js';
import { advance, announce, end } from './transitions.js';

export type LivePhase = Exclude<ProposalPhase, 'ended'>;

export function takeStep(tx: Tx, phase: LivePhase, step: ProposalStep): Promise<ProposalStanding> {
  return runStep(tx, step, phase, (context) => {
    if (phase === 'review') return awaitReview(context);
    if (phase === 'recheck') return recheck(context);
    return executorOf(context.proposal).phases[phase](context);
  });
}

/** A verdict arrives as a signal. This ends the wait once there is no point in it any more. */
async function awaitReview({ tx, proposal, recheckIn }: StepContext<Proposal>): Promise<void> {
  const lapse = await lapseOf(tx, proposal);
  if (lapse) end(tx, proposal, lapse.state, lapse.reason);
  else recheckIn(proposal.expiresAt.getTime() - tx.now.getTime());
}

/** A worker may come to it long after it made its claim. */
async function recheck({ tx, proposal }: StepContext<Proposal>): Promise<void> {
  const executor = executorOf(proposal);
  await executor.lock(tx, proposal);
  const lapse = await lapseOf(tx, proposal);
  if (lapse) {
    await executor.release(tx, proposal);
    return end(tx, proposal, lapse.state, lapse.reason);
  }
  proposal.reason = `It has claimed ${executor.claimed(proposal)}.`;
  announce(tx, 'started', proposal);
  advance(proposal);
}
