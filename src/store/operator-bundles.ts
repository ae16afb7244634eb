import { In } from 'typeorm';
import { notFound } from '../domain/errors.js';
import type { Fields } from '../domain/operator/bundle/fields.js';
import type { Orders } from '../domain/operator/plan/exchange.js';
import type { Db } from './database.js';
import { OperatorBundles, type BundleRow } from './entities/operators.js';
import { Filter } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

/** Without its large parts. */
export type CatalogEntry = Omit<BundleRow, 'fields' | 'files'>;

export const ENTRY_COLUMNS = columns(
  'b',
  propertiesOf(OperatorBundles).filter((name) => name !== 'fields' && name !== 'files'),
);

type CatalogQuery = Partial<Pick<BundleRow, 'id' | 'kind' | 'package' | 'version'>>;

export function readCatalog(db: Db, wanted: CatalogQuery = {}): Promise<CatalogEntry[]> {
  const filter = new Filter()
    .where('b.id = ?', wanted.id)
    .where('b.kind = ?', wanted.kind)
    .where('b.package = ?', wanted.package)
    .where('b.version = ?', wanted.version);
  const sql = `SELECT ${ENTRY_COLUMNS} FROM operator_bundles b WHERE ${filter.sql}`;
  return query(db, sql, filter.parameters);
}

export async function getBundle(db: Db, wanted: CatalogQuery): Promise<CatalogEntry> {
  const [entry] = await readCatalog(db, wanted);
  if (entry) return entry;
  const name = wanted.id ?? `${wanted.package} ${wanted.version}`;
  throw notFound('operator bundle', name, 'List the catalog to see what it has.');
}

export async function readFields(db: Db, id: string): Promise<Fields> {
  const row = await db.findOne(OperatorBundles, {
    where: { id },
    select: { id: true, fields: true },
  });
  return row?.fields ?? {};
}

export function readBundleFiles(db: Db, ids: string[]): Promise<Orders['bundles']> {
  const select = { id: true, kind: true, package: true, version: true, files: true };
  return db.find(OperatorBundles, { where: { id: In(ids) }, select });
}

/** The clusters that have it, and the plans that name it or could go back to it. */
export async function readUsers(
  db: Db,
  { id, kind, package: name, version }: CatalogEntry,
  { withFailed }: { withFailed: boolean },
): Promise<string[]> {
  const users = await query<{ name: string }>(
    db,
    `SELECT DISTINCT 'cluster ' || cluster AS name FROM operator_installs
     WHERE bundle = $1 AND ($5 OR state <> 'failed')
     UNION ALL
     SELECT 'proposal ' || id FROM proposals WHERE ended_at IS NULL AND (
       change -> 'steps' @> $2 OR change -> 'steps' @> $3 AND progress @> $4)`,
    [
      id,
      JSON.stringify([{ kind, package: name, version }]),
      JSON.stringify([{ kind, package: name }]),
      JSON.stringify([{ earlier: { version } }]),
      withFailed,
    ],
  );
  return users.map((user) => user.name);
}
