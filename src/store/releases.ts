import { In } from 'typeorm';
import { notFound } from '../domain/errors.js';
import type { Section, SectionHead, Tracker } from '../domain/release/model.js';
import { newestFirst, stableVersion } from '../domain/release/version.js';
import type { Db } from './database.js';
import { Releases, ReleaseTracker, Sections, type ReleaseRow } from './entities/releases.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { insertAll } from './batches.js';
import { columns, propertiesOf, query, queryOne } from './sql.js';

const TRACKER = `SELECT ${columns('t', propertiesOf(ReleaseTracker))} FROM release_tracker t`;

export function readTracker(db: Db): Promise<Tracker> {
  return queryOne(db, TRACKER);
}

export function lockTracker(db: Db): Promise<Tracker> {
  return queryOne(db, `${TRACKER} FOR UPDATE`);
}

export function saveTracker(db: Db, tracker: Tracker): Promise<void> {
  return insertAll(db, ReleaseTracker, [{ ...tracker, id: 1 }], 'replace');
}

/** Newest first. */
export async function readReleasedVersions(db: Db): Promise<string[]> {
  const rows = await query<{ version: string }>(db, 'SELECT DISTINCT version FROM releases');
  return newestFirst(rows.map(({ version }) => version));
}

export async function readNewestRelease(db: Db): Promise<string | null> {
  const sql = 'SELECT version FROM releases ORDER BY sort_key COLLATE "C" DESC LIMIT 1';
  const [newest] = await query<{ version: string }>(db, sql);
  return newest?.version ?? null;
}

export interface Release extends ReleaseRow {
  source: Tracker['source'];
  acknowledgedBy: string | null;
  acknowledgedAt: Date | null;
}

const RELEASE = `${columns('r', propertiesOf(Releases))}, t.source,
  k.reviewer AS "acknowledgedBy", k.time AS "acknowledgedAt"`;

const WITH_ACKNOWLEDGEMENT = `releases r CROSS JOIN release_tracker t
  LEFT JOIN release_acknowledgements k
    ON (k.source, k.distribution, k.version) = (t.source, r.distribution, r.version)`;

export function listReleases(
  db: Db,
  { distribution, acknowledged }: { distribution?: string; acknowledged?: boolean },
  page: PageRequest,
): Promise<Page<Release>> {
  const filter = new Filter()
    .where('r.distribution = ?', distribution)
    .where('(k.time IS NOT NULL) = ?', acknowledged);
  const key = {
    column: `(r.sort_key || '@' || r.distribution) COLLATE "C"`,
    of: (release: Release) => `${release.sortKey}@${release.distribution}`,
  };
  const listing = { select: RELEASE, from: WITH_ACKNOWLEDGEMENT, filter, key, descending: true };
  return readPage(db, listing, page);
}

export interface ReleaseKey {
  distribution: string;
  /** With or without its `v`. */
  version: string;
}

export async function getRelease(db: Db, { distribution, version }: ReleaseKey): Promise<Release> {
  const [release] = await query<Release>(
    db,
    `SELECT ${RELEASE} FROM ${WITH_ACKNOWLEDGEMENT} WHERE (r.distribution, r.version) = ($1, $2)`,
    [distribution, stableVersion(version) ?? version],
  );
  if (release) return release;
  const remedy = 'List the releases, or refresh them if it has only just come out.';
  throw notFound('release', `${distribution}/${version}`, remedy);
}

export function readSectionHeads(db: Db): Promise<SectionHead[]> {
  return query(db, 'SELECT repo, version, previous, state FROM changelog_sections');
}

export async function readSections(db: Db, versions: string[]): Promise<Section[]> {
  return versions.length === 0 ? [] : db.findBy(Sections, { version: In(versions) });
}

export async function forgetReleases(db: Db): Promise<void> {
  await query(db, 'DELETE FROM releases');
  await query(db, 'DELETE FROM changelog_sections');
}
