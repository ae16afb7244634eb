import type { Mover } from '../domain/proposal/placement.js';
import { FACTS, ONLINE, subjectColumns, WITH_ADMISSION } from './agent-sql.js';
import type { Db } from './database.js';
import { columns, query } from './sql.js';

// What membership changes read and write of agents.

/** In the order of `ids`, less those whose record is gone. `keys` are those of the selectors. */
export async function readMovers(db: Db, ids: string[], keys: string[]): Promise<Mover[]> {
  if (ids.length === 0) return [];
  return query(
    db,
    `SELECT ${subjectColumns('$2')}, ${FACTS}, ${ONLINE} AS online,
       ${columns('a', ['explicit', 'excluded', 'tenure', 'priorVersion'])},
       ${columns('s', ['healthy', 'reportedHash', 'reportedState', 'offeredHash', 'runningVersion'])}
     FROM ${WITH_ADMISSION}
       JOIN unnest($1::uuid[]) WITH ORDINALITY AS wanted(id, position) ON wanted.id = a.id
     ORDER BY wanted.position`,
    [ids, keys],
  );
}

/** Returns the agents that it let go. */
export async function releaseClaims(db: Db, proposalId: string): Promise<string[]> {
  const released = await query<{ id: string }>(
    db,
    `UPDATE agents SET claim = NULL
     WHERE id IN (SELECT a.id FROM agents a JOIN proposal_targets p ON p.agent_id = a.id
                  WHERE p.proposal_id = $1 AND a.claim ->> 'proposal' = $1
                  ORDER BY a.id FOR NO KEY UPDATE OF a)
     RETURNING id`,
    [proposalId],
  );
  return released.map(({ id }) => id);
}

/** The members of a fleet that a proposal holds on one of these versions. */
export async function claimedOn(db: Db, fleet: string, versions: string[]): Promise<string[]> {
  const sql = `SELECT id FROM agents WHERE fleet = $1 AND claim ->> 'version' = ANY($2)`;
  return (await query<{ id: string }>(db, sql, [fleet, versions])).map(({ id }) => id);
}

/** A later fleet of the same name has excluded nobody. */
export async function dropExclusions(db: Db, fleet: string): Promise<void> {
  await query(
    db,
    `UPDATE agents SET excluded = array_remove(excluded, $1)
     WHERE id IN (SELECT id FROM agents WHERE $1 = ANY(excluded) ORDER BY id FOR NO KEY UPDATE)`,
    [fleet],
  );
}

export interface Past {
  id: string;
  name: string;
  type: string;
  priorVersion: string | null;
  /** The redacted effective config that it reported before any of ours. */
  files: { key: string; body: string | null }[] | null;
}

/** What these members of a fleet ran before they joined it. */
export function readPasts(db: Db, fleet: string, ids: string[]): Promise<Past[]> {
  return query(
    db,
    `SELECT ${subjectColumns("'{}'")}, a.prior_version AS "priorVersion", d.content AS files
     FROM agents a LEFT JOIN agent_documents d
       ON d.agent_id = a.id AND d.kind = 'own_config' AND a.prior_version IS NULL
     WHERE a.fleet = $1 AND a.id = ANY($2::uuid[]) ORDER BY a.id`,
    [fleet, ids],
  );
}
