import { FORWARD_STATES, subjectOf, type Rollout } from '../../domain/rollout/model.js';
import { stillNeeded } from '../../domain/upgrade/model.js';
import { carryOver, pinHeld } from '../../store/holds.js';
import { saveRollout } from '../../store/rollouts.js';
import type { Tx } from '../transaction.js';
import { breakOff, decide } from './transitions.js';

/**
 * Ends `live` and saves `next` in its place. The agents that it had admitted stay as they are
 * until `next` admits them, and keep their way back. A config's rollback has sent them on theirs.
 */
export async function replace(tx: Tx, live: Rollout, next: Rollout): Promise<void> {
  const holdsAgents = FORWARD_STATES.includes(live.state);
  const successor = `Rollout ${next.id} of ${subjectOf(next)} goes on from here.`;
  await breakOff(tx, live, `${tx.signed('Replaced')} ${successor}`);
  live.supersededBy = next.version;
  live.replacedBy = next.id;
  await decide(tx, live, 'supersede');

  if (live.upgrade && next.upgrade) next.upgrade.packages = stillNeeded(live.upgrade, next.version);
  await saveRollout(tx.db, next);
  if (!holdsAgents) return;
  const held = await carryOver(tx.db, live, next);
  if (next.sort === 'config') await pinHeld(tx.db, next.id, held);
  tx.touch('agents', held);
}
