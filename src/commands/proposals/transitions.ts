import { proposalNotice } from '../../domain/notification/notices.js';
import { summaryOf } from '../../domain/proposal/describe.js';
import type { Proposal, ProposalState } from '../../domain/proposal/model.js';
import { PROPOSAL_WORKFLOW, proposalWorkflowId } from '../../domain/proposal/standing.js';
import type { ProposalInput, ProposalSignal } from '../../domain/proposal/standing.js';
import { saveProposal } from '../../store/proposals.js';
import type { Scope, Tx } from '../transaction.js';

// The changes of state that people and the workflow share. They change `proposal` in place, under
// its lock; `decide` or the workflow's step then saves it.

export function proposalScope({ id, fleets }: Pick<Proposal, 'id' | 'fleets'>): Scope {
  return { subject: `proposal/${id}`, fleets };
}

/** Records something that happened to the proposal, with its present reason. */
export function announce(tx: Tx, event: string, proposal: Proposal, details: object = {}): void {
  const { state, reason, change } = proposal;
  tx.audit(`proposal.${event}`, proposalScope(proposal), {
    after: { operation: change.operation, state, reason, ...details },
  });
}

/** Saves what was decided outside the workflow, and wakes that to read it. */
export async function decide(tx: Tx, proposal: Proposal, signal: ProposalSignal): Promise<void> {
  await saveProposal(tx.db, proposal);
  tx.signal(proposalWorkflowId(proposal.id), signal);
}

export function startWorkflow(tx: Tx, { id, fleets, change, preview }: Proposal): void {
  tx.startWorkflow({
    workflowId: proposalWorkflowId(id),
    name: PROPOSAL_WORKFLOW,
    payload: { proposalId: id, fleet: fleets[0] } satisfies ProposalInput,
    summary: summaryOf(change, preview.agents),
  });
}

/** On to the next batch, or after the last to completion. */
export function advance(proposal: Proposal): void {
  const isLast = proposal.batch === proposal.batches;
  proposal.phase = isLast ? 'complete' : 'start_batch';
  if (!isLast) proposal.batch += 1;
}

/** Back to the batch before, or after the first to the conclusion. */
export function retreat(proposal: Proposal): void {
  const isFirst = proposal.batch <= 1;
  proposal.phase = isFirst ? 'conclude' : 'restore_batch';
  if (!isFirst) proposal.batch -= 1;
}

export function beginCompensation(tx: Tx, proposal: Proposal, reason: string): void {
  proposal.state = 'compensating';
  proposal.phase = 'restore_batch';
  proposal.reason = reason;
  announce(tx, 'compensating', proposal);
}

/** With advice, compensation fell short. That fails even a cancel, so that somebody hears of it. */
export function endCompensated(
  tx: Tx,
  proposal: Proposal,
  reason: string,
  advice: string | null,
): void {
  proposal.advice = advice;
  const isClean = proposal.cancelledBy !== null && advice === null;
  end(tx, proposal, isClean ? 'cancelled' : 'failed', reason);
}

export type Ending = Exclude<ProposalState, 'waiting_approval' | 'running' | 'compensating'>;

/** Its event closes the proposal's evidence, and so has to be the transaction's last about it. */
export function end(tx: Tx, proposal: Proposal, state: Ending, reason: string): void {
  proposal.state = state;
  proposal.phase = 'ended';
  proposal.reason = reason;
  proposal.sealed = null;
  proposal.endedAt = tx.now;
  announce(tx, state, proposal, { advice: proposal.advice ?? undefined });
  // Creating a fleet with rules files a proposal too, which nobody has waited for.
  const isRoutine = !proposal.hasWorkflow && proposal.preview.agents === 0;
  if (state === 'failed' || (state === 'completed' && !isRoutine)) {
    tx.raise(proposalNotice(state, proposal));
  }
}
