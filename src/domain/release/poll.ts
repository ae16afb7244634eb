import { toMillis } from '../duration.js';
import { digestOf } from '../hash.js';
import type { Harvest, PollInput, Section, SectionHead, Source, Tracker } from './model.js';
import type { ReleaseSettings } from './settings.js';
import { isNewer } from './version.js';

const RETRY_WAITS_MS = [60_000, 300_000];

/** Where a worker reads releases. With another fingerprint, what earlier polls noted is void. */
export type Origin = Pick<Tracker, 'source' | 'fingerprint'>;

export function originOf(source: Source, settings: ReleaseSettings): Origin {
  const bearing = { ...settings, pollInterval: undefined, offline: undefined };
  return { source, fingerprint: digestOf({ source, ...bearing }) };
}

export interface PollRequest extends PollInput {
  isRetry: boolean;
}

/** `answered`: another poll has just done the work. `barred`: upstream has asked us to wait. */
export function judgePoll(
  { source, answeredUpTo, lastAttemptAt, lastSuccessAt, error, notBefore }: Tracker,
  { since, isRetry }: PollRequest,
  { now, pollInterval }: { now: Date; pollInterval: string },
): 'due' | 'answered' | 'barred' {
  // A refresh that the rate limit turned away has had its answer, but has done no work.
  const doneUpTo = isRetry ? lastAttemptAt : answeredUpTo;
  if (since !== undefined && doneUpTo && doneUpTo >= new Date(since)) return 'answered';
  if (notBefore && notBefore > now) return 'barred';
  if (since !== undefined || source !== 'github' || error !== null || !lastSuccessAt) return 'due';
  // Each start of a worker triggers the Schedule, and a crash loop must not use up the limit.
  const ageMs = now.getTime() - lastSuccessAt.getTime();
  return ageMs < toMillis(pollInterval) / 2 ? 'answered' : 'due';
}

/** When a poll that had problems tries again. Null leaves that to the Schedule. */
export function retryInMs(harvest: Harvest, retries: number, pollInterval: string): number | null {
  const usual = RETRY_WAITS_MS[retries];
  if (harvest.problems.length === 0 || usual === undefined) return null;
  const waitMs = harvest.backOffMs ?? usual;
  return waitMs < toMillis(pollInterval) ? waitMs : null;
}

/** `known` are the versions found before, newest first. History that is filled in is no news. */
export function isNews(version: string, known: string[], hadHistory: boolean): boolean {
  if (known.includes(version)) return false;
  const [newest] = known;
  return hadHistory || (newest !== undefined && isNewer(version, newest));
}

/** Those that say no less than what is stored. The last section of a text may have been cut off. */
export function worthStoring(sections: Section[], stored: SectionHead[]): Section[] {
  return sections.filter(({ repo, version, state, previous }) => {
    const old = stored.find((head) => head.repo === repo && head.version === version);
    if (old?.state !== 'whole') return true;
    return state === 'whole' && (previous !== null || old.previous === null);
  });
}
