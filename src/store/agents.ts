import { In } from 'typeorm';
import { UUID_SHAPE } from '../domain/agent/id.js';
import type { HealthNode } from '../domain/agent/health.js';
import type { AgentStatus } from '../domain/agent/status.js';
import { notFound } from '../domain/errors.js';
import type { Ownable } from '../domain/fleet/ownership.js';
import type { Claim } from '../domain/offer/choose.js';
import type { AgentFacts } from '../domain/offer/resolve.js';
import type { Subject } from '../domain/selector/match.js';
import {
  ASSIGNMENT,
  FACTS,
  NAME,
  ONLINE,
  PRESENCE_AT,
  subjectColumns,
  UNPINNED,
  WITH_ADMISSION,
  WITH_PRESENCE,
} from './agent-sql.js';
import type { Db } from './database.js';
import { Agents, Documents, Statuses, type AgentRow } from './entities/agents.js';
import { Filter } from './paging.js';
import { updateAll } from './batches.js';
import { columns, propertiesOf, query } from './sql.js';

/** All that is stored on an agent, but for its documents. */
export interface AgentRecord extends AgentRow, AgentStatus, AgentFacts {
  name: string;
  online: boolean;
  lastPresenceAt: Date;
}

export const RECORD = `${columns('a', propertiesOf(Agents))}, ${columns('s', propertiesOf(Statuses))},
  ${ASSIGNMENT}, ${NAME} AS name, ${ONLINE} AS online, ${PRESENCE_AT} AS "lastPresenceAt"`;

export async function getAgent(db: Db, id: string): Promise<AgentRecord> {
  const sql = `SELECT ${RECORD} FROM ${WITH_ADMISSION} WHERE a.id = $1`;
  const [agent] = UUID_SHAPE.test(id) ? await query<AgentRecord>(db, sql, [id]) : [];
  if (!agent) throw notFound('agent', id, 'List the agents to find its id.');
  return agent;
}

/** Its id, if it is gone. */
export async function readAgentName(db: Db, id: string): Promise<string> {
  return (await readAgentNames(db, [id])).get(id) ?? id;
}

export async function readAgentNames(db: Db, ids: string[]): Promise<Map<string, string>> {
  const sql = `SELECT a.id, ${NAME} AS name FROM agents a WHERE a.id = ANY($1::uuid[])`;
  const agents = await query<{ id: string; name: string }>(db, sql, [ids]);
  return new Map(agents.map(({ id, name }) => [id, name]));
}

export async function lockAgent(db: Db, id: string): Promise<AgentRecord> {
  if (UUID_SHAPE.test(id)) await query(db, 'SELECT FROM agents WHERE id = $1 FOR UPDATE', [id]);
  return getAgent(db, id);
}

export interface OwnedSubject extends Ownable {
  fleet: string | null;
  claim: Claim | null;
  described: boolean;
  variants: string[];
  createdAt: Date;
}

export function readSubjects(
  db: Db,
  keys: string[],
  { fleet, assigned, ids }: { fleet?: string; assigned?: boolean; ids?: string[] } = {},
): Promise<OwnedSubject[]> {
  const filter = new Filter()
    .where('a.fleet = ?', fleet)
    .where('(a.fleet IS NOT NULL) = ?', assigned)
    .where('a.id = ANY(?::uuid[])', ids);
  const subject = subjectColumns(`$${filter.parameters.length + 1}`);
  const sql = `SELECT ${subject}, 
      ${columns('a', ['fleet', 'claim', 'excluded', 'described', 'variants', 'createdAt'])}
    FROM agents a WHERE ${filter.sql}`;
  return query(db, sql, [...filter.parameters, keys]);
}

/** Of a fleet's members, or of those among them with these `ids`. */
export function readMemberFacts(
  db: Db,
  { fleet, ids }: { fleet: string; ids?: string[] },
  keys: string[] = [],
): Promise<(AgentFacts & Subject)[]> {
  const filter = new Filter().where('a.fleet = ?', fleet).where('a.id = ANY(?::uuid[])', ids);
  const subject = subjectColumns(`$${filter.parameters.length + 1}`);
  const sql = `SELECT ${subject}, ${FACTS} FROM ${WITH_ADMISSION} WHERE ${filter.sql} ORDER BY a.id`;
  return query(db, sql, [...filter.parameters, keys]);
}

/** In the order in which gateways do, since a deadlock would hold up both. */
export async function lockAgents(db: Db, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const sql = 'SELECT FROM agents WHERE id = ANY($1::uuid[]) ORDER BY id FOR NO KEY UPDATE';
  await query(db, sql, [ids]);
}

export async function updateAgents<Field extends keyof AgentRow>(
  db: Db,
  rows: Pick<AgentRow, Field | 'id'>[],
  set: Field[],
): Promise<string[]> {
  if (rows.length === 0) return [];
  const ids = rows.map(({ id }) => id);
  await lockAgents(db, ids);
  await updateAll(db, Agents, rows, { where: ['id'], set });
  return ids;
}

export async function flappingMembers(db: Db, fleet: string): Promise<{ id: string }[]> {
  return query(
    db,
    `SELECT a.id FROM ${WITH_PRESENCE} WHERE a.fleet = $1 AND s.flapping_attempt >= a.retry_attempt`,
    [fleet],
  );
}

/** Joins them by rule. Returns those that were still free to. */
export async function assignAgents(db: Db, ids: string[], fleet: string): Promise<string[]> {
  const joined = await query<{ id: string }>(
    db,
    `UPDATE agents a SET fleet = $2, explicit = false, ${UNPINNED},
       prior_version = (SELECT running_version FROM agent_status WHERE agent_id = a.id)
     WHERE id = ANY($1::uuid[]) AND fleet IS NULL AND claim IS NULL AND $2 <> ALL(excluded)
     RETURNING id`,
    [ids, fleet],
  );
  return joined.map(({ id }) => id);
}

/** Of those agents whose last health report had components. */
export async function readHealthTrees(
  db: Db,
  agents: AgentRecord[],
): Promise<Map<string, HealthNode>> {
  const ids = agents.filter(({ healthHash }) => healthHash !== null).map(({ id }) => id);
  if (ids.length === 0) return new Map();
  const documents = await db.findBy(Documents, { agentId: In(ids), kind: 'health' });
  return new Map(documents.map(({ agentId, content }) => [agentId, content as HealthNode]));
}
