import type { EntitySchema, EntitySchemaColumnOptions } from 'typeorm';
import { chunks, pick } from '../domain/collections.js';
import type { Db } from './database.js';
import { columnName } from './entities/table.js';
import { propertiesOf, query, type Property } from './sql.js';

// Writes of many rows in one statement.

const ROWS_PER_STATEMENT = 2000;

/** Turns the JSON array in `$1` into rows named `v`: one parameter, however many rows. */
export function recordset<Row>(entity: EntitySchema<Row>, properties: Property<Row>[]): string {
  return `json_to_recordset($1) AS v(${definitionsOf(entity, properties)})`;
}

function definitionsOf<Row>(entity: EntitySchema<Row>, properties: Property<Row>[]): string {
  const definitions = entity.options.columns as Record<string, EntitySchemaColumnOptions>;
  const typed = properties.map((name) => {
    const column = definitions[name];
    return `"${name}" ${column?.type as string}${column?.array ? '[]' : ''}`;
  });
  return typed.join(', ');
}

interface Batch {
  /** For a FROM clause. */
  source: string;
  parameters: string[];
}

/** Rows that are written together are mostly alike. What they all share is sent, and parsed, once. */
function batchesOf<Row>(
  entity: EntitySchema<Row>,
  rows: readonly Partial<Row>[],
  keys: Property<Row>[],
  others: Property<Row>[],
): Batch[] {
  return chunks(rows, ROWS_PER_STATEMENT).map((batch) => {
    const first: Partial<Row> = batch[0] ?? {};
    const shared = others.filter((name) => batch.every((row) => isSame(row[name], first[name])));
    const own = [...keys, ...others.filter((name) => !shared.includes(name))];
    const source = recordset(entity, own);
    const parameters = [JSON.stringify(batch.map((row) => pick(row, own)))];
    if (shared.length === 0) return { source, parameters };
    return {
      source: `(SELECT * FROM ${source}, json_to_record($2) AS c(${definitionsOf(entity, shared)})) v`,
      parameters: [...parameters, JSON.stringify(pick(first, shared))],
    };
  });
}

/** It may take equal values to differ, which costs only time. */
function isSame(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (left instanceof Date && right instanceof Date) return left.getTime() === right.getTime();
  return Array.isArray(left) && Array.isArray(right) && left.length + right.length === 0;
}

/** `onConflict` says what becomes of a row whose key exists. */
export async function insertAll<Row extends object>(
  db: Db,
  entity: EntitySchema<Row>,
  rows: readonly Row[],
  onConflict: 'fail' | 'keep' | 'replace' = 'fail',
): Promise<void> {
  if (rows.length === 0) return;
  const properties = propertiesOf(entity);
  const names = properties.map((name) => `"${columnName(name)}"`);
  const { primaryColumns } = db.dataSource.getMetadata(entity);
  const keys = primaryColumns.map((key) => key.propertyName as Property<Row>);
  const replacements = names.map((name) => `${name} = excluded.${name}`);
  const endings = {
    fail: '',
    keep: 'ON CONFLICT DO NOTHING',
    replace: `ON CONFLICT (${keys.map(columnName).join(', ')}) DO UPDATE SET ${replacements.join(', ')}`,
  };
  const target = `${entity.options.name} (${names.join(', ')})`;
  const values = properties.map((name) => `v."${name}"`).join(', ');
  const others = properties.filter((name) => !keys.includes(name));
  for (const { source, parameters } of batchesOf(entity, rows, keys, others)) {
    const sql = `INSERT INTO ${target} SELECT ${values} FROM ${source} ${endings[onConflict]}`;
    await query(db, sql, parameters);
  }
}

/** Sets `set` on each stored row whose `where` columns equal those of a given one. */
export async function updateAll<Row, Key extends Property<Row>, Field extends Property<Row>>(
  db: Db,
  entity: EntitySchema<Row>,
  rows: readonly (Pick<Row, Key | Field> & object)[],
  { where, set }: { where: Key[]; set: Field[] },
): Promise<void> {
  const assignments = set.map((name) => `"${columnName(name)}" = v."${name}"`);
  const conditions = where.map((name) => `t."${columnName(name)}" = v."${name}"`);
  for (const { source, parameters } of batchesOf(entity, rows as Partial<Row>[], where, set)) {
    const sql = `UPDATE ${entity.options.name} t SET ${assignments.join(', ')}
      FROM ${source} WHERE ${conditions.join(' AND ')}`;
    await query(db, sql, parameters);
  }
}
