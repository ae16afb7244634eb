import type { HealthState } from '../domain/agent/health.js';
import { pick } from '../domain/collections.js';
import { resolve, type AgentFacts } from '../domain/offer/resolve.js';
import { configStatus, type ConfigStanding, type Reported } from '../domain/offer/standing.js';
import { COLLECTOR_VERSION, FACTS, HEALTH, ONLINE } from './agent-sql.js';
import { causeOf, WITH_PRESENCE } from './agent-sql.js';
import { ALL_IDS, firstIds, idsIn, readCohorts, type Among } from './cohorts.js';
import type { Db } from './database.js';
import { readSurroundings } from './fleets.js';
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
}

/** Many agents fall into few groups, so that `resolve` runs once for each, not for each agent. */
export async function readAgentGroups(
  db: Db,
  among: Among,
  { sample }: Extras = {},
): Promise<AgentGroup[]> {
  const ids = sample === 'all' ? ALL_IDS : sample && firstIds(sample);
  const groups = await readCohorts<Omit<AgentGroup, 'ids'> & { ids: string | null }>(
    db,
    `${FACTS}, ${ONLINE} AS online, ${HEALTH} AS health,
     ${columns('s', ['reportedHash', 'reportedState'])},
     CASE WHEN a.kind = 'collector' THEN ${COLLECTOR_VERSION} END AS "collectorVersion",
     cardinality(c.ids) AS count, ${ids || 'NULL'} AS ids`,
    among,
  );
  return groups.map((group) => ({ ...group, ids: idsIn(group.ids) }));
}

export function sizeOf(groups: { count: number }[]): number {
  return groups.reduce((sum, { count }) => sum + count, 0);
}

/** The lowest of all their sampled ids. */
export function sampleOf(groups: { ids: string[] }[], size: number): string[] {
  const ids = groups.flatMap((group) => group.ids);
  return ids.sort().slice(0, size);
}

export interface StandingGroup extends AgentGroup, Pick<ConfigStanding, 'status' | 'desired'> {
  /** Of the config that they should run, if it has failed on them. */
  failedHash: string | null;
}

/** The same groups, each with how its agents stand with their config. */
export async function readStandings(
  db: Db,
  among: Among,
  extras?: Extras,
): Promise<StandingGroup[]> {
  const groups = await readAgentGroups(db, among, extras);
  const surroundings = await readSurroundings(db, groups);
  return groups.map((group) => {
    const resolution = resolve(group, surroundings.planOf(group), surroundings);
    return {
      ...group,
      status: configStatus(group, resolution),
      failedHash: resolution.failure?.hash ?? null,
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

interface ConfigFailure extends HealthFailure {
  version: string | null;
}

/** By fleet, version and error text. */
export async function readConfigFailures(
  db: Db,
  sample: number,
  fleet?: string,
): Promise<ConfigFailure[]> {
  const fleets = fleet === undefined ? undefined : [fleet];
  const groups = await readStandings(db, { fleets }, { sample: 'all' });
  const failing = groups
    .filter(({ status }) => status === 'failed' || status === 'degraded')
    .map((group) => pick(group, ['fleet', 'desired', 'failedHash', 'ids']));
  if (failing.length === 0) return [];
  return query(
    db,
    `SELECT v.fleet, v.desired AS version, failure ->> 'error' AS error, count(*) AS count,
       (array_agg(id::text ORDER BY id))[1:$2] AS ids
     FROM json_to_recordset($1) AS v(fleet text, desired text, "failedHash" text, ids uuid[]),
       unnest(v.ids) AS id JOIN agent_status s ON s.agent_id = id,
       jsonb_array_elements(s.failures) AS failure
     WHERE failure ->> 'hash' = v."failedHash" GROUP BY 1, 2, 3`,
    [JSON.stringify(failing), sample],
  );
}
