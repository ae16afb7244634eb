import { UUID_SHAPE } from '../domain/agent/id.js';
import { agentFilter, type AgentQuery } from './agent-filter.js';
import { NAME, WITH_ADMISSION } from './agent-sql.js';
import { RECORD, type AgentRecord } from './agents.js';
import type { Db } from './database.js';
import { readPage, type Page, type PageRequest } from './paging.js';

const ORDERS = {
  id: { column: 'a.id', shape: UUID_SHAPE },
  name: {
    // Names repeat, and the id makes the key unique. What parts them sorts before all text, so
    // that "web 1" does not fall between two agents named "web".
    column: `(lower(${NAME}) || chr(1) || a.id) COLLATE "C"`,
    shape: /^[^\0]+[\da-f-]{36}$/,
  },
};

export async function listAgents(
  db: Db,
  asked: AgentQuery & { sort: keyof typeof ORDERS },
  page: PageRequest,
): Promise<Page<AgentRecord>> {
  const filter = await agentFilter(db, asked);
  const order = ORDERS[asked.sort];
  // Postgres gives the position, since its lower case is not JavaScript's.
  const select = `${RECORD}, ${order.column} AS position`;
  const key = { ...order, of: ({ position }: AgentRecord & { position: string }) => position };
  return readPage(db, { select, from: WITH_ADMISSION, filter, key }, page);
}
