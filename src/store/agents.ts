import { In } from 'typeorm';
import { UUID_SHAPE } from '../domain/agent/id.js';
import type { HealthNode } from '../domain/agent/health.js';
import type { AgentStatus } from '../domain/agent/status.js';
import { distinct } from '../domain/collections.js';
import { notFound } from '../domain/errors.js';
import type { Ownable } from '../domain/fleet/ownership.js';
import type { Claim } from '../domain/offer/choose.js';
import type { AgentFacts } from '../domain/offer/resolve.js';
import { isOutdated } from '../domain/release/version.js';
import { compileSelector, selectorKeys, type Subject } from '../domain/selector/match.js';
import type { Selector } from '../domain/selector/schema.js';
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
import { COLLECTOR_VERSION, IS_COLLECTOR } from './agent-sql.js';
import type { Db } from './database.js';
import { Agents, Documents, Statuses, type AgentRow } from './entities/agents.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { readNewestRelease } from './releases.js';
import { columns, propertiesOf, query, updateAll } from './sql.js';
import { readCollectorVersions } from './usage.js';

/** All that is stored on an agent, but for its documents. */
export interface AgentRecord extends AgentRow, AgentStatus, AgentFacts {
  name: string;
  online: boolean;
  lastPresenceAt: Date;
}

const RECORD = `${columns('a', propertiesOf(Agents))}, ${columns('s', propertiesOf(Statuses))},
  ${ASSIGNMENT}, ${NAME} AS name, ${ONLINE} AS online, ${PRESENCE_AT} AS "lastPresenceAt"`;

export async function getAgent(db: Db, id: string): Promise<AgentRecord> {
  const sql = `SELECT ${RECORD} FROM ${WITH_ADMISSION} WHERE a.id = $1`;
  const [agent] = UUID_SHAPE.test(id) ? await query<AgentRecord>(db, sql, [id]) : [];
  if (!agent) throw notFound('agent', id, 'List the agents to find its id.');
  return agent;
}

/** Its id, if it is gone. */
export async function readAgentName(db: Db, id: string): Promise<string> {
  const sql = `SELECT ${NAME} AS name FROM agents a WHERE a.id = $1`;
  const [agent] = await query<{ name: string }>(db, sql, [id]);
  return agent?.name ?? id;
}

export async function lockAgent(db: Db, id: string): Promise<AgentRecord> {
  if (UUID_SHAPE.test(id)) await query(db, 'SELECT FROM agents WHERE id = $1 FOR UPDATE', [id]);
  return getAgent(db, id);
}

export interface AgentQuery {
  fleet?: string;
  assigned?: boolean;
  /** Unassigned, and not claimed by a proposal. */
  available?: boolean;
  kind?: string;
  online?: boolean;
  healthy?: boolean;
  outdated?: boolean;
  match?: Selector;
}

export async function listAgents(
  db: Db,
  { fleet, assigned, available, kind, online, healthy, outdated, match }: AgentQuery,
  page: PageRequest,
): Promise<Page<AgentRecord>> {
  const filter = new Filter()
    .where('a.fleet = ?', fleet)
    .where('(a.fleet IS NOT NULL) = ?', assigned)
    .where('(a.fleet IS NULL AND a.claim IS NULL) = ?', available)
    .where('a.kind = ?', kind)
    .where(`${ONLINE} = ?`, online)
    .where(`${ONLINE} AND s.healthy = ?`, healthy)
    .where(`${IS_COLLECTOR} AND ${COLLECTOR_VERSION} = ANY(?)`, await versionsThatAre(db, outdated))
    .where('a.id = ANY(?::uuid[])', match && (await idsMatching(db, match, fleet)));
  const key = { column: 'a.id', of: ({ id }: AgentRecord) => id, shape: UUID_SHAPE };
  return readPage(db, { select: RECORD, from: WITH_ADMISSION, filter, key }, page);
}

async function versionsThatAre(db: Db, outdated?: boolean): Promise<string[] | undefined> {
  if (outdated === undefined) return undefined;
  const newest = await readNewestRelease(db);
  const versions = distinct((await readCollectorVersions(db)).map(({ reported }) => reported));
  return versions.filter((version) => isOutdated(version, newest) === outdated);
}

async function idsMatching(db: Db, selector: Selector, fleet?: string): Promise<string[]> {
  const agents = await readSubjects(db, selectorKeys(selector), { fleet });
  return agents.filter(compileSelector(selector)).map(({ id }) => id);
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

/** Members that are alike in all that decides their offer and their standing. */
export interface MemberGroup
  extends AgentFacts, Pick<AgentStatus, 'healthy' | 'reportedHash' | 'reportedState'> {
  online: boolean;
  count: number;
}

/** A large fleet falls into few groups, so that `resolve` runs once for each, not for each agent. */
export function readMemberGroups(db: Db, fleets: string[]): Promise<MemberGroup[]> {
  return query(
    db,
    `SELECT member.*, count(*) AS count FROM (
       SELECT ${FACTS}, ${ONLINE} AS online,
              ${columns('s', ['healthy', 'reportedHash', 'reportedState'])}
       FROM ${WITH_ADMISSION} WHERE a.fleet = ANY($1)) AS member
     GROUP BY fleet, claim, pin, "pinVersion", "pinUntil", variants, "retryAttempt", "admittedBy",
       "admissionAttempt", described, kind, type, "bridgeMode", capabilities, failures,
       "goodVersion", "flappingAttempt", "buildId", online, healthy, "reportedHash", "reportedState"`,
    [fleets],
  );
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
