import { UUID_SHAPE } from '../domain/agent/id.js';
import { agentFilter, type AgentQuery } from './agent-filter.js';
import { NAME, WITH_ADMISSION } from './agent-sql.js';
import { RECORD, type AgentRecord } from './agents.js';
import type { Db } from './database.js';
import { readPage, type Page, type PageRequest } from './paging.js';

const ORDERS = {
  id: { column: 'a.id', of: ({ id }: AgentRecord) => id, shape: UUID_SHAPE },
  name: {
    // Names repeat, and the id makes the key unique.
    column: `(${NAME} || ' ' || a.id) COLLATE "C"`,
    of: ({ name, id }: AgentRecord) => `${name} ${id}`,
    shape: /^[^\0]* [\da-f-]{36}$/,
  },
};

export async function listAgents(
  db: Db,
  asked: AgentQuery & { sort: keyof typeof ORDERS },
  page: PageRequest,
): Promise<Page<AgentRecord>> {
  const filter = await agentFilter(db, asked);
  const key = ORDERS[asked.sort];
  return readPage(db, { select: RECORD, from: WITH_ADMISSION, filter, key }, page);
}
