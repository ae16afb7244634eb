import type { MembershipProposal } from '../../domain/proposal/model.js';
import { claimAsItIs } from '../../domain/proposal/placement.js';
import { lockAgents, updateAgents } from '../../store/agents.js';
import { releaseClaims } from '../../store/movers.js';
import { readTargets, updateTargets } from '../../store/proposal-targets.js';
import { assertNotInGit } from '../gitops/guard.js';
import { joinByRule } from '../membership.js';
import type { Tx } from '../transaction.js';
import { assertFresh } from './lapses.js';
import { assertUnclaimed, lockSides, readScene } from './scene.js';
import { assertNoRulesComing } from './snapshot.js';

export async function claimReviewed(tx: Tx, proposal: MembershipProposal): Promise<void> {
  const { change } = proposal;
  await lockSides(tx, change, !!change.rules);
  const ids = (await readTargets(tx.db, proposal.id)).map(({ agentId }) => agentId);
  await lockAgents(tx.db, ids);
  await assertFresh(tx, proposal);
  if (change.rules) {
    await assertNotInGit(tx, change.fleet);
    await assertNoRulesComing(tx, change.fleet);
  }
  await claimTargets(tx, proposal);
}

// Callers of the two below hold the locks of `lockSides`.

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
