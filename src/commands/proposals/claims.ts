import type { MembershipProposal } from '../../domain/proposal/model.js';
import { claimAsItIs } from '../../domain/proposal/placement.js';
import { updateAgents } from '../../store/agents.js';
import { releaseClaims } from '../../store/movers.js';
import { readTargets, updateTargets } from '../../store/proposal-targets.js';
import { joinByRule } from '../membership.js';
import type { Tx } from '../transaction.js';
import { assertUnclaimed, readScene } from './scene.js';

// Callers hold the locks of `lockSides`.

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
