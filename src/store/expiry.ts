import type { ChainHead } from '../domain/audit/chain.js';
import type { Db } from './database.js';
import { query } from './sql.js';

// Each function removes one batch of what is older than `before`, and spares what is still in use.

const ROWS_PER_BATCH = 5000;

/** `rows` is a table with the alias `x`. Returns how many went. */
export async function removeBatch(
  db: Db,
  rows: string,
  condition: string,
  parameters: unknown[] = [],
): Promise<number> {
  const removed = await query(
    db,
    `DELETE FROM ${rows} WHERE ctid = ANY(ARRAY(
       SELECT ctid FROM ${rows} WHERE ${condition} LIMIT ${ROWS_PER_BATCH} FOR UPDATE SKIP LOCKED))
     RETURNING 1`,
    parameters,
  );
  return removed.length;
}

export function removeChanges(db: Db, before: Date): Promise<number> {
  return removeBatch(db, 'changes x', 'x.time < $1', [before]);
}

export function removeIdempotencyKeys(db: Db, before: Date): Promise<number> {
  return removeBatch(db, 'idempotency_keys x', 'x.created_at < $1', [before]);
}

/** Their deliveries go with them. */
export function removeNotices(db: Db, before: Date): Promise<number> {
  const condition = `x.routed AND x.time < $1 AND NOT EXISTS (
    SELECT FROM deliveries d WHERE d.notice_key = x.key AND d.state = 'pending')`;
  return removeBatch(db, 'notices x', condition, [before]);
}

const IS_DEAD_TOKEN = 'least(x.revoked_at, x.expires_at) < $1';

export function removeApiTokens(db: Db, before: Date): Promise<number> {
  return removeBatch(db, 'api_tokens x', IS_DEAD_TOKEN, [before]);
}

/** An agent's token says how long the agent is kept, and who may take it over. */
export function removeEnrollmentTokens(db: Db, before: Date): Promise<number> {
  const condition = `${IS_DEAD_TOKEN} AND NOT EXISTS (SELECT FROM agents a WHERE a.token_id = x.id)`;
  return removeBatch(db, 'enrollment_tokens x', condition, [before]);
}

export interface Removed {
  id: string;
  fleets: string[];
}

/**
 * One at a time, since each has a row for every agent. Three kinds stay: one that set a present
 * default, one whose way back still stands, and one that a proposal's compensation may return to.
 */
export async function removeRollout(db: Db, before: Date): Promise<Removed | undefined> {
  const [removed] = await query<Removed>(
    db,
    `DELETE FROM rollouts WHERE id = (
       SELECT r.id FROM rollouts r WHERE r.ended_at < $1
         AND NOT EXISTS (SELECT FROM fleet_defaults d WHERE d.fleet = r.fleet AND d.attempt = r.attempt)
         AND NOT EXISTS (SELECT FROM package_orders o WHERE o.rollout_id = r.id)
         AND NOT EXISTS (SELECT FROM rollout_targets t JOIN proposals p ON p.id = t.left_with
                         WHERE t.rollout_id = r.id AND p.ended_at IS NULL)
       ORDER BY r.id LIMIT 1 FOR UPDATE SKIP LOCKED)
     RETURNING id, ARRAY[fleet] AS fleets`,
    [before],
  );
  return removed;
}

export async function removeProposal(db: Db, before: Date): Promise<Removed | undefined> {
  await allowRemovalOfEvidence(db);
  const [removed] = await query<Removed>(
    db,
    `DELETE FROM proposals WHERE id = (
       SELECT id FROM proposals WHERE ended_at < $1 ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED)
     RETURNING id, fleets`,
    [before],
  );
  return removed;
}

/**
 * Only ever from the chain's start, and never into the trail of a live rollout or of a stored
 * proposal. Returns the links that went, oldest first.
 */
export async function removeAuditEvents(db: Db, before: Date): Promise<ChainHead[]> {
  await allowRemovalOfEvidence(db);
  return query(
    db,
    `WITH oldest AS (
       SELECT seq, max(time) OVER (ORDER BY seq) AS reached
       FROM (SELECT seq, time FROM audit_events ORDER BY seq LIMIT ${ROWS_PER_BATCH}) AS batch),
     removed AS (
       DELETE FROM audit_events WHERE seq <= (
         SELECT max(seq) FROM oldest WHERE reached < least($1,
           (SELECT min(created_at) FROM proposals),
           (SELECT min(created_at) FROM rollouts WHERE ended_at IS NULL)))
       RETURNING seq, hash)
     SELECT seq, hash FROM removed ORDER BY seq`,
    [before],
  );
}

/** Gets past the triggers, until the transaction ends. */
async function allowRemovalOfEvidence(db: Db): Promise<void> {
  await query(db, `SET LOCAL tidegate.retention = 'on'`);
}

export async function recordRetentionRun(db: Db): Promise<void> {
  await query(db, 'UPDATE retention_state SET last_success_at = now()');
}
