import { conclude, restoreBatch, verifyBatch } from '../commands/proposals/compensation.js';
import { awaitReview, complete, confirmBatch } from '../commands/proposals/execution.js';
import { recheck, startBatch } from '../commands/proposals/execution.js';
import { standingOf } from '../commands/proposals/step.js';
import type { Tx } from '../commands/transaction.js';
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
    (command: (tx: Tx, step: ProposalStep) => Promise<ProposalStanding>): StepActivity =>
    (step) =>
      attend(runLoggedStep(database, log, (tx) => command(tx, step)));

  return {
    readProposal: async (id) => standingOf(await attend(getProposal(database.manager, id))),
    awaitReview: asActivity(awaitReview),
    recheck: asActivity(recheck),
    startBatch: asActivity(startBatch),
    confirmBatch: asActivity(confirmBatch),
    complete: asActivity(complete),
    restoreBatch: asActivity(restoreBatch),
    verifyBatch: asActivity(verifyBatch),
    conclude: asActivity(conclude),
  };
}
