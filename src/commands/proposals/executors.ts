// The changes that run in batches. Review, the workflow and the order of compensation are the same
// for all of them; what a batch is, and who confirms it, is not.
import { isMembershipChange, isPlan } from '../../domain/proposal/change.js';
import type { MembershipProposal, PlanProposal, Proposal } from '../../domain/proposal/model.js';
import { counted } from '../../domain/text.js';
import { lockCluster } from '../../store/clusters.js';
import { claimApproved, releaseCluster } from '../operators/claims.js';
import { concludePlan, undoStep, verifyUndo } from '../operators/compensation.js';
import { completePlan, confirmStep, startStep } from '../operators/execution.js';
import type { Tx } from '../transaction.js';
import { claimReviewed, releaseTargets } from './claims.js';
import { conclude, restoreBatch, verifyBatch } from './compensation.js';
import { complete, confirmBatch, startBatch } from './execution.js';
import { lockSides } from './scene.js';
import type { StepContext } from './step.js';

export type BatchPhase =
  'start_batch' | 'confirm_batch' | 'complete' | 'restore_batch' | 'verify_batch' | 'conclude';

interface Executor<Kind extends Proposal> {
  /** On approval. It checks staleness once more, under its locks. */
  claim: (tx: Tx, proposal: Kind) => Promise<void>;
  claimed: (proposal: Kind) => string;
  lock: (tx: Tx, proposal: Kind) => Promise<unknown>;
  /** Under `lock`. */
  release: (tx: Tx, proposal: Kind) => Promise<void>;
  phases: Record<BatchPhase, (context: StepContext<Kind>) => Promise<void>>;
}

const MEMBERSHIP: Executor<MembershipProposal> = {
  claim: claimReviewed,
  claimed: ({ preview }) => counted(preview.agents, 'agent'),
  lock: (tx, { change }) => lockSides(tx, change),
  release: releaseTargets,
  phases: {
    start_batch: startBatch,
    confirm_batch: confirmBatch,
    complete,
    restore_batch: restoreBatch,
    verify_batch: verifyBatch,
    conclude,
  },
};

const PLAN: Executor<PlanProposal> = {
  claim: claimApproved,
  claimed: ({ change }) => `cluster ${change.cluster}`,
  lock: (tx, { change }) => lockCluster(tx.db, change.cluster),
  release: releaseCluster,
  phases: {
    start_batch: startStep,
    confirm_batch: confirmStep,
    complete: completePlan,
    restore_batch: undoStep,
    verify_batch: verifyUndo,
    conclude: concludePlan,
  },
};

export function executorOf({ id, change }: Proposal): Executor<Proposal> {
  if (isMembershipChange(change)) return MEMBERSHIP as Executor<Proposal>;
  if (isPlan(change)) return PLAN as Executor<Proposal>;
  throw new Error(`Proposal ${id} has no batches: its approval carries it out.`);
}
