import { In, Not } from 'typeorm';
import { after } from '../../domain/duration.js';
import type { Harvest, Tracker } from '../../domain/release/model.js';
import { isNews, judgePoll, worthStoring } from '../../domain/release/poll.js';
import type { Origin, PollRequest } from '../../domain/release/poll.js';
import type { ReleaseSettings } from '../../domain/release/settings.js';
import { sortKeyOf } from '../../domain/release/version.js';
import { clip } from '../../domain/text.js';
import { Releases, Sections } from '../../store/entities/releases.js';
import { forgetReleases, lockTracker, readReleasedVersions } from '../../store/releases.js';
import { readSectionHeads, saveTracker } from '../../store/releases.js';
import { insertAll } from '../../store/batches.js';
import type { Tx } from '../transaction.js';
import { announceReleases } from './news.js';

const LONGEST_ERROR = 1000;

export interface Poll extends Origin, Pick<Tracker, 'cursor'> {
  startedAt: Date;
}

/** Nothing, if upstream is not to be asked now. */
export async function beginPoll(
  tx: Tx,
  request: PollRequest,
  { origin, settings }: { origin: Origin; settings: ReleaseSettings },
): Promise<Poll | undefined> {
  const tracker = await adopt(tx, origin, settings.distributions);
  const verdict = judgePoll(tracker, request, { now: tx.now, pollInterval: settings.pollInterval });
  if (verdict === 'barred') tracker.answeredUpTo = tx.now;
  await saveTracker(tx.db, tracker);
  return verdict === 'due' ? { ...origin, cursor: tracker.cursor, startedAt: tx.now } : undefined;
}

async function adopt(tx: Tx, origin: Origin, distributions: string[]): Promise<Tracker> {
  const tracker = await lockTracker(tx.db);
  if (tracker.fingerprint === origin.fingerprint) return tracker;
  const afresh = { ...origin, cursor: null, notBefore: null, lastAttemptAt: null, error: null };
  await tx.db.delete(Releases, { distribution: Not(In(distributions)) });
  if (tracker.source === origin.source) return { ...tracker, ...afresh };
  // Samples must never pass for upstream's releases, nor mix with them.
  await forgetReleases(tx.db);
  return { ...tracker, ...afresh, lastSuccessAt: null };
}

export async function recordPoll(tx: Tx, poll: Poll, harvest: Harvest): Promise<void> {
  const tracker = await lockTracker(tx.db);
  // A worker with other settings has taken over meanwhile.
  if (tracker.fingerprint !== poll.fingerprint) return;

  const known = await readReleasedVersions(tx.db);
  const hadHistory = poll.cursor?.hasHistory ?? false;
  const news = harvest.releases.filter(({ version }) => isNews(version, known, hadHistory));
  const rows = harvest.releases.flatMap((release) =>
    release.distributions.map((distribution) => ({
      ...release,
      distribution,
      sortKey: sortKeyOf(release.version),
      firstSeenAt: tx.now,
      awaitsChangelogs: news.includes(release),
    })),
  );
  await insertAll(tx.db, Releases, rows, 'keep');
  const sections = worthStoring(harvest.sections, await readSectionHeads(tx.db));
  await insertAll(tx.db, Sections, sections, 'replace');
  await announceReleases(tx, news);

  const { cursor, problems, backOffMs } = harvest;
  await saveTracker(tx.db, {
    ...tracker,
    cursor,
    answeredUpTo: poll.startedAt,
    lastAttemptAt: tx.now,
    lastSuccessAt: problems.length === 0 ? tx.now : tracker.lastSuccessAt,
    error: problems.length === 0 ? null : clip(problems.join(' '), LONGEST_ERROR),
    notBefore: backOffMs === undefined ? null : after(tx.now, backOffMs),
  });
}
