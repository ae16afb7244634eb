import { notFound } from '../domain/errors.js';
import type { ConfigFile, VersionRef, VersionRefs } from '../domain/offer/content.js';
import type { Db } from './database.js';
import { Versions, type ConfigRow, type VersionRow } from './entities/fleets.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

const REF = columns('v', ['id', 'agentType', 'hash', 'digest']);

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

export interface DeliverableVersion extends VersionRef {
  files: ConfigFile[];
}

export async function readDeliverables(db: Db, ids: string[]): Promise<DeliverableVersion[]> {
  if (ids.length === 0) return [];
  return query(db, `SELECT ${REF}, v.files FROM versions v WHERE v.id = ANY($1)`, [ids]);
}

export type VersionSummary = Omit<VersionRow, 'files'>;

export function listVersions(
  db: Db,
  config: Pick<ConfigRow, 'fleet' | 'name'>,
  page: PageRequest,
): Promise<Page<VersionSummary>> {
  const withoutFiles = propertiesOf(Versions).filter((property) => property !== 'files');
  const listing = {
    select: columns('v', withoutFiles),
    from: 'versions v',
    filter: new Filter()
      .where('v.fleet = ? AND NOT v.retired', config.fleet)
      .where('v.name = ?', config.name),
    key: { column: 'v.id', of: ({ id }: VersionSummary) => id },
    descending: true,
  };
  return readPage(db, listing, page);
}

export interface ConfigPointers {
  fleet: string;
  name: string;
  agentType: string;
  current: string;
  deployed: string | null;
}

const POINTERS = `${columns('c', ['fleet', 'name', 'agentType'])}, c.current_version AS current,
  (SELECT v.id FROM fleet_defaults d JOIN versions v ON v.id = d.version
    WHERE d.fleet = c.fleet AND v.name = c.name) AS deployed`;

export async function getConfig(db: Db, fleet: string, name: string): Promise<ConfigPointers> {
  const sql = `SELECT ${POINTERS} FROM configs c WHERE c.fleet = $1 AND c.name = $2`;
  const [config] = await query<ConfigPointers>(db, sql, [fleet, name]);
  if (config) return config;
  throw notFound(
    'config',
    `${fleet}/${name}`,
    "List the fleet's configs, or save a first version.",
  );
}

export function listConfigs(
  db: Db,
  fleet: string,
  page: PageRequest,
): Promise<Page<ConfigPointers>> {
  const filter = new Filter().where('c.fleet = ?', fleet);
  const key = { column: 'c.name', of: ({ name }: ConfigPointers) => name };
  return readPage(db, { select: POINTERS, from: 'configs c', filter, key }, page);
}
