import { notFound } from '../domain/errors.js';
import type { ClusterFacts, Install, InstallState, Slot } from '../domain/operator/model.js';
import { namespaceOf } from '../domain/operator/render/objects.js';
import { insertAll } from './batches.js';
import type { Db } from './database.js';
import { Clusters, OperatorInstalls, type ClusterRow } from './entities/operators.js';
import { ENTRY_COLUMNS, type CatalogEntry } from './operator-bundles.js';
import { readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

export type StoredInstall = Install & CatalogEntry;

export async function getCluster(db: Db, name: string): Promise<ClusterRow> {
  const cluster = await db.findOneBy(Clusters, { name });
  if (!cluster) throw notFound('cluster', name, 'List the clusters to find its name.');
  return cluster;
}

/** Its installs change only under this lock. */
export async function lockCluster(db: Db, name: string): Promise<ClusterRow> {
  await query(db, 'SELECT FROM clusters WHERE name = $1 FOR UPDATE', [name]);
  return getCluster(db, name);
}

export function listClusters(db: Db, page: PageRequest): Promise<Page<ClusterRow>> {
  const listing = {
    select: columns('c', propertiesOf(Clusters)),
    from: 'clusters c',
    key: { column: 'c.name', of: ({ name }: ClusterRow) => name },
  };
  return readPage(db, listing, page);
}

/** By package, each API before its controllers. */
export function readInstalls(db: Db, cluster: string): Promise<StoredInstall[]> {
  return query(
    db,
    `SELECT ${ENTRY_COLUMNS}, i.state, CASE b.kind WHEN 'api' THEN NULL ELSE i.namespace END AS namespace
     FROM operator_installs i JOIN operator_bundles b ON b.id = i.bundle
     WHERE i.cluster = $1 ORDER BY i.package, b.kind, i.namespace`,
    [cluster],
  );
}

export async function readFacts(db: Db, { name, crds }: ClusterRow): Promise<ClusterFacts> {
  return { installs: await readInstalls(db, name), crds };
}

/** Null empties the slot. */
export async function writeInstall(
  db: Db,
  cluster: string,
  slot: Slot,
  held: { bundle: string; state: InstallState } | null,
): Promise<void> {
  const place = { cluster, package: slot.package, namespace: namespaceOf(slot) };
  if (held) await insertAll(db, OperatorInstalls, [{ ...place, ...held }], 'replace');
  else await db.delete(OperatorInstalls, place);
  // Not a count: after a restore, sync could hold the same number for other bundles.
  const sql = `UPDATE clusters SET revision = greatest(revision + 1,
    (extract(epoch FROM clock_timestamp()) * 1000)::bigint) WHERE name = $1`;
  await query(db, sql, [cluster]);
}
