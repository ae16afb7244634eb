import { distinct } from '../domain/collections.js';
import { versionsServedBy } from '../domain/offer/plan.js';
import { usageOf, type Pins, type Usage } from '../domain/release/usage.js';
import { COLLECTOR_VERSION, IS_COLLECTOR } from './agent-sql.js';
import { readCollectorBuilds } from './builds.js';
import type { Db } from './database.js';
import { noSuchFleet, readPlans } from './fleets.js';
import { query } from './sql.js';
import { readVersionRefs } from './versions.js';

// What fleets' collectors run, for holding it against upstream's changelogs.

/** By fleet: of those named, or of all. */
export async function readUsages(db: Db, fleets?: string[]): Promise<Map<string, Usage>> {
  const plans = [...(await readPlans(db, fleets)).values()];
  const pins = await query<Pins & { fleet: string }>(
    db,
    `SELECT a.fleet, a.pin_version AS version, count(*) AS agents FROM agents a
     WHERE ${IS_COLLECTOR} AND a.pin IS NOT NULL AND a.fleet = ANY($1) GROUP BY 1, 2 ORDER BY 2`,
    [plans.map(({ name }) => name)],
  );
  const ids = distinct([...versionsServedBy(plans), ...pins.map(({ version }) => version)]);
  const versions = await readVersionRefs(db, ids);
  const builds = (await readCollectorBuilds(db, '')).map(({ components }) => components);
  return new Map(
    plans.map((plan) => {
      const own = pins.filter(({ fleet }) => fleet === plan.name);
      return [plan.name, usageOf({ plan, pins: own, versions, builds })];
    }),
  );
}

export async function readUsage(db: Db, fleet: string): Promise<Usage> {
  return (await readUsages(db, [fleet])).get(fleet) ?? noSuchFleet(fleet);
}

/** What the collectors of a fleet, or all of them, say they are. */
export function readCollectorVersions(
  db: Db,
  fleet?: string,
): Promise<{ reported: string | null; agents: number }[]> {
  return query(
    db,
    `SELECT ${COLLECTOR_VERSION} AS reported, count(*) AS agents FROM agents a
     WHERE ${IS_COLLECTOR} AND ($1::text IS NULL OR a.fleet = $1)
     GROUP BY 1 ORDER BY 2 DESC, 1`,
    [fleet ?? null],
  );
}
