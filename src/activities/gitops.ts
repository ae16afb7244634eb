import { Context } from '@temporalio/activity';
import pLimit from 'p-limit';
import { Counter, type Registry } from 'prom-client';
import { acceptRevision, callerFor, recordFailure } from '../commands/gitops/sync.js';
import { retryWaiting, type SyncResult, type SyncStart } from '../commands/gitops/sync.js';
import { RevisionRefused, type Means } from '../commands/gitops/work.js';
import { runCommand } from '../commands/transaction.js';
import type { Finding } from '../domain/config/finding.js';
import { DomainError, messageOf } from '../domain/errors.js';
import { hasAnswered, type SyncInput } from '../domain/gitops/model.js';
import type { Revision } from '../domain/gitops/revision.js';
import type { GitSettings } from '../domain/gitops/settings.js';
import { digestOf } from '../domain/hash.js';
import { readFolder, type Checkout } from '../integrations/git/folder.js';
import { RemoteBranch } from '../integrations/git/remote.js';
import type { Outbound } from '../integrations/outbound.js';
import type { Inspector } from '../offload/inspector.js';
import type { Logger } from '../server/logger.js';
import type { Database } from '../store/database.js';
import { readSyncState } from '../store/gitops.js';
import { databaseTime, isOutage, isRace } from '../store/sql.js';
import { attend } from './attend.js';

/** `answered`: another sync has just done the work, or there is no repository. */
export type SyncOutcome = SyncResult | 'answered';

export interface GitActivities {
  syncFromGit: (input: SyncInput) => Promise<SyncOutcome>;
}

interface Equipment extends Omit<Means, 'checker'> {
  database: Database;
  settings: GitSettings;
  outbound: Outbound;
  inspector: Inspector;
  metrics: Registry;
  log: Logger;
}

export function gitActivities(equipment: Equipment): GitActivities {
  const { database, inspector, metrics, log } = equipment;
  const means = { ...equipment, checker: inspector };
  const checkOut = sourceOf(equipment);
  const readRepository = lastRemembered(inspector.readRepository.bind(inspector));
  const syncs = new Counter({
    name: 'tidegate_git_syncs_total',
    help: 'Syncs from Git.',
    labelNames: ['outcome'],
    registers: [metrics],
  });

  async function sync({ since }: SyncInput, cancelled: AbortSignal): Promise<SyncOutcome> {
    const state = await readSyncState(database.manager);
    if (!checkOut || (since !== undefined && hasAnswered(state, since))) return 'answered';
    const { generation, revision: serving } = state;
    const start = { at: await databaseTime(database.manager), generation };

    let revision: Revision | null = null;
    try {
      const checkout = await checkOut(cancelled);
      revision = checkout.revision;
      const read = { revision, repository: await readRepository(checkout.files) };
      return await runCommand(database, callerFor(revision), (tx) =>
        acceptRevision(tx, start, read, means),
      );
    } catch (error) {
      // Temporal tries these again, and they say nothing of the revision.
      if (cancelled.aborted || (revision && !isVerdict(error))) throw error;
      return fail(start, { refused: revision, serving }, error);
    }
  }

  async function fail(
    start: SyncStart,
    { refused, serving }: Record<'refused' | 'serving', Revision | null>,
    error: unknown,
  ): Promise<SyncResult> {
    const errors = findingsOf(error);
    const isExpected = error instanceof RevisionRefused || error instanceof DomainError;
    if (!isExpected) log.error({ cause: messageOf(error) }, 'A sync from Git failed.');
    const result = await runCommand(database, callerFor(refused), (tx) =>
      recordFailure(tx, start, { refused, errors }),
    );
    await runCommand(database, callerFor(serving), (tx) => retryWaiting(tx, inspector));
    return result;
  }

  // Syncs take turns, so that many requests at once cost two fetches at most.
  const inTurn = pLimit(1);
  return {
    async syncFromGit(input) {
      const outcome = await attend(inTurn(sync, input, Context.current().cancellationSignal));
      syncs.inc({ outcome });
      return outcome;
    },
  };
}

function sourceOf({
  settings,
  outbound,
  inspector,
}: Equipment): ((cancelled: AbortSignal) => Promise<Checkout>) | undefined {
  const { dir, url } = settings;
  const survey = lastRemembered(inspector.survey.bind(inspector));
  const reader = { maxBytes: inspector.limits.maxBytes, survey };
  if (dir !== undefined) return () => readFolder(dir, reader);
  if (url === undefined) return undefined;
  const branch = new RemoteBranch(url, settings, outbound);
  return (cancelled) => branch.read(reader, cancelled);
}

/** Most syncs find what the one before did, and then parse nothing. */
function lastRemembered<Input, Result>(
  compute: (input: Input) => Promise<Result>,
): (input: Input) => Promise<Result> {
  let last: { digest: string; result: Result } | undefined;
  return async (input) => {
    const digest = digestOf(input);
    if (last?.digest !== digest) last = { digest, result: await compute(input) };
    return last.result;
  };
}

function isVerdict(error: unknown): boolean {
  return error instanceof DomainError || (!isOutage(error) && !isRace(error));
}

function findingsOf(error: unknown): Finding[] {
  if (error instanceof RevisionRefused) return error.errors;
  if (error instanceof DomainError) return [{ code: error.code, message: error.message }];
  return [{ code: 'internal', message: "The sync failed. The worker's log has the cause." }];
}
