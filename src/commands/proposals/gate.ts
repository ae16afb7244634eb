import type { Proposal } from '../../domain/proposal/model.js';
import type { Tx } from '../transaction.js';
import { fileProposal, type Draft } from './filing.js';
import { assertFresh } from './lapses.js';

/** Ends a command early. Its transaction still commits, with the proposal in place of the change. */
export class AwaitsReview extends Error {
  constructor(readonly proposal: Proposal) {
    super(`Proposal ${proposal.id} waits for approval.`);
  }
}

export type Motion = Omit<Draft, 'targets'>;

/**
 * The one gate for governed changes. A command calls it once it has checked the change and holds
 * its locks, and before it writes. Approval runs the same command again, and then it lets that by.
 */
export async function passReview(
  tx: Tx,
  isGoverned: boolean,
  motion: () => Motion | Promise<Motion>,
): Promise<void> {
  if (tx.proposal) return assertFresh(tx, tx.proposal);
  if (!isGoverned || tx.isDryRun || tx.isFromGit) return;
  throw new AwaitsReview(await fileProposal(tx, { ...(await motion()), targets: [] }, 'review'));
}
