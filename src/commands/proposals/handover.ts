import type { Claim } from '../../domain/offer/choose.js';
import type { Place } from '../../domain/proposal/model.js';
import { rolloutWorkflowId, type RolloutSignal } from '../../domain/rollout/standing.js';
import { updateAgents } from '../../store/agents.js';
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
    'priorVersion',
    'pin',
    'pinVersion',
    'pinUntil',
    'variants',
    'claim',
  ]);
  tx.touch('agents', ids);
}

/** No gateway tells a rollout about an agent that is not its own any more. */
export function wakeRollouts(tx: Tx, ids: string[]): void {
  for (const id of ids) tx.signal(rolloutWorkflowId(id), 'progress' satisfies RolloutSignal);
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
