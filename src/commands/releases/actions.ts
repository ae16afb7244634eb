import { POLL_WORKFLOW, type PollInput } from '../../domain/release/model.js';
import { isTracking, type ReleaseSettings } from '../../domain/release/settings.js';
import { Acknowledgements } from '../../store/entities/releases.js';
import { getRelease, type Release, type ReleaseKey } from '../../store/releases.js';
import { insertAll } from '../../store/batches.js';
import { newId } from '../secrets.js';
import type { Tx } from '../transaction.js';

export function refreshReleases(tx: Tx, settings: ReleaseSettings): void {
  const scope = { subject: 'releases' };
  tx.authorize('operate', null, scope);
  if (!isTracking(settings)) return;
  tx.audit('release.refresh', scope);
  tx.startWorkflow({
    workflowId: `releases/refresh/${newId(tx.now)}`,
    name: POLL_WORKFLOW,
    payload: { since: tx.now.toISOString() } satisfies PollInput,
    summary: `Look for releases, for ${tx.actor.name}`,
  });
}

/** The first review stands. */
export async function acknowledgeRelease(tx: Tx, key: ReleaseKey): Promise<Release> {
  const release = await getRelease(tx.db, key);
  const { source, distribution, version } = release;
  const scope = { subject: `release/${version}` };
  tx.authorize('operate', null, scope);
  if (release.acknowledgedAt !== null) return release;

  const row = { source, distribution, version, reviewer: tx.actor.name, time: tx.now };
  // Of two at once, the second fails on the key, runs again, and finds the first.
  await insertAll(tx.db, Acknowledgements, [row]);
  tx.audit('release.acknowledge', scope, { after: { distribution, version } });
  return getRelease(tx.db, key);
}
