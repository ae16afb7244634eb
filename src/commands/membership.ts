import { groupBy } from '../domain/collections.js';
import { conflict, invalid } from '../domain/errors.js';
import { agentsMatching, assertNoOverlap, compileClaims } from '../domain/fleet/ownership.js';
import { ruleKeys, type RuledFleet } from '../domain/fleet/ownership.js';
import { assignAgents, readSubjects, type OwnedSubject } from '../store/agents.js';
import { readRules } from '../store/fleets.js';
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

  const claimsOn = compileClaims(fleets);
  const unassigned = await readSubjects(tx.db, keys, { assigned: false, ids });
  const byFleet = groupBy(unassigned, (agent) => {
    // Before its description, an agent would match every `not`.
    const claims = agent.described ? claimsOn(agent) : [];
    return claims.length === 1 ? claims[0] : undefined;
  });
  for (const [fleet, agents] of byFleet) {
    if (fleet !== undefined) await join(tx, fleet, agents, 'rule');
  }
}

export async function join(
  tx: Tx,
  fleet: string,
  agents: { id: string }[],
  by: 'rule' | 'choice',
): Promise<void> {
  const ids = agents.map(({ id }) => id);
  const joined = await assignAgents(tx.db, ids, { fleet, explicit: by === 'choice' });
  if (joined.length === 0) return;
  tx.touch('agents', joined);
  await reroute(tx, { ids: joined });
  tx.audit('fleet.join', { ...fleetScope(fleet), agents: joined }, { after: { by } });
}

export interface MembershipPreview {
  /** Unassigned agents that would join. */
  joining: OwnedSubject[];
  /** Agents that the rules match, but that stay in the other fleet that owns them. */
  ownedElsewhere: OwnedSubject[];
}

/** Refuses rules that overlap another fleet's, and says whom they would bring. */
export async function previewRules(tx: Tx, fleet: RuledFleet): Promise<MembershipPreview> {
  const others = (await readRules(tx.db)).filter(({ name }) => name !== fleet.name);
  const agents = await readSubjects(tx.db, ruleKeys([fleet, ...others]));
  const described = agents.filter((agent) => agent.described);
  const matches = agentsMatching(fleet.rules, described);
  assertNoOverlap(matches, others);
  return {
    joining: matches.filter((agent) => agent.fleet === null),
    ownedElsewhere: matches.filter((agent) => agent.fleet !== null && agent.fleet !== fleet.name),
  };
}

/** Refuses agents that do not exist or already have a fleet. */
export async function availableAgents(tx: Tx, ids: string[]): Promise<OwnedSubject[]> {
  if (ids.length === 0) return [];
  const agents = await readSubjects(tx.db, [], { ids });
  const known = new Set(agents.map(({ id }) => id));
  const missing = ids.find((id) => !known.has(id));
  if (missing) {
    throw invalid(
      'unknown_agent',
      `There is no agent ${missing}.`,
      'List the agents for their ids.',
    );
  }
  const owned = agents.find((agent) => agent.fleet !== null);
  if (owned) {
    throw conflict(
      'agent_assigned',
      `Agent ${owned.name} already belongs to fleet "${owned.fleet}".`,
      'An agent has one fleet: choose from the unassigned agents.',
    );
  }
  return agents;
}
