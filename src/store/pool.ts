import type { Pool, QueryResult } from 'pg';
import type { Database } from './database.js';

export function poolOf(database: Database): Pool {
  return (database.driver as unknown as { master: Pool }).master;
}

/** Both ends give up after `millis`, and a connection that has gone silent leaves the pool. */
export async function queryWithin<Row>(
  database: Database,
  millis: number,
  sql: string,
): Promise<Row[]> {
  // Statements that are sent together are one transaction.
  const text = `SET LOCAL statement_timeout = ${millis}; ${sql}`;
  const request = { text, query_timeout: millis };
  const results = (await poolOf(database).query(request)) as unknown as QueryResult[];
  return results.at(-1)?.rows as Row[];
}
