import { columns } from './sql.js';

// Fragments that the queries on agents share. The aliases are always the same: `a` the agent,
// `s` its status, `g` its gateway, and `t` its place in a live config rollout.

export const WITH_PRESENCE = `agents a
  JOIN agent_status s ON s.agent_id = a.id
  LEFT JOIN gateways g ON g.id = s.gateway_id`;

/** Here `s` has no more than `ONLINE` and `HEALTH` need. Postgres drops a join that nothing uses. */
export const FOR_FILTERS = `agents a
  LEFT JOIN status_traits s ON s.agent_id = a.id
  LEFT JOIN gateways g ON g.id = s.gateway_id`;

export const WITH_ADMISSION = `${WITH_PRESENCE}
  LEFT JOIN rollouts r ON r.fleet = a.fleet AND r.agent_type = a.type AND r.ended_at IS NULL
    AND r.sort = 'config'
  LEFT JOIN rollout_targets t
    ON t.rollout_id = r.id AND t.agent_id = a.id AND t.attempt IS NOT NULL
      AND t.left_with IS NULL`;

/** The admissions of agent `a` by its fleet's live rollouts: `lt`, each with its rollout `lr`. */
export const LIVE_ADMISSIONS = `rollouts lr JOIN rollout_targets lt ON lt.rollout_id = lr.id
  WHERE lr.fleet = a.fleet AND lr.agent_type = a.type AND lr.ended_at IS NULL
    AND lt.agent_id = a.id AND lt.attempt IS NOT NULL AND lt.left_with IS NULL`;

/** Of one of those: there is no verdict yet, forwards or backwards. */
export const IS_OPEN = `CASE WHEN lr.state = 'rolling_back'
  THEN lt.state NOT IN ('restored', 'rollback_failed', 'departed')
  ELSE lt.state IN ('applying', 'soaking') END`;

export const HAS_FAILED = `lt.state IN ('failed', 'rollback_failed')`;

export const IS_AUTOMATIC = `lr.upgrade #>> '{settings,executor}' IS DISTINCT FROM 'manual'`;

/** A gateway that dies cannot mark its agents offline, so its lease does. */
export const ONLINE = 'coalesce(s.connected AND g.expires_at > now(), false)';

/** A `HealthState`. */
export const HEALTH = `CASE WHEN NOT ${ONLINE} THEN 'offline' WHEN s.healthy THEN 'healthy'
  WHEN NOT s.healthy THEN 'unhealthy' ELSE 'unknown' END`;

export const PRESENCE_AT = `CASE WHEN s.connected AND g.expires_at <= now()
  THEN greatest(g.renewed_at, s.presence_at) ELSE s.presence_at END`;

export const UNPINNED = 'pin = NULL, pin_version = NULL, pin_until = NULL';

export const NAME = 'coalesce(a.given_name, a.host_name, a.id::text)';

/** An OpenTelemetry Collector, as opposed to other types and to Bridges. */
export const IS_COLLECTOR = `a.type = 'otelcol' AND a.kind = 'collector'`;

export const COLLECTOR_VERSION = `left(a.attributes ->> 'service.version', 64)`;

export const ASSIGNMENT = `${columns('a', ['fleet', 'claim', 'pin', 'pinVersion', 'pinUntil', 'variants', 'retryAttempt'])},
  t.rollout_id AS "admittedBy", t.attempt AS "admissionAttempt"`;

/** All that `resolve` needs. */
export const FACTS = `${ASSIGNMENT},
  ${columns('a', ['described', 'kind', 'type', 'bridgeMode'])},
  ${columns('s', ['capabilities', 'failures', 'goodVersion', 'flappingAttempt', 'buildId'])}`;

const REPORTS = columns('s', [
  'departed',
  'healthy',
  'healthError',
  'reportedHash',
  'reportedState',
  'failures',
  'trialHash',
  'trialAttempt',
  'appliedAt',
  'cameUp',
  'isRestarting',
  'soakedMs',
  'relapse',
  'relapseCountsAt',
]);

/** One replica that keeps restarting must not put off the timeouts of the others' agents. */
const RECOVERED_AT = `CASE WHEN g.expires_at > now() THEN g.serving_since
  ELSE (SELECT coalesce(max(serving_since), 'epoch') FROM gateways) END`;

const WITNESSED_UNTIL = `CASE WHEN ${ONLINE} THEN g.renewed_at
  ELSE (SELECT coalesce(max(renewed_at), 'epoch') FROM gateways) END`;

/**
 * What an agent is judged on. It has to come from one statement: if a gateway came back between
 * reading `recoveredAt` and `witnessedUntil`, the whole outage would count against every agent.
 */
export const EVIDENCE = `${REPORTS}, ${ONLINE} AS online, ${PRESENCE_AT} AS "presenceAt",
  ${WITNESSED_UNTIL} AS "witnessedUntil", ${RECOVERED_AT} AS "recoveredAt"`;

/** What a selector sees. Of the attributes it reads only those named in parameter `keys`. */
export function subjectColumns(keys: string): string {
  return `a.id, ${NAME} AS name, a.kind, a.type, a.labels, a.tags,
    (SELECT coalesce(jsonb_object_agg(key, a.attributes -> key), '{}')
       FROM unnest(${keys}::text[]) AS key WHERE jsonb_exists(a.attributes, key)) AS attributes`;
}

/** What errors are grouped by. The upstream supervisor names a pid in each report of a crash. */
export function causeOf(error: string): string {
  return `regexp_replace(${error}, 'PID=[0-9]+', 'PID', 'g')`;
}
