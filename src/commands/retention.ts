import { AUDIT_PRUNED, type Pruning } from '../domain/audit/chain.js';
import { after, toMillis } from '../domain/duration.js';
import type { Retained } from '../domain/retention/settings.js';
import { removeApiTokens, removeAuditEvents, removeChanges } from '../store/expiry.js';
import { removeEnrollmentTokens, removeIdempotencyKeys, removeNotices } from '../store/expiry.js';
import { removeProposal, removeRollout, type Removed } from '../store/expiry.js';
import { lockRetention } from '../store/locks.js';
import type { Tx } from './transaction.js';

/** In the order to take them in: a proposal has to go before its audit events can. */
const REMOVERS: Record<Retained, (tx: Tx, before: Date) => Promise<number>> = {
  changeFeed: ({ db }, before) => removeChanges(db, before),
  idempotencyKeys: ({ db }, before) => removeIdempotencyKeys(db, before),
  notifications: ({ db }, before) => removeNotices(db, before),
  tokens: expireTokens,
  rollouts: async (tx, before) => auditExpiry(tx, 'rollout', await removeRollout(tx.db, before)),
  proposals: async (tx, before) => auditExpiry(tx, 'proposal', await removeProposal(tx.db, before)),
  audit: pruneAudit,
};

export const RETAINED = Object.keys(REMOVERS) as Retained[];

/** Removes one batch of what was older than `period` at `asOf`, and returns its size. */
export async function removeExpired(
  tx: Tx,
  kind: Retained,
  period: string,
  asOf: Date,
): Promise<number> {
  await lockRetention(tx.db);
  return REMOVERS[kind](tx, after(asOf, -toMillis(period)));
}

async function expireTokens(tx: Tx, before: Date): Promise<number> {
  const api = await removeApiTokens(tx.db, before);
  const enrollment = await removeEnrollmentTokens(tx.db, before);
  if (api + enrollment > 0) {
    tx.audit('token.prune', { subject: 'tokens' }, { after: { api, enrollment } });
  }
  return api + enrollment;
}

function auditExpiry(tx: Tx, noun: 'rollout' | 'proposal', removed: Removed | undefined): number {
  if (!removed) return 0;
  tx.audit(`${noun}.prune`, { subject: `${noun}/${removed.id}`, fleets: removed.fleets });
  return 1;
}

/** Its own event names the last link that went, and verification begins from there. */
async function pruneAudit(tx: Tx, before: Date): Promise<number> {
  const removed = await removeAuditEvents(tx.db, before);
  const through = removed.at(-1);
  if (!through) return 0;
  const pruning: Pruning = { events: removed.length, through };
  tx.audit(AUDIT_PRUNED.action, { subject: AUDIT_PRUNED.subject }, { after: pruning });
  return removed.length;
}
