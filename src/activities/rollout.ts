import { promote, verifyRollback } from '../commands/rollouts/endings.js';
import { standingOf } from '../commands/rollouts/step.js';
import { openWave, watchAdmitted, watchWave } from '../commands/rollouts/waves.js';
import type { Tx } from '../commands/transaction.js';
import type { Standing, Step } from '../domain/rollout/standing.js';
import type { Logger } from '../server/logger.js';
import type { Database } from '../store/database.js';
import { getRollout } from '../store/rollouts.js';
import { attend } from './attend.js';
import { runLoggedStep } from './logged-step.js';

type StepActivity = (step: Step) => Promise<Standing>;

export interface RolloutActivities {
  readRollout: (rolloutId: string) => Promise<Standing>;
  openWave: StepActivity;
  watchWave: StepActivity;
  watchAdmitted: StepActivity;
  promote: StepActivity;
  verifyRollback: StepActivity;
}

export function rolloutActivities(database: Database, log: Logger): RolloutActivities {
  const asActivity =
    (command: (tx: Tx, step: Step) => Promise<Standing>): StepActivity =>
    (step) =>
      attend(runLoggedStep(database, log, (tx) => command(tx, step)));

  return {
    readRollout: async (id) => standingOf(await attend(getRollout(database.manager, id))),
    openWave: asActivity(openWave),
    watchWave: asActivity(watchWave),
    watchAdmitted: asActivity(watchAdmitted),
    promote: asActivity(promote),
    verifyRollback: asActivity(verifyRollback),
  };
}
