import { proxyActivities } from '@temporalio/workflow';
import type { UpkeepActivities } from '../activities/upkeep.js';

const { reviveWorkflows, expireAgents, pruneBookkeeping } = proxyActivities<UpkeepActivities>({
  startToCloseTimeout: '1 minute',
  // The Schedule runs this again soon.
  retry: { maximumAttempts: 2 },
});

export async function upkeepWorkflow(): Promise<void> {
  await reviveWorkflows();
  await expireAgents();
  await pruneBookkeeping();
}
