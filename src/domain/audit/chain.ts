import { canonicalJson, sha256 } from '../hash.js';

export type Outcome = 'succeeded' | 'refused';

/** What happened, before the chain gives it a place. */
export interface AuditEntry {
  actor: string;
  action: string;
  outcome: Outcome;
  /** What was acted on, as `kind/name`. */
  subject: string;
  fleets: string[];
  agents: string[];
  reason: string | null;
  before: object | null;
  after: object | null;
}

export interface AuditEvent extends AuditEntry {
  seq: number;
  time: Date;
  hash: string;
}

export interface ChainHead {
  seq: number;
  hash: string;
}

export const CHAIN_START: ChainHead = { seq: 0, hash: '' };

export const AUDIT_PRUNED = { action: 'audit.prune', subject: 'audit' };

/** The `after` of that event. */
export interface Pruning {
  events: number;
  /** The last link that was removed. */
  through: ChainHead;
}

export function append(head: ChainHead, entry: AuditEntry, time: Date): AuditEvent {
  const event = { ...entry, seq: head.seq + 1, time };
  return { ...event, hash: hashOf(event, head.hash) };
}

/** What is wrong with `event` as the successor of `head`, if anything. */
export function linkFault(head: ChainHead, event: AuditEvent): string | undefined {
  if (event.seq !== head.seq + 1) return `Event ${head.seq + 1} is missing.`;
  if (event.hash !== hashOf(event, head.hash)) return `Event ${event.seq} has been edited.`;
  return undefined;
}

// Stored chains depend on this list and its order.
function hashOf(event: Omit<AuditEvent, 'hash'>, previousHash: string): string {
  return sha256(
    canonicalJson([
      previousHash,
      event.seq,
      event.time.toISOString(),
      event.actor,
      event.action,
      event.outcome,
      event.subject,
      event.fleets,
      event.agents,
      event.reason,
      event.before,
      event.after,
    ]),
  );
}
