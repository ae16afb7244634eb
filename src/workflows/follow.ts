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
  type ActivityInterfaceFor,
} from '@temporalio/workflow';
import { outboundQueueOf } from '../domain/notification/queue.js';
import { SEARCH_ATTRIBUTES } from '../domain/rollout/standing.js';

interface Position {
  phase: string;
  state: string;
  waitMs: number;
}

interface Story<Standing extends Position> {
  /** The workflow's own, with which it continues as new. */
  input: { searchable?: boolean; longestHistory?: number };
  longestHistory: number;
  signals: readonly string[];
  read: () => Promise<Standing>;
  /** For Temporal's web UI. */
  describe: (standing: Standing) => string;
}

export interface Followed<Standing extends Position> {
  standing(): Standing;
  isIn(...phases: Standing['phase'][]): boolean;
  /** Takes `step` at each piece of news or deadline, for as long as `phase` lasts. */
  during(phase: Standing['phase'], step: (standing: Standing) => Promise<Standing>): Promise<void>;
}

/**
 * People's decisions and agents' reports are in Postgres. A signal only ends a wait, and each step
 * returns where things then stand, so the workflow can start afresh at any point.
 */
export async function follow<Standing extends Position>(
  story: Story<Standing>,
): Promise<Followed<Standing>> {
  const waitForNews = listenForNews(story.signals);
  let standing = await story.read();
  publish(story, standing);

  return {
    standing: () => standing,
    isIn: (...phases) => phases.includes(standing.phase),
    async during(phase, step) {
      while (standing.phase === phase) {
        await waitForNews(standing.waitMs, story.describe(standing));
        const next = await step(standing);
        publish(story, next, standing);
        standing = next;
        if (next.phase !== 'ended' && isHistoryLong(story)) await continueAsNew(story.input);
      }
    },
  };
}

function isHistoryLong({
  input,
  longestHistory,
}: Pick<Story<Position>, 'input' | 'longestHistory'>): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return continueAsNewSuggested || historyLength > (input.longestHistory ?? longestHistory);
}

function listenForNews(
  signals: readonly string[],
): (waitMs: number, summary: string) => Promise<void> {
  let hasNews = false;
  for (const name of signals) {
    setHandler(defineSignal(name), () => {
      hasNews = true;
    });
  }
  return async (waitMs, summary) => {
    if (waitMs > 0 && !hasNews) await condition(() => hasNews, waitMs, { summary });
    // Cleared before the step reads Postgres, so news during the step brings another.
    hasNews = false;
  };
}

/** Tells the story in Temporal's web UI. */
function publish<Standing extends Position>(
  { input, describe }: Story<Standing>,
  standing: Standing,
  previous?: Standing,
): void {
  setCurrentDetails(describe(standing));
  if (!input.searchable || standing.state === previous?.state) return;
  const key = { name: SEARCH_ATTRIBUTES.phase, type: SearchAttributeType.KEYWORD } as const;
  upsertSearchAttributes([{ key, value: standing.state }]);
}

/** Steps retry until Postgres is back. The heartbeat tells of a dead worker within seconds. */
export function steps<Activities>(summary: string): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    summary,
    startToCloseTimeout: '2 minutes',
    heartbeatTimeout: '5 seconds',
    retry: { initialInterval: '200 milliseconds', maximumInterval: '3 seconds' },
  });
}

/** These fail only when the worker or Postgres does. A server that is down is a result. */
export function outboundSteps<Activities>(
  startToCloseTimeout: '1 minute' | '5 minutes' | '30 minutes',
): ActivityInterfaceFor<Activities> {
  return proxyActivities<Activities>({
    taskQueue: outboundQueueOf(workflowInfo().taskQueue),
    startToCloseTimeout,
    heartbeatTimeout: '5 seconds',
    retry: { initialInterval: '500 milliseconds', maximumInterval: '30 seconds' },
  });
}
