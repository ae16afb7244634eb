import { distinct } from '../../domain/collections.js';
import {
  breakingReleaseNotice,
  newReleaseNotice,
} from '../../domain/notification/release-notices.js';
import type { ReleaseNews } from '../../domain/notification/release-notices.js';
import { entriesOf, gapsAt } from '../../domain/release/compare.js';
import type { Entry, UpstreamRelease } from '../../domain/release/model.js';
import { judgeFor } from '../../domain/release/relevance.js';
import { Releases } from '../../store/entities/releases.js';
import { readSectionHeads, readSections } from '../../store/releases.js';
import { readUsages } from '../../store/usage.js';
import type { Tx } from '../transaction.js';

/** A changelog can lag its release, so `release.breaking` may follow by several polls. */
export async function announceReleases(tx: Tx, releases: UpstreamRelease[]): Promise<void> {
  for (const { version, distributions } of releases) {
    tx.audit('release.new', { subject: `release/${version}` }, { after: { distributions } });
    tx.raise(newReleaseNotice(await readNews(tx, version), distributions));
  }

  const waiting = await tx.db.findBy(Releases, { awaitsChangelogs: true });
  for (const version of distinct(waiting.map((release) => release.version))) {
    const news = await readNews(tx, version);
    const breaking = news.entries.filter(({ kind }) => kind === 'breaking');
    if (breaking.length === 0 && news.gaps.length > 0) continue;
    if (breaking.length > 0) tx.raise(breakingReleaseNotice(news, await fleetsHit(tx, breaking)));
    await tx.db.update(Releases, { version }, { awaitsChangelogs: false });
  }
}

async function readNews({ db }: Tx, version: string): Promise<ReleaseNews> {
  const sections = (await readSections(db, [version])).filter(({ repo }) => repo !== 'releases');
  const gaps = gapsAt(await readSectionHeads(db), version);
  return { version, entries: entriesOf(sections), gaps };
}

async function fleetsHit({ db }: Tx, entries: Entry[]): Promise<string[]> {
  const hit = [...(await readUsages(db))].filter(([, { used }]) =>
    entries.map(judgeFor(used)).some(({ to }) => to === 'used'),
  );
  return hit.map(([fleet]) => fleet).sort();
}
