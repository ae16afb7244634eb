import { QueryFailedError, type EntitySchema } from 'typeorm';
import type { Db } from './database.js';
import { columnName } from './entities/table.js';

export type Property<Row> = keyof Row & string;

/** The rows of any statement. TypeORM's own `query` shapes its answer by the kind of statement. */
export async function query<Row>(db: Db, sql: string, parameters: unknown[] = []): Promise<Row[]> {
  const runner = db.queryRunner ?? db.dataSource.createQueryRunner();
  try {
    return (await runner.query(sql, parameters, true)).records as Row[];
  } finally {
    if (!db.queryRunner) await runner.release();
  }
}

/** For statements that always give exactly one row. */
export async function queryOne<Row>(db: Db, sql: string, parameters?: unknown[]): Promise<Row> {
  const [row] = await query<Row>(db, sql, parameters);
  if (row === undefined) throw new Error(`This statement gave no row: ${sql}`);
  return row;
}

export function propertiesOf<Row>(entity: EntitySchema<Row>): Property<Row>[] {
  return Object.keys(entity.options.columns) as Property<Row>[];
}

/** A select list that gives columns their camelCase names. */
export function columns(alias: string, properties: readonly string[]): string {
  return properties.map((name) => `${alias}."${columnName(name)}" AS "${name}"`).join(', ');
}

export async function nextNumber(db: Db, sequence: 'attempts' | 'sessions'): Promise<number> {
  const { value } = await queryOne<{ value: number }>(db, 'SELECT nextval($1) AS value', [
    sequence,
  ]);
  return value;
}

/** Every process takes the time from Postgres, so that their clocks need not agree. */
export async function databaseTime(db: Db): Promise<Date> {
  return (await queryOne<{ now: Date }>(db, 'SELECT clock_timestamp() AS now')).now;
}

function sqlStateOf(error: unknown): string {
  const cause: unknown = error instanceof QueryFailedError ? error.driverError : error;
  return cause instanceof Error && 'code' in cause ? String(cause.code) : '';
}

/** A deadlock, or a race for a unique key: the same work goes through, or is refused, next time. */
export function isRace(error: unknown): boolean {
  return ['40001', '40P01', '23505'].includes(sqlStateOf(error));
}

/** Postgres will never take this data, however often it is sent. */
export function isBadData(error: unknown): boolean {
  return error instanceof RangeError || /^(22|54)/.test(sqlStateOf(error));
}

export function isOutage(error: unknown): boolean {
  if (/^(08|25P03|53|57P|E[A-Z_]+$)/.test(sqlStateOf(error))) return true;
  const lost = /connection terminated|timeout|not queryable|already released/i;
  return error instanceof Error && lost.test(error.message);
}
