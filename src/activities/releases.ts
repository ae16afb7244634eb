import { Context } from '@temporalio/activity';
import pLimit from 'p-limit';
import { Counter, type Registry } from 'prom-client';
import { beginPoll, recordPoll } from '../commands/releases/poll.js';
import { runAsSystem } from '../commands/transaction.js';
import { emptyCursor, type PollInput } from '../domain/release/model.js';
import { originOf, retryInMs } from '../domain/release/poll.js';
import { isTracking, type ReleaseSettings } from '../domain/release/settings.js';
import { sourceOf } from '../integrations/fixtures.js';
import type { Outbound } from '../integrations/outbound.js';
import { harvest } from '../integrations/upstream.js';
import type { Logger } from '../server/logger.js';
import { USER_AGENT } from '../server/version.js';
import type { Database } from '../store/database.js';
import { readReleasedVersions, readSectionHeads } from '../store/releases.js';
import { attend } from './attend.js';

export interface ReleaseActivities {
  /** Returns how long to wait before trying again, or null if there is no call to. */
  pollReleases: (input: PollInput, retries: number) => Promise<number | null>;
}

interface Means {
  database: Database;
  settings: ReleaseSettings;
  outbound: Outbound;
  metrics: Registry;
  log: Logger;
}

export function releaseActivities(means: Means): ReleaseActivities {
  const { database, settings, outbound, metrics, log } = means;
  const origin = originOf(sourceOf(settings), settings);
  const polls = new Counter({
    name: 'tidegate_release_polls_total',
    help: 'Polls for upstream releases.',
    labelNames: ['outcome'],
    registers: [metrics],
  });

  async function poll(input: PollInput, retries: number): Promise<number | null> {
    const cancelled = Context.current().cancellationSignal;
    if (!isTracking(settings)) return null;
    const request = { ...input, isRetry: retries > 0 };
    const begun = await runAsSystem(database, (tx) => beginPoll(tx, request, { origin, settings }));
    if (!begun) return null;

    const stored = {
      cursor: begun.cursor ?? emptyCursor(),
      released: await readReleasedVersions(database.manager),
      heads: await readSectionHeads(database.manager),
    };
    const found = await harvest({ settings, outbound, userAgent: USER_AGENT, cancelled }, stored);
    await runAsSystem(database, (tx) => recordPoll(tx, begun, found));
    polls.inc({ outcome: found.problems.length === 0 ? 'ok' : 'failing' });
    for (const problem of found.problems) log.warn(problem);
    return retryInMs(found, retries, settings.pollInterval);
  }

  // Polls take turns, so that many refreshes at once cost two rounds of requests at most.
  const inTurn = pLimit(1);
  return { pollReleases: (input, retries) => attend(inTurn(poll, input, retries)) };
}
