import { takeStep, type LivePhase } from '../commands/proposals/phases.js';
import { standingOf } from '../commands/proposals/step.js';
import type { ProposalStanding, ProposalStep } from '../domain/proposal/standing.js';
import type { Logger } from '../server/logger.js';
import type { Database } from '../store/database.js';
import { getProposal } from '../store/proposals.js';
import { attend } from './attend.js';
import { runLoggedStep } from './logged-step.js';

type StepActivity = (step: ProposalStep) => Promise<ProposalStanding>;

export interface ProposalActivities {
  readProposal: (proposalId: string) => Promise<ProposalStanding>;
  awaitReview: StepActivity;
  recheck: StepActivity;
  startBatch: StepActivity;
  confirmBatch: StepActivity;
  complete: StepActivity;
  restoreBatch: StepActivity;
  verifyBatch: StepActivity;
  conclude: StepActivity;
}

export function proposalActivities(database: Database, log: Logger): ProposalActivities {
  const asActivity =
    (phase: LivePhase): StepActivity =>
    (step) =>
      attend(runLoggedStep(database, log, (tx) => takeStep(tx, phase, step)));

  return {
    readProposal: async (id) => standingOf(await attend(getProposal(database.manager, id))),
    awaitReview: asActivity('review'),
    recheck: asActivity('recheck'),
    startBatch: asActivity('start_batch'),
    confirmBatch: asActivity('confirm_batch'),
    complete: asActivity('complete'),
    restoreBatch: asActivity('restore_batch'),
    verifyBatch: asActivity('verify_batch'),
    conclude: asActivity('conclude'),
  };
}
