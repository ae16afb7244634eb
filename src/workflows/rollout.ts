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
import type { RolloutInput, Standing } from '../domain/rollout/standing.js';

/** Far below Temporal's limits on events and signals, and quick to replay after a crash. */
const LONGEST_HISTORY = 2000;

/**
 * Opens each wave, watches it until it has its evidence, and promotes the version after the last.
 * People's decisions and agents' reports are in Postgres. A signal only ends the wait, and each
 * step returns where the rollout then stands, so this can start afresh at any point.
 */
export async function rolloutWorkflow(input: RolloutInput): Promise<string> {
  const waitForNews = listenForNews();
  let standing = await activities('Read the rollout').readRollout(input.rolloutId);
  publish(input, standing);

  while (standing.phase !== 'ended') {
    await waitForNews(standing);
    const previous = standing;
    standing = await takeStep(input.rolloutId, standing);
    publish(input, standing, previous);
    if (standing.phase !== 'ended' && isHistoryLong(input)) await continueAsNew(input);
  }
  return standing.state;
}

function isHistoryLong({ longestHistory = LONGEST_HISTORY }: RolloutInput): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > longestHistory;
}

function takeStep(rolloutId: string, { phase, wave, epoch }: Standing): Promise<Standing> {
  const step = { rolloutId, epoch };
  switch (phase) {
    case 'open_wave':
      return activities(`Open wave ${wave}`).openWave(step);
    case 'watch_wave':
      return activities(`Tally wave ${wave}`).watchWave(step);
    case 'held':
      return activities('Watch the admitted agents').watchAdmitted(step);
    case 'promote':
      return activities('Make the version the default').promote(step);
    case 'verify_rollback':
      return activities('Check that the agents are back').verifyRollback(step);
    case 'ended':
      return activities('Read the rollout').readRollout(rolloutId);
  }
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
