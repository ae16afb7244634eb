import { In, IsNull } from 'typeorm';
import { distinct } from '../domain/collections.js';
import { notFound } from '../domain/errors.js';
import type { RuledFleet } from '../domain/fleet/ownership.js';
import type { Fleet } from '../domain/fleet/schema.js';
import type { VersionRefs } from '../domain/offer/content.js';
import type { AgentFacts, FleetPlan } from '../domain/offer/resolve.js';
import { FORWARD_STATES } from '../domain/rollout/model.js';
import type { Db } from './database.js';
import { Defaults, Fleets } from './entities/fleets.js';
import { Rollouts } from './entities/rollouts.js';
import { columns, propertiesOf, query } from './sql.js';
import { readPage, type Page, type PageRequest } from './paging.js';
import { readVersionRefs } from './versions.js';

export async function getFleet(db: Db, name: string): Promise<Fleet> {
  const fleet = await db.findOneBy(Fleets, { name });
  if (!fleet) throw notFound('fleet', name, 'List the fleets to check its name, or create it.');
  return fleet;
}

/** Orders all that changes what a fleet serves. Agents can still join it meanwhile. */
export async function lockFleet(db: Db, name: string): Promise<Fleet> {
  await query(db, 'SELECT FROM fleets WHERE name = $1 FOR NO KEY UPDATE', [name]);
  return getFleet(db, name);
}

export function listFleets(db: Db, page: PageRequest): Promise<Page<Fleet>> {
  const select = columns('f', propertiesOf(Fleets));
  const key = { column: 'f.name', of: ({ name }: Fleet) => name };
  return readPage(db, { select, from: 'fleets f', key }, page);
}

export function readRules(db: Db): Promise<RuledFleet[]> {
  return db.find(Fleets, { select: { name: true, rules: true }, order: { name: 'ASC' } });
}

export async function fleetsOwnedBy(db: Db, user: string): Promise<string[]> {
  const owned = await query<Fleet>(db, 'SELECT name FROM fleets WHERE $1 = ANY(owners)', [user]);
  return owned.map(({ name }) => name);
}

/** What the named fleets serve, or all fleets when `names` is left out. */
export async function readPlans(db: Db, names?: string[]): Promise<Map<string, FleetPlan>> {
  if (names?.length === 0) return new Map();
  const ofFleets = names ? { fleet: In(names) } : {};
  const fleets = await db.findBy(Fleets, names ? { name: In(names) } : {});
  const defaults = await db.findBy(Defaults, ofFleets);
  const rollouts = await db.find(Rollouts, {
    select: { id: true, fleet: true, agentType: true, version: true },
    where: { ...ofFleets, endedAt: IsNull(), state: In(FORWARD_STATES) },
  });
  const plans = fleets.map(({ name, bridge }) => ({
    name,
    bridge,
    defaults: byType(defaults, name),
    rollouts: byType(rollouts, name),
  }));
  return new Map(plans.map((plan) => [plan.name, plan]));
}

function byType<Row extends { fleet: string; agentType: string }>(
  rows: Row[],
  fleet: string,
): Map<string, Row> {
  return new Map(rows.filter((row) => row.fleet === fleet).map((row) => [row.agentType, row]));
}

export function versionsServedBy(plans: Iterable<FleetPlan>): string[] {
  return [...plans]
    .flatMap((plan) => [...plan.defaults.values(), ...plan.rollouts.values()])
    .map(({ version }) => version);
}

/** The rest of what `resolve` needs for these agents. */
export interface Surroundings {
  planOf(agent: Pick<AgentFacts, 'fleet'>): FleetPlan | undefined;
  versions: VersionRefs;
}

/** Name the `fleets` where some may have none of these agents. */
export async function readSurroundings(
  db: Db,
  agents: AgentFacts[],
  fleets = distinct(agents.map((agent) => agent.fleet)),
): Promise<Surroundings> {
  const plans = await readPlans(db, fleets);
  const own = agents.flatMap((agent) => [agent.pinVersion, agent.goodVersion]);
  return {
    planOf: ({ fleet }) => (fleet === null ? undefined : plans.get(fleet)),
    versions: await readVersionRefs(db, distinct([...versionsServedBy(plans.values()), ...own])),
  };
}
