import { proxyActivities } from '@temporalio/workflow';
import type { RetentionActivities } from '../activities/retention.js';

/** The next run takes up what is left. */
const MOST_PASSES = 100;

const { applyRetention } = proxyActivities<RetentionActivities>({
  startToCloseTimeout: '30 minutes',
  heartbeatTimeout: '30 seconds',
  retry: { maximumAttempts: 3 },
});

export async function retentionWorkflow(): Promise<void> {
  for (let pass = 0; pass < MOST_PASSES; pass++) {
    if (await applyRetention()) return;
  }
}
