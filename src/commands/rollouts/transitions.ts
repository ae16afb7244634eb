import {
  currentWave,
  subjectOf,
  type PauseCause,
  type Rollout,
} from '../../domain/rollout/model.js';
import { ROLLOUT_WORKFLOW, rolloutWorkflowId } from '../../domain/rollout/standing.js';
import type { RolloutInput, RolloutSignal } from '../../domain/rollout/standing.js';
import { isUpgrade } from '../../domain/upgrade/model.js';
import { takeOnHeld } from '../../store/holds.js';
import { saveRollout } from '../../store/rollouts.js';
import { nextNumber } from '../../store/sql.js';
import { abandonUndecided, returnToFallbacks, skipUnadmitted } from '../../store/targets.js';
import type { Scope, Tx } from '../transaction.js';
import { sendBack, standDown } from '../upgrades/orders.js';
import { notify } from './news.js';

// The changes of state that people and the workflow share. They change `rollout` in place, under
// its fleet's lock; `decide` or the workflow's step then saves it.

export function rolloutScope({ id, fleet }: Pick<Rollout, 'id' | 'fleet'>): Scope {
  return { subject: `rollout/${id}`, fleets: [fleet] };
}

/** Records something that happened to the rollout, with its present reason. */
export function announce(tx: Tx, event: string, rollout: Rollout, details: object = {}): void {
  const { state, wave, reason, version } = rollout;
  tx.audit(`rollout.${event}`, rolloutScope(rollout), {
    after: { state, wave, version, reason, ...details },
  });
}

/** Saves a person's decision, and wakes the workflow to read it. */
export async function decide(tx: Tx, rollout: Rollout, signal: RolloutSignal): Promise<void> {
  rollout.epoch += 1;
  await saveRollout(tx.db, rollout);
  tx.signal(rolloutWorkflowId(rollout.id), signal, { wave: rollout.wave });
}

export function startWorkflow(tx: Tx, rollout: Rollout): void {
  const { id, fleet } = rollout;
  tx.startWorkflow({
    workflowId: rolloutWorkflowId(id),
    name: ROLLOUT_WORKFLOW,
    payload: { rolloutId: id, fleet } satisfies RolloutInput,
    summary: `Roll out ${subjectOf(rollout)} to fleet ${fleet}`,
  });
}

export function pause(rollout: Rollout, cause: PauseCause, reason: string): void {
  rollout.state = 'paused';
  rollout.pauseCause = cause;
  rollout.reason = reason;
}

export function unpause(rollout: Rollout, reason: string): void {
  const isWaiting = currentWave(rollout).state === 'waiting_approval';
  rollout.state = isWaiting ? 'waiting_approval' : 'running';
  rollout.pauseCause = null;
  rollout.reason = isWaiting ? `Wave ${rollout.wave} waits for approval.` : reason;
}

/** Takes effect on commit: gateways read it from Postgres, and need no workflow to act. */
export async function beginRollback(tx: Tx, rollout: Rollout, reason: string): Promise<void> {
  rollout.state = 'rolling_back';
  rollout.pauseCause = null;
  rollout.reason = reason;
  rollout.rollbackAt = tx.now;
  rollout.rollbackAttempt = await nextNumber(tx.db, 'attempts');
  await takeOnHeld(tx.db, rollout);
  await cancelWaves(tx, rollout, 'The rollout was rolled back before its turn.');
  tx.touch('fleets', [rollout.fleet]);
  if (isUpgrade(rollout)) return sendBack(tx, rollout, rollout.rollbackAttempt);
  tx.touch('agents', await returnToFallbacks(tx.db, rollout.id, rollout.rollbackAttempt));
}

export async function supersede(tx: Tx, rollout: Rollout, version: string): Promise<void> {
  await breakOff(tx, rollout, `${tx.actor.name} made version ${version} the default.`);
  rollout.supersededBy = version;
  await decide(tx, rollout, 'supersede');
}

/** Ends it where it stands, and sends nobody back. */
export async function breakOff(tx: Tx, rollout: Rollout, reason: string): Promise<void> {
  await end(tx, rollout, 'superseded', reason);
  await cancelWaves(tx, rollout, 'The rollout was superseded before its turn.');
  await abandonUndecided(tx.db, rollout.id);
}

type Ending = 'completed' | 'rolled_back' | 'rollback_failed' | 'superseded';

export async function end(tx: Tx, rollout: Rollout, state: Ending, reason: string): Promise<void> {
  rollout.state = state;
  rollout.pauseCause = null;
  rollout.reason = reason;
  rollout.endedAt = tx.now;
  tx.touch('fleets', [rollout.fleet]);
  if (isUpgrade(rollout)) await standDown(tx, rollout);
  announce(tx, state, rollout);
  if (state !== 'superseded') await notify(tx, state, rollout);
}

async function cancelWaves(tx: Tx, rollout: Rollout, why: string): Promise<void> {
  for (const wave of rollout.waves) {
    if (['pending', 'waiting_approval', 'running'].includes(wave.state)) wave.state = 'cancelled';
  }
  await skipUnadmitted(tx.db, rollout.id, why);
}
