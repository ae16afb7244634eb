// What the CLI says of the release tracker, on which every answer about releases depends.
import type { RefreshView, TrackerView } from '../api/views/release.js';
import type { Api } from './client.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import { printFields, shortTime } from './output.js';
import { say } from './say.js';

const SOURCES: Record<TrackerView['source'], string> = {
  github: 'GitHub',
  fixtures: 'a folder of fixtures',
  samples: 'samples, made up for the demo',
};

const GO_ONLINE = 'start the server without --offline or releases.offline, or give it fixtures';

export function printTracker(tracker: TrackerView): void {
  const isOffline = tracker.state === 'offline';
  printFields({
    State: tracker.state,
    Source: SOURCES[tracker.source],
    Newest: tracker.newest ?? 'unknown',
    'Last attempt': shortTime(tracker.lastAttemptAt) ?? 'never',
    'Last success': shortTime(tracker.lastSuccessAt) ?? 'never',
    Error: tracker.error ?? undefined,
    'Rate limited until': shortTime(tracker.retryAt) ?? undefined,
    'Polls every': isOffline ? undefined : tracker.pollInterval,
  });
  if (isOffline) say.next(`to track releases, ${GO_ONLINE}`);
}

/** Or an old list would pass for the present one. */
export async function warnIfNotCurrent(api: Api): Promise<TrackerView> {
  const tracker = await api.get<TrackerView>('/releases/status');
  if (tracker.state === 'ok') return tracker;
  const state = tracker.state === 'pending' ? 'has not polled yet' : `is ${tracker.state}`;
  say.warn(`the release tracker ${state}, so releases and changes may be missing`);
  if (tracker.state === 'failing' && tracker.error) say.detail(tracker.error);
  say.detail(lastSuccessOf(tracker));
  return tracker;
}

/** Without a known release nobody is outdated, which must not read as "all are up to date". */
export async function explainOutdated(api: Api): Promise<void> {
  const { newest, source } = await warnIfNotCurrent(api);
  if (newest === null) return say.warn('no release is known, so any collector may be outdated');
  const kind = source === 'samples' ? 'sample release' : 'known release';
  say.detail(`outdated means below ${newest}, the newest ${kind}`);
}

/** Throws unless this very refresh has read all that there is. */
export function assertRefreshed(refresh: RefreshView): void {
  const { state, error, retryAt, lastAttemptAt, requestedAt } = refresh;
  const standing = lastSuccessOf(refresh);
  if (state === 'offline') {
    throw new Failure(`The release tracker is offline, and did not poll.\n${standing}`, [
      GO_ONLINE,
    ]);
  }
  if (!refresh.finished) {
    throw new Failure(`The poll has not finished yet.\n${standing}`, [
      `check that a worker runs, and follow the poll with "${hint('releases status')}"`,
    ]);
  }
  const later = retryAt === null ? [] : [`try again after ${shortTime(retryAt)}`];
  const hasPolled = lastAttemptAt !== null && lastAttemptAt >= requestedAt;
  if (retryAt !== null && !hasPolled) {
    throw new Failure(`GitHub's rate limit bars a poll for now.\n${standing}`, later);
  }
  if (state !== 'ok') throw new Failure(`The poll failed. ${error ?? ''}\n${standing}`, later);
}

export function refreshedText({ source, newest }: TrackerView): string {
  return `read ${SOURCES[source]}: the newest release is ${newest ?? 'unknown'}`;
}

function lastSuccessOf({ lastSuccessAt }: TrackerView): string {
  return `last success: ${shortTime(lastSuccessAt) ?? 'never'}`;
}
