import { distinct, groupBy } from '../domain/collections.js';
import type { DomainError } from '../domain/errors.js';
import { agentsMatching, compileClaims, overlapOf } from '../domain/fleet/ownership.js';
import { ruleKeys, type RuledFleet } from '../domain/fleet/ownership.js';
import { assignAgents, readSubjects, type OwnedSubject } from '../store/agents.js';
import type { Db } from '../store/database.js';
import { readRules } from '../store/fleets.js';
import { readComingRules } from '../store/proposals.js';
import { reroute } from './routing.js';
import type { Scope, Tx } from './transaction.js';

// Callers that write hold the membership lock: see `lockMembership`.

export const fleetScope = (name: string): Scope => ({ subject: `fleet/${name}`, fleets: [name] });

/** Each unassigned agent that matches exactly one fleet joins it. Without `ids`, all are tried. */
export async function joinByRule(tx: Tx, ids?: string[]): Promise<void> {
  if (ids?.length === 0) return;
  const fleets = await readRules(tx.db);
  const keys = ruleKeys(fleets);
  if (keys.length === 0) return;

  const unassigned = await readSubjects(tx.db, keys, { assigned: false, ids });
  for (const [fleet, agents] of groupBy(unassigned, compileTaker(fleets))) {
    if (fleet !== undefined) await join(tx, fleet, agents);
  }
}

/** Gives the one fleet whose rules would take an agent that has none. */
export function compileTaker(fleets: RuledFleet[]): (agent: OwnedSubject) => string | undefined {
  const claimsOn = compileClaims(fleets);
  return (agent) => {
    // Before its description, an agent would match every `not`.
    const claims = agent.described ? claimsOn(agent) : [];
    return claims.length === 1 ? claims[0] : undefined;
  };
}

async function join(tx: Tx, fleet: string, agents: { id: string }[]): Promise<void> {
  const ids = agents.map(({ id }) => id);
  const joined = await assignAgents(tx.db, ids, fleet);
  if (joined.length === 0) return;
  tx.touch('agents', joined);
  await reroute(tx, { ids: joined });
  tx.audit('fleet.join', { ...fleetScope(fleet), agents: joined }, { after: { by: 'rule' } });
}

/** The rules in effect, and those that running proposals are about to put in their place. */
export async function readPresentAndComingRules(db: Db): Promise<RuledFleet[]> {
  return [...(await readRules(db)), ...(await readComingRules(db))];
}

export interface MembershipPreview {
  /** Unassigned agents that would join. */
  joining: OwnedSubject[];
  /** Agents that the rules match, but that stay in the other fleet that owns them. */
  ownedElsewhere: OwnedSubject[];
  /** Agents that the rules match, but that a person removed or moved. */
  excluded: OwnedSubject[];
  /** The other fleets that would get an agent over which they are in conflict with this one. */
  gaining: string[];
}

/** Refuses rules that overlap another fleet's, and says whom they would bring. */
export async function previewRules(db: Db, fleet: RuledFleet): Promise<MembershipPreview> {
  const { agents, matches, excluded, overlap } = await matchRules(db, fleet);
  if (overlap) throw overlap;

  const others = (await readRules(db)).filter(({ name }) => name !== fleet.name);
  const takerOf = compileTaker([fleet, ...others]);
  return {
    ...sharesOf(fleet.name, matches),
    excluded,
    gaining: distinct(agents.filter(isAvailable).map(takerOf)).filter(
      (name) => name !== fleet.name,
    ),
  };
}

/**
 * The same for several fleets whose rules change together, each against the new rules of the
 * others. It reads the agents once. The function that it returns refuses an overlap.
 */
export async function previewRulesTogether(
  db: Db,
  changing: RuledFleet[],
): Promise<(fleet: RuledFleet) => MembershipPreview> {
  const names = new Set(changing.map(({ name }) => name));
  const staying = (await readPresentAndComingRules(db)).filter(({ name }) => !names.has(name));
  const all = [...changing, ...staying];
  const agents = (await readSubjects(db, ruleKeys(all))).filter(({ described }) => described);
  const [changingClaimsOn, stayingClaimsOn] = [compileClaims(changing), compileClaims(staying)];
  const claims = agents.flatMap((agent) => {
    const fleets = changingClaimsOn(agent);
    const isContested =
      fleets.length > 1 || (fleets.length > 0 && stayingClaimsOn(agent).length > 0);
    return fleets.map((fleet) => ({ fleet, agent, isContested }));
  });
  const byFleet = groupBy(claims, ({ fleet }) => fleet);
  const removed = agents.filter(({ excluded }) => excluded.length > 0);

  return ({ name, rules }) => {
    const own = byFleet.get(name) ?? [];
    const contested = own.filter(({ isContested }) => isContested).map(({ agent }) => agent);
    const others = contested.length > 0 ? all.filter((other) => other.name !== name) : [];
    const overlap = overlapOf(contested, others);
    if (overlap) throw overlap;
    const excluded = removed.filter((agent) => agent.excluded.includes(name));
    const matches = own.map(({ agent }) => agent);
    return { ...sharesOf(name, matches), excluded: agentsMatching(rules, excluded), gaining: [] };
  };
}

function sharesOf(
  name: string,
  matches: OwnedSubject[],
): Pick<MembershipPreview, 'joining' | 'ownedElsewhere'> {
  return {
    joining: matches.filter(isAvailable),
    ownedElsewhere: matches.filter(({ fleet }) => fleet !== null && fleet !== name),
  };
}

function isAvailable({ fleet, claim }: OwnedSubject): boolean {
  return fleet === null && claim === null;
}

interface Matching {
  agents: OwnedSubject[];
  matches: OwnedSubject[];
  excluded: OwnedSubject[];
  overlap: DomainError | undefined;
}

/** With `enrolledBy`, agents that came later do not count. */
export async function matchRules(db: Db, fleet: RuledFleet, enrolledBy?: Date): Promise<Matching> {
  const others = (await readPresentAndComingRules(db)).filter(({ name }) => name !== fleet.name);
  const agents = (await readSubjects(db, ruleKeys([fleet, ...others]))).filter(
    ({ described, createdAt }) => described && (!enrolledBy || createdAt <= enrolledBy),
  );
  const all = groupBy(agentsMatching(fleet.rules, agents), (agent) =>
    agent.excluded.includes(fleet.name),
  );
  const matches = all.get(false) ?? [];
  return { agents, matches, excluded: all.get(true) ?? [], overlap: overlapOf(matches, others) };
}
