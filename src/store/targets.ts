import { UUID_SHAPE } from '../domain/agent/id.js';
import { distinct } from '../domain/collections.js';
import type { Tallies, WaveTally } from '../domain/rollout/judge-wave.js';
import { noTargets, type TargetState } from '../domain/rollout/model.js';
import { causeOf, COLLECTOR_VERSION, NAME } from './agent-sql.js';
import type { Db } from './database.js';
import { Targets, type TargetRow } from './entities/rollouts.js';
import { unpinHeld } from './holds.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { updateAll } from './batches.js';
import { query } from './sql.js';

export async function readTallies(db: Db, rolloutId: string): Promise<Tallies> {
  const rows = await query<{ wave: number; state: TargetState; count: number; accepted: number }>(
    db,
    `SELECT wave, state, count(*) AS count, count(*) FILTER (WHERE accepted) AS accepted
     FROM rollout_targets WHERE rollout_id = $1 GROUP BY wave, state ORDER BY wave`,
    [rolloutId],
  );
  const tallies = new Map<number, WaveTally>();
  for (const { wave, state, count, accepted } of rows) {
    const tally = tallies.get(wave) ?? { counts: noTargets(), accepted: 0 };
    tally.counts[state] = count;
    tally.accepted += accepted;
    tallies.set(wave, tally);
  }
  return tallies;
}

/** By wave: how long the agent that is furthest from the end of its soak still has to go. */
export async function readSoakLeft(db: Db, rolloutId: string): Promise<Map<number, number>> {
  const soakedMs = `CASE WHEN r.sort = 'config' THEN s.soaked_ms
    ELSE (s.upgrade ->> 'soakedMs')::bigint END`;
  const rows = await query<{ wave: number; ms: number }>(
    db,
    `SELECT t.wave, greatest(0, max(
         t.soak_ms - ${soakedMs} - extract(epoch FROM now() - s.seen_at) * 1000))::bigint AS ms
     FROM rollout_targets t JOIN agent_status s ON s.agent_id = t.agent_id
       JOIN rollouts r ON r.id = t.rollout_id
     WHERE t.rollout_id = $1 AND t.state = 'soaking' AND s.connected AND ${soakedMs} IS NOT NULL
     GROUP BY t.wave`,
    [rolloutId],
  );
  return new Map(rows.map(({ wave, ms }) => [wave, ms]));
}

export interface FailureGroup {
  error: string;
  count: number;
  /** The first few. */
  agents: string[];
}

/** One cause reads as one line. They stay listed after the agents have been restored. */
export function readFailures(db: Db, rolloutId: string): Promise<FailureGroup[]> {
  return query(
    db,
    `SELECT min(cause) AS error, count(DISTINCT agent_id) AS count,
            (array_agg(DISTINCT agent_id::text))[1:5] AS agents
     FROM rollout_targets,
          unnest(ARRAY[CASE WHEN attempt IS NOT NULL THEN error END, rollback_error]) AS cause
     WHERE rollout_id = $1 AND coalesce(error, rollback_error) IS NOT NULL AND cause IS NOT NULL
     GROUP BY ${causeOf('cause')} ORDER BY 2 DESC, 1 LIMIT 20`,
    [rolloutId],
  );
}

export async function readCommonestRollbackError(
  db: Db,
  rolloutId: string,
): Promise<string | undefined> {
  const [row] = await query<{ error: string | null }>(
    db,
    `SELECT mode() WITHIN GROUP (ORDER BY rollback_error) AS error
     FROM rollout_targets WHERE rollout_id = $1`,
    [rolloutId],
  );
  return row?.error ?? undefined;
}

export interface TargetListing {
  agent: string;
  name: string | null;
  wave: number;
  state: TargetState;
  error: string | null;
  fallback: string | null;
  collectorVersion: string | null;
}

export function listTargets(
  db: Db,
  { rolloutId, wave, state }: { rolloutId: string; wave?: number; state?: string },
  page: PageRequest,
): Promise<Page<TargetListing>> {
  const listing = {
    select: `t.agent_id AS agent, ${NAME} AS name, t.wave, t.state,
      coalesce(t.rollback_error, t.error) AS error, t.fallback_version AS fallback,
      CASE WHEN a.kind = 'collector' THEN ${COLLECTOR_VERSION} END AS "collectorVersion"`,
    from: 'rollout_targets t LEFT JOIN agents a ON a.id = t.agent_id',
    filter: new Filter()
      .where('t.rollout_id = ?', rolloutId)
      .where('t.wave = ?', wave)
      .where('t.state = ?', state),
    key: { column: 't.agent_id', of: ({ agent }: TargetListing) => agent, shape: UUID_SHAPE },
  };
  return readPage(db, listing, page);
}

const SET_AT_ADMISSION = [
  'state',
  'error',
  'attempt',
  'hash',
  'since',
  'fallbackVersion',
  'fallbackHash',
  'baselineHealthy',
  'installer',
] satisfies (keyof TargetRow)[];

type Admission = Pick<TargetRow, 'rolloutId' | 'agentId' | (typeof SET_AT_ADMISSION)[number]>;

export function saveAdmissions(db: Db, admissions: Admission[]): Promise<void> {
  return updateAll(db, Targets, admissions, {
    where: ['rolloutId', 'agentId'],
    set: SET_AT_ADMISSION,
  });
}

/** Returns the waves that had such failures. */
export async function acceptFailures(db: Db, rolloutId: string): Promise<number[]> {
  const accepted = await query<{ wave: number }>(
    db,
    `UPDATE rollout_targets SET accepted = true
     WHERE rollout_id = $1 AND state = 'failed' AND NOT accepted RETURNING wave`,
    [rolloutId],
  );
  return accepted.map(({ wave }) => wave);
}

/** Returns how many wait for a new admission. Each keeps its first fallback. */
export async function requeueFailures(db: Db, rolloutId: string): Promise<number> {
  const requeued = await query(
    db,
    `UPDATE rollout_targets SET state = 'pending', error = NULL, accepted = false, since = now()
     WHERE rollout_id = $1 AND state = 'failed' RETURNING agent_id`,
    [rolloutId],
  );
  return requeued.length;
}

export async function skipUnadmitted(db: Db, rolloutId: string, why: string): Promise<void> {
  await query(
    db,
    `UPDATE rollout_targets SET state = 'skipped', error = $2
     WHERE rollout_id = $1 AND state = 'pending' AND attempt IS NULL`,
    [rolloutId, why],
  );
}

/** For a rollout that ends without a verdict on some of the agents that it has admitted. */
export async function abandonUndecided(db: Db, rolloutId: string): Promise<void> {
  await query(
    db,
    `UPDATE rollout_targets SET state = 'unverified'
     WHERE rollout_id = $1 AND state IN ('pending', 'applying', 'soaking')`,
    [rolloutId],
  );
}

/** For an agent that was away during the rollback: a later default has lifted its pins. */
const IS_OVERTAKEN = 'd.attempt > $2';

const NEEDS_NO_PIN =
  '(a.pin IS NULL OR a.pin_until IS NOT NULL) AND t.fallback_version = d.version';

/**
 * Points every admitted agent at its fallback, and lifts its holds. One whose fallback is not the
 * default gets a pin, which outlasts the rollout and so still reaches it after a time offline.
 * A proposal's claim follows, or it would hold the agent on the version that is being rolled back.
 */
export async function returnToFallbacks(
  db: Db,
  rolloutId: string,
  attempt: number,
  only?: string[],
): Promise<string[]> {
  // In the order in which gateways lock them, or a deadlock could hold up the rollback.
  await query(
    db,
    `SELECT FROM agents WHERE id IN
       (SELECT agent_id FROM rollout_targets WHERE rollout_id = $1 AND attempt IS NOT NULL)
       AND coalesce(id = ANY($2::uuid[]), true)
     ORDER BY id FOR NO KEY UPDATE`,
    [rolloutId, only],
  );
  await unpinHeld(db, rolloutId, only);
  const returned = await query<{ id: string }>(
    db,
    `UPDATE agents a SET retry_attempt = $2,
       claim = CASE WHEN t.fallback_hash IS NULL THEN a.claim - 'version'
                    ELSE a.claim || jsonb_build_object('version', t.fallback_version) END,
       pin = CASE WHEN ${IS_OVERTAKEN} THEN a.pin
                  WHEN ${NEEDS_NO_PIN} THEN NULL
                  WHEN t.fallback_version IS NOT NULL THEN 'version'
                  WHEN t.fallback_hash IS NOT NULL THEN 'local'
                  ELSE 'keep' END,
       pin_version = CASE WHEN ${IS_OVERTAKEN} THEN a.pin_version
                          WHEN ${NEEDS_NO_PIN} THEN NULL ELSE t.fallback_version END,
       pin_until = CASE WHEN ${IS_OVERTAKEN} THEN a.pin_until
                        WHEN t.fallback_version IS DISTINCT FROM d.version
                         AND t.fallback_version IS NOT DISTINCT FROM a.pin_version
                        THEN a.pin_until END
     FROM rollout_targets t
       JOIN rollouts r ON r.id = t.rollout_id
       LEFT JOIN fleet_defaults d ON d.fleet = r.fleet AND d.agent_type = r.agent_type
     WHERE t.rollout_id = $1 AND r.sort = 'config' AND t.attempt IS NOT NULL AND a.id = t.agent_id
       AND a.fleet = r.fleet AND a.type = r.agent_type AND t.left_with IS NULL
       AND coalesce(a.id = ANY($3::uuid[]), true)
     RETURNING a.id`,
    [rolloutId, attempt, only],
  );
  return returned.map(({ id }) => id);
}

/** Takes agents out of their fleet's live rollouts, and returns the ids of those. */
export async function leaveRollouts(db: Db, ids: string[], proposalId: string): Promise<string[]> {
  const left = await query<{ id: string }>(
    db,
    `UPDATE rollout_targets t SET left_with = $2 FROM rollouts r
     WHERE r.id = t.rollout_id AND r.ended_at IS NULL AND t.agent_id = ANY($1::uuid[])
       AND t.left_with IS NULL
     RETURNING r.id`,
    [ids, proposalId],
  );
  return distinct(left.map(({ id }) => id));
}

interface Rejoined {
  id: string;
  /** Set if it was rolled back while they were away. */
  rollbackAttempt: number | null;
}

/** Undoes `leaveRollouts`. */
export function rejoinRollouts(db: Db, ids: string[], proposalId: string): Promise<Rejoined[]> {
  return query(
    db,
    `WITH rejoined AS (
       UPDATE rollout_targets SET left_with = NULL
       WHERE left_with = $2 AND agent_id = ANY($1::uuid[]) RETURNING rollout_id)
     SELECT id, CASE WHEN state <> 'superseded' THEN rollback_attempt END AS "rollbackAttempt"
     FROM rollouts WHERE id IN (SELECT rollout_id FROM rejoined)`,
    [ids, proposalId],
  );
}
