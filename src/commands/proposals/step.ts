import type { Proposal } from '../../domain/proposal/model.js';
import type { ProposalPhase, ProposalStanding } from '../../domain/proposal/standing.js';
import type { ProposalStep } from '../../domain/proposal/standing.js';
import { readVantage } from '../../store/evidence.js';
import { lockProposal, saveProposal } from '../../store/proposals.js';
import { Pace } from '../pace.js';
import type { Tx } from '../transaction.js';

/** The phases that wait for a signal, and how long they do in case that is lost. */
const SLOW_TIMER_MS: Partial<Record<ProposalPhase, number>> = {
  review: 24 * 3_600_000,
  confirm_batch: 10_000,
  verify_batch: 10_000,
};

export interface StepContext<Kind extends Proposal> {
  tx: Tx;
  proposal: Kind;
  /** Asks for the next step within this time, even without a signal. */
  recheckIn: (millis: number) => void;
}

/** Runs one step of the workflow. Any step may run twice, or late, and then does no harm. */
export async function runStep(
  tx: Tx,
  { proposalId, batch }: ProposalStep,
  phase: ProposalPhase,
  work: (context: StepContext<Proposal>) => Promise<void>,
): Promise<ProposalStanding> {
  const proposal = await lockProposal(tx.db, proposalId);
  if (proposal.phase !== phase || proposal.batch !== batch) return standingOf(proposal);

  const pace = new Pace(Infinity, await readVantage(tx.db), tx.now);
  const before = JSON.stringify(proposal);
  await work({ tx: tx.within(proposal), proposal, recheckIn: pace.recheckIn });
  if (JSON.stringify(proposal) !== before) await saveProposal(tx.db, proposal);
  return standingOf(proposal, Math.min(pace.waitMs, SLOW_TIMER_MS[proposal.phase] ?? 0));
}

export function standingOf(proposal: Proposal, waitMs = 0): ProposalStanding {
  const { phase, state, batch, batches } = proposal;
  return { phase, state, batch, batches, waitMs };
}
