import type { HealthState } from '../domain/agent/health.js';
import { distinct } from '../domain/collections.js';
import type { ConfigStanding } from '../domain/offer/standing.js';
import { isOutdated } from '../domain/release/version.js';
import type { Selector } from '../domain/selector/schema.js';
import { readStandings } from './agent-groups.js';
import { COLLECTOR_VERSION, HEALTH, IS_COLLECTOR, NAME, ONLINE } from './agent-sql.js';
import type { Db } from './database.js';
import { Filter } from './paging.js';
import { readNewestRelease } from './releases.js';
import { whereSelected } from './selector-sql.js';
import { readCollectorVersions } from './usage.js';

export interface AgentQuery {
  fleet?: string;
  assigned?: boolean;
  /** Unassigned, and not claimed by a proposal. */
  available?: boolean;
  kind?: string;
  type?: string;
  enrollmentToken?: string;
  online?: boolean;
  healthy?: boolean;
  health?: HealthState;
  configStatus?: ConfigStanding['status'];
  collectorVersion?: string;
  outdated?: boolean;
  /** Part of a name, or the start of an id. */
  search?: string;
  match?: Selector;
}

/** For a query on `FOR_FILTERS`. */
export async function agentFilter(db: Db, asked: AgentQuery): Promise<Filter> {
  const { fleet, match, configStatus } = asked;
  const versions = await versionsThatAre(db, asked.outdated);
  const filter = new Filter()
    .where('a.fleet = ?', fleet)
    .where('(a.fleet IS NOT NULL) = ?', asked.assigned)
    .where('(a.fleet IS NULL AND a.claim IS NULL) = ?', asked.available)
    .where('a.kind = ?', asked.kind)
    .where('a.type = ?', asked.type)
    .where('a.token_id = ?', asked.enrollmentToken)
    .where(`${ONLINE} = ?`, asked.online)
    .where(`${ONLINE} AND s.healthy = ?`, asked.healthy)
    .where(`${HEALTH} = ?`, asked.health)
    .where(`a.kind = 'collector' AND ${COLLECTOR_VERSION} = ?`, asked.collectorVersion)
    .where(`${IS_COLLECTOR} AND ${COLLECTOR_VERSION} = ANY(?)`, versions)
    .where(
      `strpos(lower(${NAME}), lower(?)) > 0 OR starts_with(a.id::text, lower(?))`,
      asked.search,
    );
  if (match) await whereSelected(db, filter, match, fleet);
  if (configStatus === undefined) return filter;

  const groups = await readStandings(db, { filter }, { sample: 'all' });
  const ids = groups.flatMap((group) => (group.status === configStatus ? group.ids : []));
  return new Filter().where('a.id = ANY(?::uuid[])', ids);
}

async function versionsThatAre(db: Db, outdated?: boolean): Promise<string[] | undefined> {
  if (outdated === undefined) return undefined;
  const newest = await readNewestRelease(db);
  const versions = distinct((await readCollectorVersions(db)).map(({ reported }) => reported));
  return versions.filter((version) => isOutdated(version, newest) === outdated);
}
