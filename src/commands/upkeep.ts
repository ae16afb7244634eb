import { IsNull } from 'typeorm';
import { groupBy } from '../domain/collections.js';
import { toMillis } from '../domain/duration.js';
import { EnrollmentTokens } from '../store/entities/access.js';
import { Rollouts } from '../store/entities/rollouts.js';
import { liveProposals } from '../store/proposals.js';
import { removeLongOffline } from '../store/upkeep.js';
import { reviveDeliveries } from './notifications.js';
import { startWorkflow as startProposalWorkflow } from './proposals/transitions.js';
import { requestRederivation } from './rederive.js';
import { startWorkflow } from './rollouts/transitions.js';
import type { Tx } from './transaction.js';

const AGENTS_PER_PASS = 10_000;

/** Asks for the workflow of all that is unfinished. Where one is running, that changes nothing. */
export async function reviveWorkflows(tx: Tx): Promise<number> {
  const live = await tx.db.findBy(Rollouts, { endedAt: IsNull() });
  for (const rollout of live) startWorkflow(tx, rollout);
  const proposals = await liveProposals(tx.db);
  for (const proposal of proposals) startProposalWorkflow(tx, proposal);
  await reviveDeliveries(tx);
  await requestRederivation(tx);
  return live.length + proposals.length;
}

export async function expireAgents(tx: Tx, defaultRetention: string): Promise<number> {
  const tokens = await tx.db.find(EnrollmentTokens);
  const periods = tokens.map(({ id, retention }) => ({
    tokenId: id,
    ms: toMillis(retention ?? defaultRetention),
  }));
  const removed = await removeLongOffline(tx.db, periods, AGENTS_PER_PASS);
  for (const [fleet, agents] of groupBy(removed, (agent) => agent.fleet)) {
    const ids = agents.map(({ id }) => id);
    tx.touch('agents', ids);
    tx.audit('agent.expire', { subject: 'agents', fleets: [fleet], agents: ids });
  }
  return removed.length;
}
