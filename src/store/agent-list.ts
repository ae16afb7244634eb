import { UUID_SHAPE } from '../domain/agent/id.js';
import { agentFilter, type AgentQuery } from './agent-filter.js';
import { FOR_FILTERS, NAME, WITH_ADMISSION } from './agent-sql.js';
import { RECORD, type AgentRecord } from './agents.js';
import type { Db } from './database.js';
import { pageOf, positionOf, type Page, type PageRequest } from './paging.js';
import { query, queryOne } from './sql.js';

const ORDERS = {
  id: { column: 'a.id', shape: UUID_SHAPE },
  name: {
    // Names repeat, and the id makes the key unique. What parts them sorts before all text, so
    // that "web 1" does not fall between two agents named "web".
    column: `(lower(${NAME}) || chr(1) || a.id) COLLATE "C"`,
    shape: /^[^\0]+[\da-f-]{36}$/,
  },
};

/** One pass over the agents gives the total and the page's ids. Only those are read in full. */
export async function listAgents(
  db: Db,
  asked: AgentQuery & { sort: keyof typeof ORDERS },
  { limit, cursor }: PageRequest,
): Promise<Page<AgentRecord>> {
  const { column, shape } = ORDERS[asked.sort];
  const after = positionOf(cursor, shape);
  const filter = await agentFilter(db, asked);
  const isAhead = after === undefined ? 'true' : `position > ${filter.bind(after)}`;
  const { total, ids } = await queryOne<{ total: number; ids: string[] }>(
    db,
    `WITH hit AS MATERIALIZED (
       SELECT a.id, ${column} AS position FROM ${FOR_FILTERS} WHERE ${filter.sql})
     SELECT (SELECT count(*) FROM hit) AS total,
       ARRAY(SELECT id FROM hit WHERE ${isAhead} ORDER BY position LIMIT ${limit + 1})::text[] AS ids`,
    filter.parameters,
  );
  // Postgres gives the position, since its lower case is not JavaScript's.
  const rows = await query<AgentRecord & { position: string }>(
    db,
    `SELECT ${RECORD}, ${column} AS position FROM ${WITH_ADMISSION}
     WHERE a.id = ANY($1::uuid[]) ORDER BY position`,
    [ids],
  );
  const page = { items: rows, hasMore: ids.length > limit, total };
  return pageOf(page, limit, ({ position }) => position);
}
