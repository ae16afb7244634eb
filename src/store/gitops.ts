import { In } from 'typeorm';
import type { GitLink, SyncState } from '../domain/gitops/model.js';
import { storableJson } from '../domain/text.js';
import type { Db } from './database.js';
import { GitLinks, GitSync } from './entities/gitops.js';
import { insertAll } from './batches.js';
import { query } from './sql.js';

const THE_ROW = { id: 1 };

export function readSyncState(db: Db): Promise<SyncState> {
  return db.findOneByOrFail(GitSync, THE_ROW);
}

export async function lockSyncState(db: Db): Promise<SyncState> {
  await query(db, 'SELECT FROM git_sync FOR UPDATE');
  return readSyncState(db);
}

/** Findings quote users' files, and a commit's subject is anyone's. */
export function saveSyncState(db: Db, state: SyncState): Promise<void> {
  const { revision, refused, errors, warnings } = state;
  const texts = storableJson({ revision, refused, errors, warnings });
  return insertAll(db, GitSync, [{ ...state, ...texts, ...THE_ROW }], 'replace');
}

export function findLink(db: Db, fleet: string): Promise<GitLink | null> {
  return db.findOneBy(GitLinks, { fleet });
}

/** Of the named fleets, or of all. */
export async function readLinks(db: Db, fleets?: string[]): Promise<Map<string, GitLink>> {
  const where = fleets ? { fleet: In(fleets) } : {};
  const links = await db.find(GitLinks, { where, order: { fleet: 'ASC' } });
  return new Map(links.map((link) => [link.fleet, link]));
}

export function saveLink(db: Db, link: GitLink): Promise<void> {
  return insertAll(db, GitLinks, [storableJson(link)], 'replace');
}
