import { SearchAttributeType } from '@temporalio/common';
import {
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { RolloutActivities } from '../activities/rollout.js';
import { ROLLOUT_SIGNALS, SEARCH_ATTRIBUTES } from '../domain/rollout/standing.js';
import type { Phase, RolloutInput, Standing } from '../domain/rollout/standing.js';

/** Far below Temporal's limits on events and signals, and quick to replay after a crash. */
const LONGEST_HISTORY = 2000;

export async function rolloutWorkflow(input: RolloutInput): Promise<string> {
  const rollout = await follow(input);

  // Once for each wave. A pause, an approval or a rollback can end any of these phases.
  while (rollout.isMovingForward()) {
    await rollout.during('held', 'watchAdmitted', () => 'Watch the admitted agents');
    await rollout.during('open_wave', 'openWave', (wave) => `Open wave ${wave}`);
    await rollout.during('watch_wave', 'watchWave', (wave) => `Tally wave ${wave}`);
    await rollout.during('promote', 'promote', () => 'Make the version the default');
  }

  await rollout.during('verify_rollback', 'verifyRollback', () => 'Check that the agents are back');
  return rollout.state();
}

type StepName = Exclude<keyof RolloutActivities, 'readRollout'>;

interface Followed {
  state(): string;
  isMovingForward(): boolean;
  /** Takes `step` at each piece of news or deadline, for as long as the rollout is in `phase`. */
  during(phase: Phase, step: StepName, summary: (wave: number) => string): Promise<void>;
}

/**
 * People's decisions and agents' reports are in Postgres. A signal only ends a wait, and each step
 * returns where the rollout then stands, so the workflow can start afresh at any point.
 */
async function follow(input: RolloutInput): Promise<Followed> {
  const { rolloutId } = input;
  const waitForNews = listenForNews();
  let standing = await activities('Read the rollout').readRollout(rolloutId);
  publish(input, standing);

  return {
    state: () => standing.state,
    isMovingForward: () => standing.phase !== 'verify_rollback' && standing.phase !== 'ended',
    async during(phase, step, summary) {
      while (standing.phase === phase) {
        const { wave, epoch } = standing;
        await waitForNews(standing);
        const next = await activities(summary(wave))[step]({ rolloutId, epoch });
        publish(input, next, standing);
        standing = next;
        if (next.phase !== 'ended' && isHistoryLong(input)) await continueAsNew(input);
      }
    },
  };
}

function isHistoryLong({ longestHistory = LONGEST_HISTORY }: RolloutInput): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > longestHistory;
}

function listenForNews(): (standing: Standing) => Promise<void> {
  let hasNews = false;
  for (const name of ROLLOUT_SIGNALS) {
    setHandler(defineSignal(name), () => {
      hasNews = true;
    });
  }
  return async ({ waitMs, wave, state }) => {
    if (waitMs > 0 && !hasNews) {
      await condition(() => hasNews, waitMs, { summary: `Wave ${wave}: ${state}` });
    }
    // Cleared before the step reads Postgres, so news during the step brings another.
    hasNews = false;
  };
}

/** Tells the story in Temporal's web UI. */
function publish({ searchable }: RolloutInput, standing: Standing, previous?: Standing): void {
  setCurrentDetails(`${standing.state}, at wave ${standing.wave}`);
  if (!searchable || standing.state === previous?.state) return;
  const key = { name: SEARCH_ATTRIBUTES.phase, type: SearchAttributeType.KEYWORD } as const;
  upsertSearchAttributes([{ key, value: standing.state }]);
}

/** Steps retry until Postgres is back. The heartbeat tells of a dead worker within seconds. */
function activities(summary: string): RolloutActivities {
  return proxyActivities<RolloutActivities>({
    summary,
    startToCloseTimeout: '2 minutes',
    heartbeatTimeout: '5 seconds',
    retry: { initialInterval: '200 milliseconds', maximumInterval: '3 seconds' },
  });
}
