import { In } from 'typeorm';
import type { Components } from '../domain/build/components.js';
import { coverageOf, type BuildUse, type Coverage } from '../domain/build/coverage.js';
import type { Needs } from '../domain/build/gate.js';
import { Inventories } from '../domain/build/inventory.js';
import type { Twins } from '../domain/build/twins.js';
import { distinct } from '../domain/collections.js';
import { COLLECTOR_VERSION, IS_COLLECTOR, NAME } from './agent-sql.js';
import type { Db } from './database.js';
import { Builds, type BuildRow } from './entities/agents.js';
import { query } from './sql.js';

export async function readBuilds(db: Db, ids: string[]): Promise<BuildRow[]> {
  return ids.length === 0 ? [] : db.findBy(Builds, { id: In(ids) });
}

/** What all builds have shown of renames, whichever fleet they belong to. */
export async function readTwins(db: Db): Promise<Twins[]> {
  const rows = await query<{ twins: Twins }>(
    db,
    `SELECT DISTINCT jsonb_array_elements(twins) AS twins FROM builds WHERE twins <> '[]'`,
  );
  return rows.map(({ twins }) => twins);
}

export async function readInventories(db: Db, ids: string[]): Promise<Inventories> {
  if (ids.length === 0) return new Inventories();
  return new Inventories(await readBuilds(db, ids), await readTwins(db));
}

/** Bridges, updaters and SDKs run no config of the fleet's, and so are not counted. */
function readBuildUses(db: Db, fleet: string, agentType: string): Promise<BuildUse[]> {
  return query(
    db,
    `WITH member AS (
       SELECT a.id, ${NAME} AS name, s.build_id, ${COLLECTOR_VERSION} AS version,
              row_number() OVER (PARTITION BY s.build_id ORDER BY a.id) AS place
       FROM agents a JOIN agent_status s ON s.agent_id = a.id
       WHERE a.fleet = $1 AND a.type = $2 AND (a.kind = 'collector' OR NOT a.described))
     SELECT build_id AS build, count(*) AS agents,
       (array_remove(array_agg(DISTINCT version), NULL))[1:5] AS "collectorVersions",
       json_agg(json_build_object('id', id, 'name', name) ORDER BY id)
         FILTER (WHERE place <= 5) AS sample
     FROM member GROUP BY build_id ORDER BY agents DESC, build_id`,
    [fleet, agentType],
  );
}

export async function readCoverage(
  db: Db,
  { fleet, agentType, retired }: { fleet: string; agentType: string; retired: boolean },
  needs: Needs,
): Promise<Coverage> {
  const uses = retired ? [] : await readBuildUses(db, fleet, agentType);
  const inventories = await readInventories(db, distinct(uses.map(({ build }) => build)));
  return coverageOf(needs, uses, inventories);
}

/** The builds that collectors run now. `own` says that one of them is in this fleet. */
export function readCollectorBuilds(
  db: Db,
  fleet: string,
): Promise<{ components: Components; own: boolean }[]> {
  return query(
    db,
    `SELECT b.components, used.own FROM builds b JOIN (
       SELECT s.build_id, coalesce(bool_or(a.fleet = $1), false) AS own
       FROM agents a JOIN agent_status s ON s.agent_id = a.id
       WHERE ${IS_COLLECTOR} GROUP BY s.build_id
     ) AS used ON used.build_id = b.id ORDER BY b.id`,
    [fleet],
  );
}
