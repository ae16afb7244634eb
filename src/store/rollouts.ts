import { IsNull } from 'typeorm';
import { notFound } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import type { Promotions } from '../domain/proposal/restoration.js';
import type { Rollout } from '../domain/rollout/model.js';
import type { Db } from './database.js';
import { Fleets } from './entities/fleets.js';
import { Rollouts } from './entities/rollouts.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { insertAll } from './batches.js';
import { columns, propertiesOf, query } from './sql.js';

export async function getRollout(db: Db, id: string): Promise<Rollout> {
  const rollout = await db.findOneBy(Rollouts, { id });
  if (!rollout) throw notFound('rollout', id, 'List the rollouts to find its id.');
  return rollout;
}

/**
 * Takes the fleet's lock, which every writer of its rollouts holds, and reads both afresh.
 * Only a rollout that has ended can have lost its fleet.
 */
export async function lockRollout(
  db: Db,
  id: string,
): Promise<{ rollout: Rollout; fleet: Fleet | null }> {
  await query(
    db,
    'SELECT FROM fleets WHERE name = (SELECT fleet FROM rollouts WHERE id = $1) FOR NO KEY UPDATE',
    [id],
  );
  const rollout = await getRollout(db, id);
  return { rollout, fleet: await db.findOneBy(Fleets, { name: rollout.fleet }) };
}

export function findLiveRollout(
  db: Db,
  fleet: string,
  agentType: string,
  sort: Rollout['sort'] = 'config',
): Promise<Rollout | null> {
  return db.findOneBy(Rollouts, { fleet, agentType, sort, endedAt: IsNull() });
}

export function saveRollout(db: Db, rollout: Rollout): Promise<void> {
  return insertAll(db, Rollouts, [rollout], 'replace');
}

export function listRollouts(
  db: Db,
  { fleet, sort, state, live }: { fleet?: string; sort?: string; state?: string; live?: boolean },
  page: PageRequest,
): Promise<Page<Rollout>> {
  const listing = {
    select: columns('r', propertiesOf(Rollouts)),
    from: 'rollouts r',
    filter: new Filter()
      .where('r.fleet = ?', fleet)
      .where('r.sort = ?', sort)
      .where('r.state = ?', state)
      .where('(r.ended_at IS NULL) = ?', live),
    key: { column: 'r.id', of: ({ id }: Rollout) => id },
    descending: true,
  };
  return readPage(db, listing, page);
}

/** The rollouts that set the defaults which a fleet has now. */
export function readPromotions(db: Db, fleet: string): Promise<Promotions> {
  return query(
    db,
    `SELECT r.attempt, r.policy -> 'allowUnknown' AS "allowUnknown"
     FROM rollouts r JOIN fleet_defaults d ON d.fleet = r.fleet AND d.attempt = r.attempt
     WHERE r.fleet = $1`,
    [fleet],
  );
}
