import { AgentCapability } from '../domain/agent/capabilities.js';
import { noTrial, type Trial } from '../domain/agent/status.js';
import { revivedTrial } from '../domain/agent/upgrade-trial.js';
import type { Rollout } from '../domain/rollout/model.js';
import type { UpgradeEvidence } from '../domain/upgrade/judge.js';
import type { ExecutorCall } from '../domain/upgrade/model.js';
import { releaseOf, type Host } from '../domain/upgrade/screening.js';
import { AGENTS_PER_CALL, type Callee } from '../domain/upgrade/webhook.js';
import { NAME, ONLINE, PRESENCE_AT, WITH_PRESENCE } from './agent-sql.js';
import type { Db } from './database.js';
import { readObservedTargets, type Direction, type ObservedTarget } from './evidence.js';
import { query } from './sql.js';

// What a rollout of a collector version reads, beyond what every rollout does.

const TAKES_PACKAGES = `s.capabilities & ${AgentCapability.AcceptsPackages} <> 0`;
const PLATFORM = `a.attributes ->> 'os.type' AS os, a.attributes ->> 'host.arch' AS arch`;

/**
 * An updater names its collector itself, so it counts only under a token with the same labels.
 * One that has been away for less than `graceMs` still does.
 */
export function readHosts(db: Db, ids: string[], graceMs: number): Promise<Host[]> {
  return query(
    db,
    `WITH updaters AS (
       SELECT DISTINCT ON (1, 2) lower(a.attributes ->> 'tidegate.updater.for') AS serves,
         a.labels, a.id
       FROM ${WITH_PRESENCE}
       WHERE a.kind = 'updater' AND ${TAKES_PACKAGES}
         AND (${ONLINE} OR ${PRESENCE_AT} > now() - $2::float8 * interval '1 ms')
       ORDER BY 1, 2, ${ONLINE} DESC, a.created_at)
     SELECT a.id, a.kind, a.claim, a.service_version AS "reportedVersion", ${PLATFORM},
       a.attributes ->> 'service.name' AS "serviceName",
       CASE WHEN ${TAKES_PACKAGES} THEN a.id ELSE coalesce(by_uid.id, by_id.id) END AS installer
     FROM agents a JOIN agent_status s ON s.agent_id = a.id
       LEFT JOIN updaters by_uid ON by_uid.serves = a.instance_uid::text AND by_uid.labels = a.labels
       LEFT JOIN updaters by_id ON by_id.serves = a.id::text AND by_id.labels = a.labels
     WHERE a.id = ANY($1::uuid[])`,
    [ids, graceMs],
  );
}

export type ObservedUpgrade = ObservedTarget & UpgradeEvidence;

interface StoredEvidence extends ObservedUpgrade {
  trial: Trial | null;
  reportedVersion: string | null;
}

/** The inner `s` and `g` are the installer's. */
const ORDER = `SELECT json_build_object('isInstallerOnline', ${ONLINE},
    'isForUpdater', o.installer <> o.agent_id,
    'isReported', s.capabilities & ${AgentCapability.ReportsPackageStatuses} <> 0,
    'install', CASE WHEN s.install ->> 'hash' = o.hash THEN s.install END)
  FROM package_orders o
    LEFT JOIN agent_status s ON s.agent_id = o.installer
    LEFT JOIN gateways g ON g.id = s.gateway_id
  WHERE o.agent_id = t.agent_id AND o.rollout_id = t.rollout_id`;

/** With the trial of the version in the place of the config's, so that the same rules judge it. */
export async function readObservedUpgrades(
  db: Db,
  rollout: Rollout,
  direction: Direction,
): Promise<ObservedUpgrade[]> {
  const extras = `s.upgrade AS trial, a.service_version AS "reportedVersion", (${ORDER}) AS order`;
  const rows = await readObservedTargets<StoredEvidence>(db, rollout, direction, extras);
  return rows.map(({ trial, reportedVersion, ...row }) => ({
    ...row,
    ...((trial?.trialAttempt === row.attempt && revivedTrial(trial)) || noTrial()),
    reportedHash: releaseOf({ reportedVersion }) ?? null,
    reportedState: 'applied',
    failures: [],
  }));
}

export interface Admitted {
  id: string;
  fallbackVersion: string;
  installer: string | null;
  os: string | null;
  arch: string | null;
  /** Since it left the fleet, another rollout has ordered a package for it. */
  isOvertaken: boolean;
}

export function readAdmitted(db: Db, { id, fleet }: Rollout): Promise<Admitted[]> {
  return query(
    db,
    `SELECT a.id, t.fallback_version AS "fallbackVersion", t.installer,
       ${PLATFORM}, coalesce(o.fleet <> $2, false) AS "isOvertaken"
     FROM rollout_targets t JOIN agents a ON a.id = t.agent_id
       LEFT JOIN package_orders o ON o.agent_id = t.agent_id
     WHERE t.rollout_id = $1 AND t.attempt IS NOT NULL`,
    [id, fleet],
  );
}

/** Those whom the call still concerns. No executor is ever called for a Bridge. */
export function readCallees(db: Db, rollout: Rollout, call: ExecutorCall): Promise<Callee[]> {
  return query(
    db,
    `SELECT a.id, ${NAME} AS name, a.host_name AS "hostName", ${PLATFORM}, t.wave,
       t.fallback_version AS earlier
     FROM rollout_targets t JOIN agents a ON a.id = t.agent_id
     WHERE t.rollout_id = $1 AND a.fleet = $2 AND a.kind = 'collector' AND t.left_with IS NULL
       AND t.attempt IS NOT NULL AND coalesce(a.id > $4::uuid, true)
       AND ($3::bigint IS NULL OR (t.attempt = $3 AND t.state = 'applying'))
     ORDER BY a.id LIMIT ${AGENTS_PER_CALL}`,
    [rollout.id, rollout.fleet, call.action === 'upgrade' ? call.attempt : null, call.after],
  );
}

/** Fails those whom the executor has not been told of, and returns them. */
export async function failUntold(
  db: Db,
  rolloutId: string,
  { attempt, after }: ExecutorCall,
  error: string,
): Promise<string[]> {
  const failed = await query<{ id: string }>(
    db,
    `UPDATE rollout_targets SET state = 'failed', error = $3
     WHERE rollout_id = $1 AND attempt = $2 AND state = 'applying'
       AND coalesce(agent_id > $4::uuid, true)
     RETURNING agent_id AS id`,
    [rolloutId, attempt, error, after],
  );
  return failed.map(({ id }) => id);
}
