import { In } from 'typeorm';
import type { Components } from '../domain/build/components.js';
import { Inventories } from '../domain/build/inventory.js';
import type { Twins } from '../domain/build/twins.js';
import { IS_COLLECTOR } from './agent-sql.js';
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
