import { choose } from '../../domain/offer/choose.js';
import type { MembershipProposal } from '../../domain/proposal/model.js';
import { claimAsItIs } from '../../domain/proposal/placement.js';
import { lockAgents, readMemberFacts, updateAgents } from '../../store/agents.js';
import { readFleetSurroundings } from '../../store/fleets.js';
import { claimedOn, releaseClaims } from '../../store/movers.js';
import { readTargets, updateTargets } from '../../store/proposal-targets.js';
import { joinByRule } from '../membership.js';
import type { Tx } from '../transaction.js';
import { assertUnclaimed, readScene } from './scene.js';

// Callers hold the locks of the fleets concerned.

/** From here to `releaseTargets`, only this proposal changes their owner or their offer. */
export async function claimTargets(tx: Tx, { id, change }: MembershipProposal): Promise<void> {
  const targets = await readTargets(tx.db, id);
  const ids = targets.map(({ agentId }) => agentId);
  const { agents, scene } = await readScene(tx, change, ids);
  assertUnclaimed(agents);
  const claims = agents.map((agent) => ({ id: agent.id, claim: claimAsItIs(agent, id, scene) }));
  const claimed = new Set(await updateAgents(tx.db, claims, ['claim']));
  tx.touch('agents', [...claimed]);

  const error = 'Its record was deleted before the proposal ran.';
  const gone = targets.filter(({ agentId }) => !claimed.has(agentId));
  await updateTargets(
    tx.db,
    gone.map((target) => ({ ...target, error })),
  );
}

/** Rules, which have left them alone meanwhile, then get their turn. */
export async function releaseTargets(tx: Tx, { id }: MembershipProposal): Promise<void> {
  const released = await releaseClaims(tx.db, id);
  tx.touch('agents', released);
  await joinByRule(tx, released);
}

/** A claim must not hold an agent on the version of a flag that has been withdrawn. */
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
