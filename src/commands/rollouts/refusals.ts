import type { Rollout } from '../../domain/rollout/model.js';
import type { Skip } from '../../domain/rollout/screening.js';
import { Targets } from '../../store/entities/rollouts.js';
import type { Entrant } from '../../store/evidence.js';
import { updateAll } from '../../store/batches.js';
import type { Tx } from '../transaction.js';

/** An agent can change while it waits for its turn. Returns those that may still be admitted. */
export async function turnAway(
  tx: Tx,
  rollout: Rollout,
  entrants: Entrant[],
  skipOf: (entrant: Entrant) => Skip | undefined,
): Promise<Entrant[]> {
  const refusals = entrants.flatMap((entrant) => {
    const { agentId, attempt } = entrant.target;
    const error = skipOf(entrant)?.reason;
    // The failure of one that waits for a retry stands.
    const state = attempt === null ? ('skipped' as const) : ('failed' as const);
    return error ? { rolloutId: rollout.id, agentId, state, error } : [];
  });
  await updateAll(tx.db, Targets, refusals, {
    where: ['rolloutId', 'agentId'],
    set: ['state', 'error'],
  });
  return entrants.filter((entrant) => !skipOf(entrant));
}
