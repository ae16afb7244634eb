import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { SYNC_WORKFLOW, type SyncInput } from '../../domain/gitops/model.js';
import { isSyncing, type GitSettings } from '../../domain/gitops/settings.js';
import { GitLinks } from '../../store/entities/gitops.js';
import { lockFleet } from '../../store/fleets.js';
import { findLink } from '../../store/gitops.js';
import { fleetScope } from '../membership.js';
import { newId } from '../secrets.js';
import type { Tx } from '../transaction.js';

export function requestSync(tx: Tx, settings: GitSettings): void {
  const scope = { subject: 'gitops' };
  tx.authorize('operate', null, scope);
  if (!isSyncing(settings)) {
    throw conflict(
      'gitops_not_configured',
      'This server has no repository to sync from.',
      'Set gitops.url in its settings, or start it with --gitops-dir.',
    );
  }
  tx.audit('gitops.request_sync', scope);
  tx.startWorkflow({
    workflowId: `gitops/sync/${newId(tx.now)}`,
    name: SYNC_WORKFLOW,
    payload: { since: tx.now.toISOString() } satisfies SyncInput,
    summary: `Sync from Git, for ${tx.actor.name}`,
  });
}

/** Forgets that Git managed a fleet, once no sync would take it back. */
export async function detachFleet(tx: Tx, name: string, settings: GitSettings): Promise<Fleet> {
  tx.authorize('administer', null, fleetScope(name));
  const fleet = await lockFleet(tx.db, name);
  const link = await findLink(tx.db, name);
  if (!link) {
    throw conflict('not_in_git', `Git does not manage fleet "${name}".`, 'Change it as it is.');
  }
  if (!link.orphaned && isSyncing(settings)) {
    throw conflict(
      'managed_by_git',
      `Fleet "${name}" is still in the repository.`,
      `Remove it from ${link.file} first. It goes on serving.`,
    );
  }
  await tx.db.delete(GitLinks, { fleet: name });
  tx.audit('fleet.detach', fleetScope(name), { before: { file: link.file } });
  return fleet;
}
