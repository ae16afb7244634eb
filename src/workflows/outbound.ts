import { continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import type { DeliveryActivities } from '../activities/delivery.js';
import type { GitActivities, SyncOutcome } from '../activities/gitops.js';
import type { ReleaseActivities } from '../activities/releases.js';
import type { SyncInput } from '../domain/gitops/model.js';
import type { DeliveryInput } from '../domain/notification/model.js';
import type { PollInput } from '../domain/release/model.js';
import { outboundSteps } from './follow.js';

/** The attempts so far, and when the next is due, are in Postgres. */
export async function deliveryWorkflow({ deliveryId }: DeliveryInput): Promise<void> {
  const { attemptDelivery } = outboundSteps<DeliveryActivities>('1 minute');
  for (;;) {
    const waitMs = await attemptDelivery({ deliveryId });
    if (waitMs === null) return;
    await sleep(waitMs);
    if (workflowInfo().continueAsNewSuggested) await continueAsNew({ deliveryId });
  }
}

export async function releasePollWorkflow({ since }: PollInput = {}): Promise<void> {
  const { pollReleases } = outboundSteps<ReleaseActivities>('30 minutes');
  let waitMs = await pollReleases({ since }, 0);
  for (let retries = 1; waitMs !== null; retries++) {
    const failedAt = new Date().toISOString();
    await sleep(waitMs);
    waitMs = await pollReleases({ since: failedAt }, retries);
  }
}

/** A revision is one transaction, so a worker that dies in the middle leaves nothing to undo. */
export async function gitSyncWorkflow({ since }: SyncInput = {}): Promise<SyncOutcome> {
  const { syncFromGit } = outboundSteps<GitActivities>('30 minutes');
  for (;;) {
    const outcome = await syncFromGit({ since });
    // The sync that overtook it may have begun before the request, and so missed its commit.
    if (outcome !== 'overtaken' || since === undefined) return outcome;
  }
}
