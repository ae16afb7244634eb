import type { ErrandActivities } from '../activities/errands.js';
import type { RolloutActivities } from '../activities/rollout.js';
import { ROLLOUT_SIGNALS, type RolloutInput, type Standing } from '../domain/rollout/standing.js';
import { follow, outboundSteps, steps } from './follow.js';

/** Far below Temporal's limits on events and signals, and quick to replay after a crash. */
const LONGEST_HISTORY = 2000;

export async function rolloutWorkflow(input: RolloutInput): Promise<string> {
  const { rolloutId } = input;
  const step = stepsOf(rolloutId);
  const rollout = await follow({
    input,
    longestHistory: LONGEST_HISTORY,
    signals: ROLLOUT_SIGNALS,
    read: () => steps<RolloutActivities>('Read the rollout').readRollout(rolloutId),
    describe: ({ wave, state }) => `Wave ${wave}: ${state}`,
  });

  // Once for each wave. A pause, an approval or a rollback can end any of these phases.
  while (rollout.isIn('held', 'open_wave', 'watch_wave', 'promote')) {
    await rollout.during('held', step('watchAdmitted', 'Watch the admitted agents'));
    await rollout.during('open_wave', step('openWave', 'Open wave #'));
    await rollout.during('watch_wave', step('watchWave', 'Tally wave #'));
    await rollout.during('promote', step('promote', 'Make the version the default'));
  }

  await rollout.during('verify_rollback', step('verifyRollback', 'Check that the agents are back'));
  return rollout.standing().state;
}

type StepName = Exclude<keyof RolloutActivities, 'readRollout'>;

/**
 * In a summary, `#` stands for the wave's number. A step of an upgrade may leave an errand: to find
 * packages, or to call the executor.
 */
function stepsOf(
  rolloutId: string,
): (name: StepName, summary: string) => (standing: Standing) => Promise<Standing> {
  return (name, summary) =>
    async ({ wave, epoch }) => {
      const activities = steps<RolloutActivities>(summary.replace('#', String(wave)));
      const next = await activities[name]({ rolloutId, epoch });
      if (next.errand === undefined) return next;
      await outboundSteps<ErrandActivities>('5 minutes')[next.errand](rolloutId);
      return { ...next, waitMs: 0 };
    };
}
