import type { Fleet } from '../../domain/fleet/schema.js';
import { currentWave, type Rollout } from '../../domain/rollout/model.js';
import type { Phase, Standing, Step } from '../../domain/rollout/standing.js';
import { callDueInMs, errandOf } from '../../domain/upgrade/model.js';
import { readVantage, type Vantage } from '../../store/evidence.js';
import { lockRollout, saveRollout } from '../../store/rollouts.js';
import { Pace } from '../pace.js';
import type { Tx } from '../transaction.js';

/** In case a signal is lost. A rollout that waits for a person looks less often. */
const SLOW_TIMER_MS = { active: 10_000, held: 60_000 };

export interface StepContext {
  tx: Tx;
  rollout: Rollout;
  fleet: Fleet;
  vantage: Vantage;
  /** Asks for the next step within this time, even without a signal. */
  recheckIn: (millis: number) => void;
  /** What the running wave waits for, if its tally does not show that. */
  holdup?: string;
}

/** Runs one step of the workflow. Any step may run twice, or late, and then does no harm. */
export async function runStep(
  tx: Tx,
  { rolloutId, epoch }: Step,
  phase: Phase,
  work: (context: StepContext) => Promise<void>,
): Promise<Standing> {
  const { rollout, fleet } = await lockRollout(tx.db, rolloutId);
  if (!fleet || rollout.epoch !== epoch || phaseOf(rollout) !== phase) return standingOf(rollout);

  const vantage = await readVantage(tx.db);
  const slowMs = phase === 'held' ? SLOW_TIMER_MS.held : SLOW_TIMER_MS.active;
  const pace = new Pace(slowMs, vantage, tx.now);

  const before = JSON.stringify(rollout);
  const waveBefore = rollout.wave;
  await work({ tx, rollout, fleet, vantage, recheckIn: pace.recheckIn });
  if (JSON.stringify(rollout) !== before) await saveRollout(tx.db, rollout);

  const movedOn = phaseOf(rollout) !== phase || rollout.wave !== waveBefore;
  const callDueMs = callDueInMs(rollout, tx.now);
  if (callDueMs) pace.recheckIn(callDueMs);
  return { ...standingOf(rollout, movedOn ? 0 : pace.waitMs), errand: errandOf(rollout, tx.now) };
}

export function standingOf(rollout: Rollout, waitMs = 0): Standing {
  const { state, wave, epoch } = rollout;
  return { phase: phaseOf(rollout), state, wave, epoch, waitMs };
}

function phaseOf(rollout: Rollout): Phase {
  if (rollout.endedAt !== null) return 'ended';
  if (rollout.state === 'rolling_back') return 'verify_rollback';
  if (rollout.state !== 'running') return 'held';
  const { state } = currentWave(rollout);
  if (state === 'pending') return 'open_wave';
  return state === 'running' ? 'watch_wave' : 'promote';
}
