import type { HealthState } from '../domain/agent/health.js';
import { resolve, type AgentFacts } from '../domain/offer/resolve.js';
import { configStatus, type ConfigStanding, type Reported } from '../domain/offer/standing.js';
import { COLLECTOR_VERSION, FACTS, HEALTH, ONLINE, WITH_ADMISSION } from './agent-sql.js';
import { causeOf, WITH_PRESENCE } from './agent-sql.js';
import type { Db } from './database.js';
import { readSurroundings } from './fleets.js';
import type { Filter } from './paging.js';
import { columns, query } from './sql.js';

/** Agents that are alike in all that decides their offer and their standing. */
export interface AgentGroup extends AgentFacts, Reported {
  online: boolean;
  health: HealthState;
  collectorVersion: string | null;
  count: number;
  /** As many of its agents as were asked for. */
  ids: string[];
}

interface Extras {
  sample?: number | 'all';
  /** Reading versions opens every agent's attributes. Without this they are null. */
  byVersion?: boolean;
}

/** Many agents fall into few groups, so that `resolve` runs once for each, not for each agent. */
export function readAgentGroups(
  db: Db,
  filter: Filter,
  { sample, byVersion }: Extras = {},
): Promise<AgentGroup[]> {
  const version = `CASE WHEN a.kind = 'collector' THEN ${COLLECTOR_VERSION} END`;
  // Sorted, so that a sample stays the same from one read to the next.
  const ids =
    sample === 'all' ? 'array_agg(id::text)' : `(array_agg(id::text ORDER BY id))[1:${sample}]`;
  const alike = `fleet, claim, pin, "pinVersion", "pinUntil", variants, "retryAttempt",
    "admittedBy", "admissionAttempt", described, kind, type, "bridgeMode", capabilities, failures,
    "goodVersion", "flappingAttempt", "buildId", online, health, "reportedHash", "reportedState",
    "collectorVersion"`;
  return query(
    db,
    `SELECT ${alike}, count(*) AS count, ${sample ? ids : `'{}'::text[]`} AS ids FROM (
       SELECT a.id, ${FACTS}, ${ONLINE} AS online, ${HEALTH} AS health,
              ${columns('s', ['reportedHash', 'reportedState'])},
              ${byVersion ? version : 'NULL::text'} AS "collectorVersion"
       FROM ${WITH_ADMISSION} WHERE ${filter.sql}) AS member
     GROUP BY ${alike}`,
    filter.parameters,
  );
}

export type StandingGroup = AgentGroup & Pick<ConfigStanding, 'status' | 'error' | 'desired'>;

/** The same groups, each with how its agents stand with their config. */
export async function readStandings(
  db: Db,
  filter: Filter,
  extras?: Extras,
): Promise<StandingGroup[]> {
  const groups = await readAgentGroups(db, filter, extras);
  const surroundings = await readSurroundings(db, groups);
  return groups.map((group) => {
    const resolution = resolve(group, surroundings.planOf(group), surroundings);
    return {
      ...group,
      status: configStatus(group, resolution),
      error: resolution.failure?.error ?? null,
      desired: resolution.desired?.version ?? null,
    };
  });
}

export interface HealthFailure {
  fleet: string | null;
  error: string;
  count: number;
  ids: string[];
}

/** Of agents that are online, by fleet and error text. */
export function readHealthFailures(
  db: Db,
  sample: number,
  fleet?: string,
): Promise<HealthFailure[]> {
  return query(
    db,
    `SELECT a.fleet, min(s.health_error) AS error, count(*) AS count,
       (array_agg(a.id::text ORDER BY a.id))[1:$2] AS ids
     FROM ${WITH_PRESENCE} WHERE ${ONLINE} AND NOT s.healthy AND ($1::text IS NULL OR a.fleet = $1)
     GROUP BY 1, ${causeOf('s.health_error')}`,
    [fleet, sample],
  );
}
