import type { AgentFacts } from '../../domain/offer/resolve.js';
import type { Rollout } from '../../domain/rollout/model.js';
import { Screening, type Screen } from '../../domain/rollout/screening.js';
import { isUpgrade } from '../../domain/upgrade/model.js';
import type { Db } from '../../store/database.js';
import { readFleetSurroundings } from '../../store/fleets.js';
import { screenHosts } from '../upgrades/screening.js';

export async function screenForConfig(
  db: Db,
  { fleet, version, policy }: Pick<Rollout, 'fleet' | 'version' | 'policy'>,
  agents: AgentFacts[],
): Promise<Screening> {
  const { plan, known } = await readFleetSurroundings(db, fleet, agents, [version]);
  return new Screening(plan, known, { version, allowUnknown: policy.allowUnknown });
}

export function screen(
  db: Db,
  rollout: Rollout,
  agents: (AgentFacts & { id: string })[],
): Promise<Screen> {
  return isUpgrade(rollout)
    ? screenHosts(db, rollout, agents)
    : screenForConfig(db, rollout, agents);
}
