import { In, IsNull } from 'typeorm';
import { ownerEntriesOf, type Member } from '../domain/access/owners.js';
import { distinct } from '../domain/collections.js';
import { notFound } from '../domain/errors.js';
import type { RuledFleet } from '../domain/fleet/ownership.js';
import type { Fleet } from '../domain/fleet/schema.js';
import { dependsOnBuild } from '../domain/offer/choose.js';
import { servedVariants, versionsServedBy } from '../domain/offer/plan.js';
import type { FleetPlan, Known } from '../domain/offer/plan.js';
import type { AgentFacts } from '../domain/offer/resolve.js';
import { FORWARD_STATES } from '../domain/rollout/model.js';
import { readInventories } from './builds.js';
import type { Db } from './database.js';
import { Defaults, Flags, Fleets } from './entities/fleets.js';
import { Rollouts } from './entities/rollouts.js';
import { columns, propertiesOf, query } from './sql.js';
import { readPage, type Page, type PageRequest } from './paging.js';
import { readVersionRefs } from './versions.js';

export async function getFleet(db: Db, name: string): Promise<Fleet> {
  const fleet = await db.findOneBy(Fleets, { name });
  return fleet ?? noSuchFleet(name);
}

export function noSuchFleet(name: string): never {
  throw notFound('fleet', name, 'List the fleets to check its name, or create it.');
}

/** Orders all that changes what a fleet serves. Agents can still join it meanwhile. */
export async function lockFleet(db: Db, name: string): Promise<Fleet> {
  await query(db, 'SELECT FROM fleets WHERE name = $1 FOR NO KEY UPDATE', [name]);
  return getFleet(db, name);
}

/** By name, so that two moves in opposite directions cannot deadlock. */
export async function lockFleets(db: Db, names: string[]): Promise<Fleet[]> {
  const fleets = [];
  for (const name of names.toSorted()) fleets.push(await lockFleet(db, name));
  return fleets;
}

/** The same, passing over those that do not exist. */
export async function lockExistingFleets(db: Db, names: string[]): Promise<void> {
  if (names.length === 0) return;
  const sql = 'SELECT FROM fleets WHERE name = ANY($1) ORDER BY name COLLATE "C" FOR NO KEY UPDATE';
  await query(db, sql, [names]);
}

/** Those of them that exist. */
export async function findFleets(db: Db, names: string[]): Promise<Fleet[]> {
  return names.length === 0 ? [] : db.findBy(Fleets, { name: In(names) });
}

export function listFleets(db: Db, page: PageRequest): Promise<Page<Fleet>> {
  const select = columns('f', propertiesOf(Fleets));
  const key = { column: 'f.name', of: ({ name }: Fleet) => name };
  return readPage(db, { select, from: 'fleets f', key }, page);
}

export function readRules(db: Db): Promise<RuledFleet[]> {
  return db.find(Fleets, { select: { name: true, rules: true }, order: { name: 'ASC' } });
}

export async function fleetsOwnedBy(db: Db, user: Member): Promise<string[]> {
  const sql = 'SELECT name FROM fleets WHERE owners && $1::text[] ORDER BY name';
  const owned = await query<Fleet>(db, sql, [ownerEntriesOf(user)]);
  return owned.map(({ name }) => name);
}

/** What the named fleets serve, or all fleets when `names` is left out. */
export async function readPlans(db: Db, names?: string[]): Promise<Map<string, FleetPlan>> {
  if (names?.length === 0) return new Map();
  const ofFleets = names ? { fleet: In(names) } : {};
  const fleets = await db.findBy(Fleets, names ? { name: In(names) } : {});
  const defaults = await db.findBy(Defaults, ofFleets);
  const rollouts = await db.find(Rollouts, {
    select: { id: true, fleet: true, agentType: true, version: true, policy: true },
    where: { ...ofFleets, sort: 'config', endedAt: IsNull(), state: In(FORWARD_STATES) },
  });
  const moving = rollouts.map(({ policy, ...rollout }) => ({
    ...rollout,
    allowUnknown: policy.allowUnknown,
  }));
  const flags = await db.findBy(Flags, { ...ofFleets, enabled: true });
  const plans = fleets.map(({ name, bridge, exportTap }) => ({
    name,
    bridge,
    tap: exportTap,
    defaults: byType(defaults, name),
    rollouts: byType(moving, name),
    variants: servedVariants(flags.filter(({ fleet }) => fleet === name)),
  }));
  return new Map(plans.map((plan) => [plan.name, plan]));
}

function byType<Row extends { fleet: string; agentType: string }>(
  rows: Row[],
  fleet: string,
): Map<string, Row> {
  return new Map(rows.filter((row) => row.fleet === fleet).map((row) => [row.agentType, row]));
}

/** The rest of what `resolve` needs for these agents. */
export interface Surroundings extends Known {
  planOf(agent: Pick<AgentFacts, 'fleet'>): FleetPlan | undefined;
}

interface Extras {
  /** Name these where some may have none of the agents. */
  fleets?: string[];
  /** Versions that the caller will put to the gate, for which it needs every agent's build. */
  gated?: string[];
}

export async function readSurroundings(
  db: Db,
  agents: AgentFacts[],
  { fleets = distinct(agents.map((agent) => agent.fleet)), gated }: Extras = {},
): Promise<Surroundings> {
  const plans = await readPlans(db, fleets);
  const own = agents.flatMap((agent) => [
    agent.claim?.version,
    agent.pinVersion,
    agent.goodVersion,
  ]);
  const versionIds = distinct([...versionsServedBy(plans.values()), ...own, ...(gated ?? [])]);
  const atTheGate = gated ? agents : agents.filter(dependsOnBuild);
  return {
    planOf: ({ fleet }) => (fleet === null ? undefined : plans.get(fleet)),
    versions: await readVersionRefs(db, versionIds),
    builds: await readInventories(db, distinct(atTheGate.map(({ buildId }) => buildId))),
  };
}

/** The same for members of one fleet. */
export async function readFleetSurroundings(
  db: Db,
  fleet: string,
  members: AgentFacts[],
  gated?: string[],
): Promise<{ plan: FleetPlan; known: Known }> {
  const known = await readSurroundings(db, members, { fleets: [fleet], gated });
  return { plan: known.planOf({ fleet }) ?? noSuchFleet(fleet), known };
}
