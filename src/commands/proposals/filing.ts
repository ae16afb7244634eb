import { after, toMillis } from '../../domain/duration.js';
import { digestOf } from '../../domain/hash.js';
import { proposalNotice } from '../../domain/notification/notices.js';
import { notStarted } from '../../domain/operator/plan/model.js';
import { isMembershipChange, isPlan, type Change } from '../../domain/proposal/change.js';
import { summaryOf } from '../../domain/proposal/describe.js';
import type { Proposal, ProposalTarget, RecordedTarget } from '../../domain/proposal/model.js';
import type { Fact, Reliance } from '../../domain/proposal/reliance.js';
import { ProposalTargets } from '../../store/entities/proposals.js';
import { saveProposal } from '../../store/proposals.js';
import { insertAll } from '../../store/batches.js';
import { newId } from '../secrets.js';
import type { Tx } from '../transaction.js';
import { digestOfFact } from './facts.js';
import { announce, proposalScope, startWorkflow } from './transitions.js';

export interface Draft<Kind extends Change = Change> extends Pick<
  Proposal<Kind>,
  'change' | 'fleets' | 'needs' | 'preview'
> {
  /** Besides that its fleets exist. */
  facts: Fact[];
  targets: RecordedTarget[];
  sealed?: Record<string, unknown>;
}

/** What happens next: a reviewer's verdict, its workflow, or the rest of this transaction. */
export type Course = 'review' | 'workflow' | 'at_once';

export async function fileProposal<Kind extends Change>(
  tx: Tx,
  draft: Draft<Kind>,
  course: Course,
): Promise<Proposal<Kind>> {
  const { change, fleets, needs, preview, targets } = draft;
  const id = newId(tx.now);
  const requester = tx.actor.name;
  const reliances = await reliancesOf(tx, draft);
  const batchSize = isMembershipChange(change) ? change.batchSize : 1;
  const progress = isPlan(change) ? change.steps.map(notStarted) : null;
  const proposal: Proposal<Kind> = {
    id,
    change,
    sealed: draft.sealed ?? null,
    fleets,
    needs,
    reliances,
    preview,
    digest: digestOf({ id, requester, change, reliances, targets }),
    state: course === 'review' ? 'waiting_approval' : 'running',
    phase: course === 'review' ? 'review' : 'recheck',
    reason: course === 'review' ? 'It waits for another user to review it.' : WAITS_FOR_WORKER,
    advice: null,
    batch: 0,
    batches: progress?.length ?? Math.ceil(targets.length / batchSize),
    progress,
    requester,
    motive: tx.reason ?? null,
    review: null,
    cancelledBy: null,
    result: null,
    hasWorkflow: course !== 'at_once',
    createdAt: tx.now,
    expiresAt: after(tx.now, toMillis(tx.proposalExpiry)),
    endedAt: null,
  };
  await saveProposal(tx.db, proposal);
  const rows = targets.map((target, index) => rowOf(id, target, index, batchSize));
  await insertAll(tx.db, ProposalTargets, rows);

  const agents = 'agent' in change ? [change.agent] : targets.map(({ agentId }) => agentId);
  const { digest } = proposal;
  tx.audit(
    'proposal.create',
    { ...proposalScope(proposal), agents },
    { after: { change, digest } },
  );
  if (course === 'review') {
    const summary = summaryOf(change, preview.agents);
    announce(tx, 'waiting_approval', proposal, { summary, agents: preview.agents });
    tx.raise(proposalNotice('waiting_approval', proposal));
  }
  if (proposal.hasWorkflow) startWorkflow(tx, proposal);
  return proposal;
}

export const WAITS_FOR_WORKER = 'Waiting for a worker to start it.';

async function reliancesOf({ db }: Tx, { fleets, facts }: Draft): Promise<Reliance[]> {
  const reliances = [];
  for (const fact of [...fleets.map((fleet): Fact => ({ of: 'fleet', fleet })), ...facts]) {
    reliances.push({ fact, digest: await digestOfFact(db, fact) });
  }
  return reliances;
}

function rowOf(
  proposalId: string,
  target: RecordedTarget,
  index: number,
  batchSize: number,
): ProposalTarget {
  return {
    ...target,
    proposalId,
    position: index + 1,
    batch: Math.floor(index / batchSize) + 1,
    outcome: 'not_started',
    error: null,
    rollbackError: null,
    earlier: null,
    reconfigured: false,
    awaited: false,
    attempt: null,
    since: null,
    settledAt: null,
  };
}
