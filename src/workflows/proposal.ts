import type { ProposalActivities } from '../activities/proposal.js';
import { PROPOSAL_SIGNALS } from '../domain/proposal/standing.js';
import type { ProposalInput, ProposalStanding } from '../domain/proposal/standing.js';
import { follow, steps } from './follow.js';

/** Room for the twenty batches that a proposal has by default. */
const LONGEST_HISTORY = 900;

export async function proposalWorkflow(input: ProposalInput): Promise<string> {
  const { proposalId } = input;
  const step = stepsOf(proposalId);
  const proposal = await follow({
    input,
    longestHistory: LONGEST_HISTORY,
    signals: PROPOSAL_SIGNALS,
    read: () => steps<ProposalActivities>('Read the proposal').readProposal(proposalId),
    describe: ({ state, batch, batches }) =>
      batch === 0 ? state : `Batch ${batch} of ${batches}: ${state}`,
  });

  // Approval claims a membership change's agents or a plan's cluster. It carries out all else at once.
  await proposal.during('review', step('awaitReview', 'Wait for a reviewer, until it expires'));
  await proposal.during('recheck', step('recheck', 'Check that it is not stale'));

  // Once for each batch, until one fails or somebody cancels.
  while (proposal.isIn('start_batch', 'confirm_batch', 'complete')) {
    await proposal.during('start_batch', step('startBatch', 'Start batch #'));
    await proposal.during('confirm_batch', step('confirmBatch', 'Hear from batch #'));
    await proposal.during('complete', step('complete', 'Release the claim, and complete'));
  }

  // The last batch first. That is the failed one, which was changed before its answer came.
  while (proposal.isIn('restore_batch', 'verify_batch', 'conclude')) {
    await proposal.during('restore_batch', step('restoreBatch', 'Restore batch #'));
    await proposal.during('verify_batch', step('verifyBatch', 'Check that batch # is back'));
    await proposal.during('conclude', step('conclude', 'Release the claim, and sum up'));
  }
  // If a restored backup has put it back to an earlier phase, upkeep starts this again.
  return proposal.standing().state;
}

type StepName = Exclude<keyof ProposalActivities, 'readProposal'>;

/** In a summary, `#` stands for the batch's number. */
function stepsOf(
  proposalId: string,
): (name: StepName, summary: string) => (standing: ProposalStanding) => Promise<ProposalStanding> {
  return (name, summary) =>
    ({ batch }) =>
      steps<ProposalActivities>(summary.replace('#', String(batch)))[name]({ proposalId, batch });
}
