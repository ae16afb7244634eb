import type { Rollout } from '../domain/rollout/model.js';
import { lockAgents } from './agents.js';
import type { Db } from './database.js';
import type { TargetRow } from './entities/rollouts.js';
import { columns, query } from './sql.js';

// An agent is held when the rollout that had admitted it was replaced. The new rollout lists it as
// skipped, with its first fallback, until a wave chooses it.

const KEPT = [
  'holds',
  'pinBefore',
  'fallbackVersion',
  'fallbackHash',
  'baselineHealthy',
  'installer',
] as const;

type Hold = Pick<TargetRow, (typeof KEPT)[number]>;

/** By agent. */
export async function readHeld(db: Db, rolloutId: string): Promise<Map<string, Hold>> {
  const held = await query<Hold & { id: string }>(
    db,
    `SELECT t.agent_id AS id, ${columns('t', KEPT)} FROM rollout_targets t
     WHERE t.rollout_id = $1 AND t.holds IS NOT NULL`,
    [rolloutId],
  );
  return new Map(held.map(({ id, ...hold }) => [id, hold]));
}

/** Lists in `next` the members that `earlier` had admitted, or was itself holding. Returns them. */
export async function carryOver(db: Db, earlier: Rollout, next: Rollout): Promise<string[]> {
  const carried = await query<{ id: string }>(
    db,
    `INSERT INTO rollout_targets (rollout_id, agent_id, wave, state, error, accepted, installer,
       holds, pin_before, fallback_version, fallback_hash, baseline_healthy, soak_ms, since)
     SELECT $2, t.agent_id, 1, 'skipped', $4, false, t.installer,
       CASE WHEN t.attempt IS NULL THEN t.holds ELSE r.version END,
       coalesce(t.pin_before,
         jsonb_build_object('pin', a.pin, 'pinVersion', a.pin_version, 'pinUntil', a.pin_until)),
       t.fallback_version, t.fallback_hash, t.baseline_healthy, 0, $3
     FROM rollout_targets t JOIN rollouts r ON r.id = t.rollout_id
       JOIN agents a ON a.id = t.agent_id AND a.fleet = r.fleet AND a.type = r.agent_type
     WHERE t.rollout_id = $1 AND t.left_with IS NULL
       AND (t.attempt IS NOT NULL OR t.holds IS NOT NULL)
     RETURNING agent_id AS id`,
    [earlier.id, next.id, next.createdAt, `It keeps what rollout ${earlier.id} left it on.`],
  );
  return carried.map(({ id }) => id);
}

/** Without a pin, an agent would fall back to the default now that no rollout has admitted it. */
export async function pinHeld(db: Db, rolloutId: string, ids: string[]): Promise<void> {
  await lockAgents(db, ids);
  await query(
    db,
    `UPDATE agents a SET pin = 'version', pin_version = t.holds, pin_until = NULL
     FROM rollout_targets t WHERE t.rollout_id = $1 AND t.agent_id = a.id AND t.holds IS NOT NULL`,
    [rolloutId],
  );
}

/** For a rollback: what they hold was never promoted, so they go back with the admitted. */
export async function takeOnHeld(db: Db, { id, attempt }: Rollout): Promise<void> {
  await query(
    db,
    `UPDATE rollout_targets SET state = 'unverified', error = NULL, attempt = $2
     WHERE rollout_id = $1 AND holds IS NOT NULL AND attempt IS NULL`,
    [id, attempt],
  );
}

/** Gives back the pins from before the hold, so that a rollback finds them as the first would have. */
export async function unpinHeld(db: Db, rolloutId: string, only?: string[]): Promise<void> {
  await query(
    db,
    `UPDATE agents a SET pin = t.pin_before ->> 'pin', pin_version = t.pin_before ->> 'pinVersion',
       pin_until = t.pin_before ->> 'pinUntil'
     FROM rollout_targets t
     WHERE t.rollout_id = $1 AND t.agent_id = a.id AND t.left_with IS NULL
       AND a.pin_version = t.holds AND a.pin_until IS NULL
       AND coalesce(a.id = ANY($2::uuid[]), true)`,
    [rolloutId, only],
  );
}
