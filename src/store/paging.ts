import { DomainError } from '../domain/errors.js';
import type { Db } from './database.js';
import { query, queryOne } from './sql.js';

export interface PageRequest {
  limit: number;
  cursor?: string;
}

export interface Page<Item> {
  items: Item[];
  total: number;
  next: string | null;
}

/** Collects conditions, and numbers their parameters. */
export class Filter {
  readonly parameters: unknown[] = [];
  private readonly conditions: string[] = [];

  /** Each `?` stands for `value`. An undefined value adds no condition. */
  where(condition: string, value: unknown): this {
    if (value === undefined) return this;
    const parameter = this.bind(value);
    return this.require(condition.replaceAll('?', () => parameter));
  }

  require(condition: string): this {
    this.conditions.push(`(${condition})`);
    return this;
  }

  /** Returns what stands for `value` in a condition. */
  bind(value: unknown): string {
    return `$${this.parameters.push(value)}`;
  }

  get sql(): string {
    return this.conditions.join(' AND ') || 'true';
  }
}

interface Listing<Row> {
  select: string;
  from: string;
  filter?: Filter;
  /** A unique column. Pages follow it, so rows that come and go shift nothing. */
  key: { column: string; of: (row: Row) => string | number; shape?: RegExp };
  descending?: boolean;
}

export async function readPage<Row>(
  db: Db,
  { select, from, filter = new Filter(), key, descending = false }: Listing<Row>,
  { limit, cursor }: PageRequest,
): Promise<Page<Row>> {
  const counting = `SELECT count(*) AS total FROM ${from} WHERE ${filter.sql}`;
  const { total } = await queryOne<{ total: number }>(db, counting, [...filter.parameters]);

  filter.where(`${key.column} ${descending ? '<' : '>'} ?`, positionOf(cursor, key.shape));
  const rows = await query<Row>(
    db,
    `SELECT ${select} FROM ${from} WHERE ${filter.sql}
     ORDER BY ${key.column} ${descending ? 'DESC' : 'ASC'} LIMIT ${limit + 1}`,
    filter.parameters,
  );
  return pageOf({ items: rows, hasMore: rows.length > limit, total }, limit, key.of);
}

export function pageOf<Row>(
  { items, hasMore, total }: { items: Row[]; hasMore: boolean; total: number },
  limit: number,
  keyOf: (row: Row) => string | number,
): Page<Row> {
  const shown = items.slice(0, limit);
  const last = hasMore ? shown.at(-1) : undefined;
  return { items: shown, total, next: last ? cursorAt(keyOf(last)) : null };
}

/** For a short list that is not in a table. */
export function pageThrough<Item>(all: Item[], { limit, cursor }: PageRequest): Page<Item> {
  const start = Number(positionOf(cursor, /^\d{1,9}$/) ?? 0);
  const end = start + limit;
  const next = end < all.length ? cursorAt(end) : null;
  return { items: all.slice(start, end), total: all.length, next };
}

function cursorAt(position: string | number): string {
  return Buffer.from(`at:${position}`).toString('base64url');
}

export function positionOf(cursor: string | undefined, shape = /^[\w.@+-]+$/): string | undefined {
  if (cursor === undefined) return undefined;
  const position = /^at:(.+)$/s.exec(Buffer.from(cursor, 'base64url').toString())?.[1];
  if (position !== undefined && shape.test(position)) return position;
  throw new DomainError({
    kind: 'malformed',
    code: 'invalid_cursor',
    message: 'This cursor did not come from this list.',
    remedy: 'Pass the "next" of the previous page as it is, or leave the cursor out.',
  });
}

export function mapPage<Row, Item>(page: Page<Row>, toItem: (row: Row) => Item): Page<Item> {
  return { ...page, items: page.items.map(toItem) };
}
