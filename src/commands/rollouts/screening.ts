import type { AgentFacts } from '../../domain/offer/resolve.js';
import type { Rollout } from '../../domain/rollout/model.js';
import { Screening } from '../../domain/rollout/screening.js';
import { readFleetSurroundings } from '../../store/fleets.js';
import type { Tx } from '../transaction.js';

export async function screen(
  tx: Tx,
  { fleet, version, policy }: Pick<Rollout, 'fleet' | 'version' | 'policy'>,
  agents: AgentFacts[],
): Promise<Screening> {
  const { plan, known } = await readFleetSurroundings(tx.db, fleet, agents, [version]);
  return new Screening(plan, known, { version, allowUnknown: policy.allowUnknown });
}
