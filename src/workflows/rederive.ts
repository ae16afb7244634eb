import { continueAsNew, proxyActivities, workflowInfo } from '@temporalio/workflow';
import type { RederiveActivities } from '../activities/rederive.js';

const { findTwins, rederiveVersions } = proxyActivities<RederiveActivities>({
  startToCloseTimeout: '5 minutes',
  // The upkeep Schedule starts this again while anything is left.
  retry: { maximumAttempts: 2 },
});

export async function rederiveWorkflow(): Promise<void> {
  for (const pass of [findTwins, rederiveVersions]) {
    while ((await pass()) > 0) {
      if (workflowInfo().continueAsNewSuggested) await continueAsNew();
    }
  }
}
