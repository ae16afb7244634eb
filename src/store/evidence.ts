import { AgentCapability } from '../domain/agent/capabilities.js';
import { toMillis } from '../domain/duration.js';
import type { AgentFacts } from '../domain/offer/resolve.js';
import type { Candidate } from '../domain/offer/eligibility.js';
import type { Evidence } from '../domain/rollout/evidence.js';
import type { Rollout } from '../domain/rollout/model.js';
import { HAS_FAILED, IS_AUTOMATIC, IS_OPEN, LIVE_ADMISSIONS } from './agent-sql.js';
import { EVIDENCE, FACTS, ONLINE, WITH_ADMISSION } from './agent-sql.js';
import type { Db } from './database.js';
import { Targets, type TargetRow } from './entities/rollouts.js';
import { findLiveRollout } from './rollouts.js';
import { columns, propertiesOf, query, queryOne } from './sql.js';

// What a rollout reads in order to admit agents and to judge them.

/** An agent applies one rollout's change at a time. A wait for a person holds up no other. */
const IS_BUSY_ELSEWHERE = `EXISTS (SELECT FROM ${LIVE_ADMISSIONS} AND lr.id <> $1 AND ${IS_OPEN}
  AND (${IS_AUTOMATIC} OR (lt.state = 'soaking' AND lr.state <> 'rolling_back')))`;

/** Of the agents that wait for their turn. */
export async function countBusyElsewhere(db: Db, rolloutId: string): Promise<number> {
  const { count } = await queryOne<{ count: number }>(
    db,
    `SELECT count(*) AS count FROM rollout_targets w JOIN agents a ON a.id = w.agent_id
     WHERE w.rollout_id = $1 AND w.state = 'pending' AND ${IS_BUSY_ELSEWHERE}`,
    [rolloutId],
  );
  return count;
}

export interface Entrant extends AgentFacts {
  id: string;
  healthy: boolean | null;
  target: Pick<
    TargetRow,
    | 'agentId'
    | 'attempt'
    | 'fallbackVersion'
    | 'fallbackHash'
    | 'baselineHealthy'
    | 'installer'
    | 'holds'
  >;
}

/** The next agents of a wave that wait for their turn and are online, healthy ones first. */
export function readEntrants(
  db: Db,
  rolloutId: string,
  wave: number,
  limit: number,
): Promise<Entrant[]> {
  return query(
    db,
    `SELECT a.id, ${FACTS}, s.healthy,
       json_build_object('agentId', w.agent_id, 'attempt', w.attempt,
         'fallbackVersion', w.fallback_version, 'fallbackHash', w.fallback_hash,
         'baselineHealthy', w.baseline_healthy, 'installer', w.installer,
         'holds', w.holds) AS target
     FROM ${WITH_ADMISSION} JOIN rollout_targets w ON w.agent_id = a.id
     WHERE w.rollout_id = $1 AND w.wave = $2 AND w.state = 'pending' AND w.left_with IS NULL
       AND ${ONLINE} AND NOT ${IS_BUSY_ELSEWHERE}
     ORDER BY s.healthy IS FALSE, a.id LIMIT $3`,
    [rolloutId, wave, limit],
  );
}

export interface ObservedTarget extends TargetRow, Evidence, Candidate {
  /** False once it has left the fleet, changed its type, or been deleted, which nulls the rest. */
  isMember: boolean;
  /** A flag or the gate may send it somewhere other than its fallback. */
  isRouted: boolean | null;
  /** Whatever ails it now is for the fleet's rollout of the other sort to judge. */
  isShielded: boolean;
  /** That one has admitted it and has no verdict, be it because it waits for a person. */
  isAwaitedElsewhere: boolean;
}

const IS_MEMBER = 'coalesce(a.fleet = $2 AND a.type = $3 AND t.left_with IS NULL, false)';

/** Of the other rollout's admission `lt`: it came later, has failed, and the agent still runs it. */
const HAS_HARMED = `${HAS_FAILED} AND lt.attempt > t.attempt AND CASE lr.sort
  WHEN 'config' THEN s.running_hash = lt.hash ELSE s.upgrade ->> 'appliedAt' IS NOT NULL END`;

/** Only a rollback reaches an agent that applies or soaks for the other, so neither waits for ever. */
const IS_SHIELDED = `CASE WHEN t.state = 'succeeded'
  THEN ${IS_BUSY_ELSEWHERE} OR EXISTS (SELECT FROM ${LIVE_ADMISSIONS} AND lr.id <> $1 AND ${HAS_HARMED})
  ELSE t.state IN ('applying', 'soaking') AND EXISTS (SELECT FROM ${LIVE_ADMISSIONS}
    AND lr.id <> $1 AND lr.state = 'rolling_back' AND ${IS_OPEN} AND ${IS_AUTOMATIC}) END`;

const HAS_NEWS = {
  config: `s.relapse IS NOT NULL OR s.healthy IS FALSE OR s.failures <> '[]'`,
  collector: `s.upgrade ->> 'relapse' IS NOT NULL OR s.healthy IS FALSE
    OR s.upgrade ->> 'appliedAt' IS NULL`,
};

export type Direction = 'forward' | 'back';

/** Well, eligible and without a failure. */
const IS_CALM = `${IS_MEMBER} AND ${ONLINE} AND a.described AND a.kind = 'collector'
  AND s.capabilities & ${AgentCapability.AcceptsRemoteConfig} <> 0 AND NOT (${HAS_NEWS.config})`;

/** Longer than a workflow waits between two steps. */
const FAR_OFF_MS = 90_000;

/** Those that `judgeTarget` would leave as they are: not yet applied, or not yet soaked. */
function isUnderWay({ sort, policy }: Rollout): string {
  if (sort !== 'config') return 'false';
  const isOnTrial = 's.trial_hash = t.hash AND s.trial_attempt >= t.attempt';
  const hasTimeLeft = `t.since > now() - interval '${toMillis(policy.applyTimeout) - FAR_OFF_MS} ms'`;
  return `${IS_CALM} AND CASE t.state
    WHEN 'applying' THEN ${hasTimeLeft} AND (${isOnTrial} AND s.applied_at IS NOT NULL) IS NOT TRUE
    WHEN 'soaking' THEN ${isOnTrial} AND s.soaked_ms < t.soak_ms END`;
}

/** Leaves out the agents about which there can be no news, which in a large wave is most. */
function worthALook(rollout: Rollout, direction: Direction): string {
  const { sort } = rollout;
  // An executor that was slow can still upgrade a collector that counts as restored.
  if (direction === 'back' && sort === 'collector') return 't.attempt IS NOT NULL';
  if (direction === 'back') return `t.attempt IS NOT NULL AND t.state <> 'restored'`;
  return `(t.state NOT IN ('failed', 'skipped', 'succeeded', 'pending')
      AND (${isUnderWay(rollout)}) IS NOT TRUE)
    OR (t.state = 'pending' AND NOT (${ONLINE} AND ${IS_MEMBER}))
    OR (t.state = 'succeeded' AND (${HAS_NEWS[sort]}))`;
}

/** `extras` are further columns. */
export async function readObservedTargets<Row extends ObservedTarget = ObservedTarget>(
  db: Db,
  rollout: Rollout,
  direction: Direction,
  extras = 'NULL',
): Promise<Row[]> {
  const { id, fleet, agentType, sort } = rollout;
  const other = sort === 'config' ? 'collector' : 'config';
  const isAlone = !(await findLiveRollout(db, fleet, agentType, other));
  const isAwaited = `EXISTS (SELECT FROM ${LIVE_ADMISSIONS} AND lr.id <> $1 AND ${IS_OPEN})`;
  return query(
    db,
    `SELECT ${columns('t', propertiesOf(Targets))}, ${EVIDENCE}, s.capabilities, ${extras},
       ${columns('a', ['described', 'kind', 'bridgeMode'])},
       ${IS_MEMBER} AS "isMember", a.variants <> '{}' OR a.pin_until IS NOT NULL AS "isRouted",
       ${isAlone ? 'false' : IS_SHIELDED} AS "isShielded",
       ${isAlone ? 'false' : isAwaited} AS "isAwaitedElsewhere"
     FROM rollout_targets t
       LEFT JOIN agents a ON a.id = t.agent_id
       LEFT JOIN agent_status s ON s.agent_id = t.agent_id
       LEFT JOIN gateways g ON g.id = s.gateway_id
     WHERE t.rollout_id = $1 AND (${worthALook(rollout, direction)})`,
    [id, fleet, agentType],
  );
}

export interface Vantage {
  /** When a gateway last started or recovered. */
  recoveredAt: Date;
  /** The last time at which any gateway was known to serve. */
  witnessedUntil: Date;
}

export function readVantage(db: Db): Promise<Vantage> {
  return queryOne(
    db,
    `SELECT coalesce(max(serving_since), 'epoch') AS "recoveredAt",
            coalesce(max(renewed_at), 'epoch') AS "witnessedUntil" FROM gateways`,
  );
}
