import { GIT } from '../../domain/access/authority.js';
import type { Finding } from '../../domain/config/finding.js';
import type { SyncState } from '../../domain/gitops/model.js';
import type { Repository } from '../../domain/gitops/repository.js';
import { describeRevision, type Revision } from '../../domain/gitops/revision.js';
import { syncFailureNotice } from '../../domain/notification/notices.js';
import type { Checker } from '../../offload/inspector.js';
import { lockExistingFleets } from '../../store/fleets.js';
import { lockSyncState, readLinks, saveSyncState } from '../../store/gitops.js';
import { claimEventKeys } from '../../store/ledger.js';
import type { Caller, Tx } from '../transaction.js';
import { applyRepository } from './apply.js';
import { isWaiting, retryWishes } from './delivery.js';
import type { Means } from './work.js';

/** Taken before the repository is read. */
export interface SyncStart {
  at: Date;
  generation: number;
}

/** `overtaken`: another sync has had a result since the start, perhaps of a newer revision. */
export type SyncResult = 'accepted' | 'refused' | 'overtaken';

const SCOPE = { subject: 'gitops' };

export function callerFor(revision: Revision | null): Caller {
  return { actor: GIT, reason: revision ? describeRevision(revision) : undefined };
}

/** Throws `RevisionRefused`, which undoes all of it. */
export async function acceptRevision(
  tx: Tx,
  start: SyncStart,
  { revision, repository }: { revision: Revision; repository: Repository },
  means: Means,
): Promise<SyncResult> {
  const before = await lockSyncState(tx.db);
  if (before.generation !== start.generation) return 'overtaken';
  const { outcomes, warnings } = await applyRepository(tx, repository, {
    ...means,
    revision: revision.id,
  });
  const result = { revision, lastSuccessAt: tx.now, refused: null, errors: [], warnings };
  await saveSyncState(tx.db, { ...before, ...answering(start), ...result });

  if (revision.id !== before.revision?.id || before.errors.length > 0) {
    tx.audit(
      'gitops.sync',
      { ...SCOPE, fleets: outcomes.map(({ name }) => name) },
      {
        before: { revision: before.revision?.id },
        after: { revision: revision.id, author: revision.commit?.author },
      },
    );
  }
  return 'accepted';
}

function answering({ at, generation }: SyncStart): Pick<SyncState, 'answeredUpTo' | 'generation'> {
  return { answeredUpTo: at, generation: generation + 1 };
}

/** `refused` is null if the repository could not be read. */
export async function recordFailure(
  tx: Tx,
  start: SyncStart,
  { refused, errors }: Pick<SyncState, 'refused' | 'errors'>,
): Promise<SyncResult> {
  const before = await lockSyncState(tx.db);
  if (before.generation !== start.generation) return 'overtaken';
  await saveSyncState(tx.db, { ...before, ...answering(start), refused, errors });

  // Once for each revision, and once for an outage, between two syncs that succeed.
  const key = `gitops.sync_failed/${before.lastSuccessAt?.getTime() ?? 0}/${refused?.id ?? 'source'}`;
  if ((await claimEventKeys(tx.db, [key])).size === 0) return 'refused';
  const revisions = { revision: refused?.id, serving: before.revision?.id };
  tx.raise(syncFailureNotice(key, { ...revisions, errors }));
  tx.audit('gitops.sync_failed', SCOPE, {
    after: { ...revisions, errors: errors.slice(0, 20).map(withoutText) },
  });
  return 'refused';
}

/** A message may quote the file, and the audit log keeps all for good. */
function withoutText({ code, file, line }: Finding): object {
  return { code, file, line };
}

/** What the last good revision has had to wait for goes on while newer ones are refused. */
export async function retryWaiting(tx: Tx, checker: Checker): Promise<void> {
  await lockSyncState(tx.db);
  const waiting = [...(await readLinks(tx.db)).values()].filter(isWaiting);
  await lockExistingFleets(
    tx.db,
    waiting.map(({ fleet }) => fleet),
  );
  for (const { fleet } of waiting) await retryWishes(tx, fleet, checker);
}
