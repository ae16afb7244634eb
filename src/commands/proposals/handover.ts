import type { Claim } from '../../domain/offer/choose.js';
import type { Place, ProposalTarget } from '../../domain/proposal/model.js';
import type { Mover } from '../../domain/proposal/placement.js';
import { rolloutWorkflowId, type RolloutSignal } from '../../domain/rollout/standing.js';
import { updateAgents } from '../../store/agents.js';
import { readInstallers } from '../../store/package-orders.js';
import { fleetScope } from '../membership.js';
import type { Tx } from '../transaction.js';

// What a change of owner consists of, forwards and backwards.

interface PlacedAgent extends Place {
  id: string;
  variants: string[];
  claim: Claim | null;
}

export async function writePlaces(tx: Tx, moves: { agent: PlacedAgent }[]): Promise<void> {
  const agents = moves.map(({ agent }) => agent);
  const ids = await updateAgents(tx.db, agents, [
    'fleet',
    'explicit',
    'excluded',
    'tenure',
    'priorVersion',
    'pin',
    'pinVersion',
    'pinUntil',
    'variants',
    'claim',
  ]);
  tx.touch('agents', [...ids, ...(await readInstallers(tx.db, ids))]);
}

/** No gateway tells a rollout about an agent that is not its own any more. */
export function wakeRollouts(tx: Tx, ids: string[]): void {
  for (const id of ids) tx.signal(rolloutWorkflowId(id), 'progress' satisfies RolloutSignal);
}

/** Each target with its agent, less those whose record is gone. */
export function pairUp(targets: ProposalTarget[], agents: Mover[]): [ProposalTarget, Mover][] {
  const byId = new Map(agents.map((agent) => [agent.id, agent]));
  return targets.flatMap((target) => {
    const agent = byId.get(target.agentId);
    return agent ? [[target, agent]] : [];
  });
}

interface Handover {
  from: string | null;
  to: string | null;
  by: 'choice' | 'rule' | 'compensation';
}

export function auditHandover(tx: Tx, targets: { agentId: string }[], handover: Handover): void {
  const { from, to, by } = handover;
  const agents = targets.map(({ agentId }) => agentId);
  if (agents.length === 0) return;
  if (from !== null)
    tx.audit('fleet.leave', { ...fleetScope(from), agents }, { after: { by, to } });
  if (to !== null) tx.audit('fleet.join', { ...fleetScope(to), agents }, { after: { by, from } });
}
