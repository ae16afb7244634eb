import { distinct } from '../../domain/collections.js';
import { conflict } from '../../domain/errors.js';
import { compileSelection, flagKeys } from '../../domain/flag/selection.js';
import { compileClaims, ruleKeys } from '../../domain/fleet/ownership.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { destinationOf, sourceOf, type Route } from '../../domain/proposal/change.js';
import type { Mover, Scene } from '../../domain/proposal/placement.js';
import { lockAgents } from '../../store/agents.js';
import { Flags } from '../../store/entities/fleets.js';
import { lockFleets, readSurroundings } from '../../store/fleets.js';
import { lockMembership } from '../../store/locks.js';
import { readMovers } from '../../store/movers.js';
import { readPresentAndComingRules } from '../membership.js';
import type { Tx } from '../transaction.js';

export function sidesOf({ fleet, to }: Route): string[] {
  return distinct([fleet, to]);
}

/** Holds still the rules, and all that the fleets on both sides serve. */
export async function lockSides(tx: Tx, route: Route, changesRules = false): Promise<Fleet[]> {
  await lockMembership(tx.db, changesRules ? 'exclusive' : 'shared');
  return lockFleets(tx.db, sidesOf(route));
}

/** Locks and reads these agents, in this order. `versions` are those that they may be sent. */
export async function readScene(
  { db, isDryRun }: Tx,
  route: Route,
  ids: string[],
  versions: (string | null | undefined)[] = [],
): Promise<{ agents: Mover[]; scene: Scene }> {
  const destination = destinationOf(route);
  const rules = sourceOf(route) === null ? [] : await readPresentAndComingRules(db);
  const flags =
    destination === null ? [] : await db.findBy(Flags, { fleet: destination, enabled: true });
  if (!isDryRun) await lockAgents(db, ids);
  const agents = await readMovers(db, ids, [...ruleKeys(rules), ...flagKeys(flags)]);
  const extras = { fleets: sidesOf(route), gated: distinct(versions) };
  const known = await readSurroundings(db, agents, extras);
  const scene: Scene = {
    known,
    planOf: (agent) => known.planOf(agent),
    destination: known.planOf({ fleet: destination }),
    variantsFor: compileSelection(flags),
    claimsOn: compileClaims(rules),
  };
  return { agents, scene };
}

export function assertUnclaimed(agents: Pick<Mover, 'name' | 'claim'>[]): void {
  const busy = agents.find(({ claim }) => claim !== null);
  if (!busy) return;
  throw conflict(
    'agent_busy',
    `Proposal ${busy.claim?.proposal} has claimed agent ${busy.name}.`,
    'Let that end, or cancel it.',
  );
}
