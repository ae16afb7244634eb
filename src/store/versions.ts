import { notFound } from '../domain/errors.js';
import type { ConfigFile, VersionKind, VersionRef, VersionRefs } from '../domain/offer/content.js';
import type { Db } from './database.js';
import { Versions, type ConfigRow, type VersionRow } from './entities/fleets.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

const REF = columns('v', [
  'id',
  'kind',
  'name',
  'agentType',
  'partial',
  'hash',
  'digest',
  'rulesVersion',
  'requirements',
  'tapPoints',
]);

export async function getVersion(db: Db, id: string): Promise<VersionRow> {
  const version = await db.findOneBy(Versions, { id });
  if (!version) throw notFound('version', id, "List a config's versions to find its id.");
  return version;
}

export async function readVersionRefs(db: Db, ids: string[]): Promise<VersionRefs> {
  if (ids.length === 0) return new Map();
  const sql = `SELECT ${REF} FROM versions v WHERE v.id = ANY($1)`;
  const refs = await query<VersionRef>(db, sql, [ids]);
  return new Map(refs.map((ref) => [ref.id, ref]));
}

/** That of its config or bundle. */
export async function readVersionName(db: Db, id: string): Promise<string> {
  const version = await db.findOne(Versions, { select: { id: true, name: true }, where: { id } });
  return version?.name ?? id;
}

export interface DeliverableVersion extends VersionRef {
  files: ConfigFile[];
}

export async function readDeliverables(db: Db, ids: string[]): Promise<DeliverableVersion[]> {
  if (ids.length === 0) return [];
  return query(db, `SELECT ${REF}, v.files FROM versions v WHERE v.id = ANY($1)`, [ids]);
}

/** Those of `held` whose requirements have been derived again since they were read. */
export async function rederivedSince(db: Db, held: VersionRefs): Promise<string[]> {
  const stored = await query<Pick<VersionRef, 'id' | 'rulesVersion'>>(
    db,
    'SELECT id, rules_version AS "rulesVersion" FROM versions WHERE id = ANY($1)',
    [[...held.keys()]],
  );
  const changed = stored.filter(
    ({ id, rulesVersion }) => held.get(id)?.rulesVersion !== rulesVersion,
  );
  return changed.map(({ id }) => id);
}

/** Defaults come first, then the newest. */
export async function versionsBelowRules(db: Db, rules: number, limit: number): Promise<string[]> {
  const stale = await query<{ id: string }>(
    db,
    `SELECT id FROM versions WHERE rules_version < $1
     ORDER BY id IN (SELECT version FROM fleet_defaults) DESC, id DESC LIMIT $2`,
    [rules, limit],
  );
  return stale.map(({ id }) => id);
}

export type VersionSummary = Omit<VersionRow, 'files'>;

export function listVersions(
  db: Db,
  config: ConfigKey,
  page: PageRequest,
): Promise<Page<VersionSummary>> {
  const withoutFiles = propertiesOf(Versions).filter((property) => property !== 'files');
  const listing = {
    select: columns('v', withoutFiles),
    from: 'versions v',
    filter: new Filter()
      .where('v.fleet = ? AND NOT v.retired', config.fleet)
      .where('v.kind = ?', config.kind)
      .where('v.name = ?', config.name),
    key: { column: 'v.id', of: ({ id }: VersionSummary) => id },
    descending: true,
  };
  return readPage(db, listing, page);
}

export type ConfigKey = Pick<ConfigRow, 'fleet' | 'kind' | 'name'>;

export interface ConfigPointers extends ConfigKey {
  agentType: string;
  current: string;
  fragment: boolean;
  deployed: string | null;
}

const POINTERS = `${columns('c', ['fleet', 'kind', 'name', 'agentType'])}, c.current_version AS current,
  (SELECT v.fragment FROM versions v WHERE v.id = c.current_version) AS fragment,
  (SELECT v.id FROM fleet_defaults d JOIN versions v ON v.id = d.version
    WHERE d.fleet = c.fleet AND v.kind = c.kind AND v.name = c.name) AS deployed`;

export async function getConfig(db: Db, { fleet, kind, name }: ConfigKey): Promise<ConfigPointers> {
  const sql = `SELECT ${POINTERS} FROM configs c WHERE (c.fleet, c.kind, c.name) = ($1, $2, $3)`;
  const [config] = await query<ConfigPointers>(db, sql, [fleet, kind, name]);
  if (config) return config;
  throw notFound(kind, `${fleet}/${name}`, `List the fleet's ${kind}s, or save a first version.`);
}

export function listConfigs(
  db: Db,
  { fleet, kind }: { fleet: string; kind: VersionKind },
  page: PageRequest,
): Promise<Page<ConfigPointers>> {
  const filter = new Filter().where('c.fleet = ?', fleet).where('c.kind = ?', kind);
  const key = { column: 'c.name', of: ({ name }: ConfigPointers) => name };
  return readPage(db, { select: POINTERS, from: 'configs c', filter, key }, page);
}
