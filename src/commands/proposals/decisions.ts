import { conflict, DomainError } from '../../domain/errors.js';
import { selfApproval } from '../../domain/proposal/approval.js';
import { isMembershipChange, isPlan } from '../../domain/proposal/change.js';
import type { Proposal } from '../../domain/proposal/model.js';
import type { Inspector } from '../../offload/inspector.js';
import { getUser } from '../../store/access.js';
import { findFleets } from '../../store/fleets.js';
import { lockProposal } from '../../store/proposals.js';
import type { Tx } from '../transaction.js';
import { applyChange } from './apply.js';
import { executorOf } from './executors.js';
import { WAITS_FOR_WORKER } from './filing.js';
import { assertFresh, lapsed } from './lapses.js';
import { beginCompensation, decide, end, proposalScope } from './transitions.js';

// What people decide about a proposal. Each takes effect on commit, with Temporal up or down.

export async function approveProposal(
  tx: Tx,
  { id, digest }: { id: string; digest: string },
  inspector: Inspector,
): Promise<Proposal> {
  const proposal = await lockToReview(tx, id, 'approve');
  if (digest !== proposal.digest) {
    throw conflict(
      'stale_proposal',
      `That is not the digest of proposal ${id}, so you have reviewed something else.`,
      'Read the proposal, and approve the digest that it shows.',
    );
  }
  await assertFresh(tx, proposal);
  recordReview(tx, proposal, 'approved');

  try {
    await carryOut(tx, proposal, inspector);
  } catch (error) {
    // What made it stale while it waited for its locks may be what the command ran into first.
    if (error instanceof DomainError) await assertFresh(tx, proposal);
    throw error;
  }
  await decide(tx, proposal, 'approve');
  return proposal;
}

async function carryOut(tx: Tx, proposal: Proposal, inspector: Inspector): Promise<void> {
  const { change, sealed, motive } = proposal;
  if (isMembershipChange(change) || isPlan(change)) return beginExecution(tx, proposal);

  const actor = await getUser(tx.db, proposal.requester);
  const asRequester = tx.within(proposal, { actor, reason: motive ?? undefined });
  proposal.result = await applyChange(asRequester, change, sealed, inspector);
  end(tx, proposal, 'completed', tx.signed('Approved'));
}

async function beginExecution(tx: Tx, proposal: Proposal): Promise<void> {
  await executorOf(proposal).claim(tx, proposal);
  proposal.state = 'running';
  proposal.phase = 'recheck';
  proposal.reason = WAITS_FOR_WORKER;
}

export async function rejectProposal(tx: Tx, id: string): Promise<Proposal> {
  const proposal = await lockToReview(tx, id, 'reject');
  recordReview(tx, proposal, 'rejected');
  end(tx, proposal, 'rejected', tx.signed('Rejected'));
  await decide(tx, proposal, 'reject');
  return proposal;
}

/** One that has begun to change its targets restores them first. */
export async function cancelProposal(tx: Tx, id: string): Promise<Proposal> {
  const proposal = await lockProposal(tx.db, id);
  tx.scope = proposalScope(proposal);
  if (tx.actor.name !== proposal.requester) await authorize(tx, proposal);
  const { state, phase } = proposal;
  if (state !== 'waiting_approval' && state !== 'running') throw wrongState(proposal);

  tx.audit('proposal.cancel', tx.scope, { before: { state } });
  proposal.cancelledBy = tx.actor.name;
  if (phase === 'recheck') await release(tx, proposal);
  if (phase === 'review' || phase === 'recheck')
    end(tx, proposal, 'cancelled', tx.signed('Cancelled'));
  else beginCompensation(tx, proposal, tx.signed('Cancelled'));
  await decide(tx, proposal, 'cancel');
  return proposal;
}

async function release(tx: Tx, proposal: Proposal): Promise<void> {
  const executor = executorOf(proposal);
  await executor.lock(tx, proposal);
  await executor.release(tx, proposal);
}

async function lockToReview(tx: Tx, id: string, verb: 'approve' | 'reject'): Promise<Proposal> {
  const proposal = await lockProposal(tx.db, id);
  const { requester, state, reason } = proposal;
  tx.scope = proposalScope(proposal);
  if (tx.actor.name === requester) {
    throw selfApproval(
      `${requester} made this proposal, and cannot ${verb} it with any token.`,
      'Ask another user who could make the same change, or cancel it.',
    );
  }
  await authorize(tx, proposal);
  if (state === 'stale' || state === 'expired') throw lapsed(id, { state, reason });
  if (state !== 'waiting_approval') throw wrongState(proposal);
  return proposal;
}

/** It takes the authority to make the same change. Only an admin has that over a deleted fleet. */
async function authorize(tx: Tx, proposal: Proposal): Promise<void> {
  const { authority, fleets: names } = proposal.needs;
  const fleets = await findFleets(tx.db, names);
  const isWhole = names.length > 0 && fleets.length === names.length;
  for (const fleet of isWhole ? fleets : [null]) {
    tx.authorize(authority, fleet, proposalScope(proposal));
  }
}

function recordReview(tx: Tx, proposal: Proposal, verdict: 'approved' | 'rejected'): void {
  const { actor, reason = null, now } = tx;
  proposal.review = { reviewer: actor.name, verdict, reason, time: now.toISOString() };
  tx.audit(`proposal.${verdict === 'approved' ? 'approve' : 'reject'}`, proposalScope(proposal), {
    after: { digest: proposal.digest },
  });
}

function wrongState({ id, state, endedAt }: Proposal): DomainError {
  const remedy = endedAt === null ? 'Follow it until it ends.' : 'Make a new proposal instead.';
  return conflict('wrong_state', `Proposal ${id} is already ${state}.`, remedy);
}
