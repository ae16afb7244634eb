import { distinct } from '../../domain/collections.js';
import { choose } from '../../domain/offer/choose.js';
import { isReverted, versionsServedBy } from '../../domain/offer/plan.js';
import { destinationOf } from '../../domain/proposal/change.js';
import type { MembershipProposal } from '../../domain/proposal/model.js';
import { lockAgents, readMemberFacts, updateAgents } from '../../store/agents.js';
import { readFleetSurroundings, readPlans } from '../../store/fleets.js';
import { claimedOn } from '../../store/movers.js';
import { readTargets } from '../../store/proposal-targets.js';
import type { Tx } from '../transaction.js';
import { digestOfFact } from './facts.js';

// A revert, or a flag that is switched off, ends an incident. No proposal may stand in its way.

/** Lets claimed members go back from these versions. The caller holds the fleet's lock. */
export async function withdrawFromClaims(tx: Tx, fleet: string, versions: string[]): Promise<void> {
  const ids = await claimedOn(tx.db, fleet, versions);
  if (ids.length === 0) return;
  await lockAgents(tx.db, ids);
  const agents = await readMemberFacts(tx.db, { fleet, ids });
  const { plan, known } = await readFleetSurroundings(tx.db, fleet, agents);
  const claims = agents.flatMap(({ claim, ...agent }) => {
    const { version } = choose({ ...agent, claim: null }, plan, known);
    return claim ? { id: agent.id, claim: { ...claim, version } } : [];
  });
  tx.touch('agents', await updateAgents(tx.db, claims, ['claim']));
}

/** A version that the present batch would get, though the destination has gone back from it. */
export async function findWithdrawn(
  { db }: Tx,
  { id, change, batch, reliances }: MembershipProposal,
): Promise<string | undefined> {
  const fleet = destinationOf(change);
  const isServedOne = change.configPolicy === 'deploy' && change.version === undefined;
  const plan = isServedOne && fleet !== null && (await readPlans(db, [fleet])).get(fleet);
  if (!plan) return undefined;

  const served = versionsServedBy([plan]);
  const wanted = distinct((await readTargets(db, id, batch)).map(({ version }) => version));
  const unserved = wanted.find((version) => !served.includes(version));
  if (unserved === undefined) return undefined;
  // A deploy that merely replaced it waits for the proposal's end.
  for (const { fact, digest } of reliances) {
    const isWayBack =
      fact.of === 'flags' ||
      (fact.of === 'default' && isReverted(plan.defaults.get(fact.agentType)));
    if (isWayBack && (await digestOfFact(db, fact)) !== digest) return unserved;
  }
  return undefined;
}
