import { WITH_ADMISSION } from './agent-sql.js';
import type { Db } from './database.js';
import { Filter } from './paging.js';
import { query } from './sql.js';

// A cohort is the agents that have the same traits and the same admission. Traits are digests, kept
// in two narrow tables, of all that decides an agent's offer, its standing and its platform. Only
// one agent of each cohort is read in full, and speaks for the others, though not with the text of its
// failures. To select another column of theirs, first add it to the digest, in a migration.

export interface Among {
  /** The members of these. Without it, all agents. */
  fleets?: string[];
  /** On `FOR_FILTERS`. One that looks at `a` has to read every agent. */
  filter?: Filter;
}

/** All of a cohort's ids, for `idsIn`. One text is parsed many times faster than an array. */
export const ALL_IDS = `array_to_string(c.ids, ',')`;

/** The lowest, so that a sample stays the same from one read to the next. */
export function firstIds(count: number): string {
  return `array_to_string(ARRAY(SELECT id FROM unnest(c.ids) AS id ORDER BY id LIMIT ${count}), ',')`;
}

export function idsIn(text: string | null): string[] {
  return text ? text.split(',') : [];
}

/** `select` is on `WITH_ADMISSION`, and on `c.ids`. */
export function readCohorts<Row>(db: Db, select: string, among: Among): Promise<Row[]> {
  const { fleets, filter = new Filter() } = among;
  const wanted = `$${filter.parameters.length + 1}::text[]`;
  const isWanted = (fleet: string): string => `(${wanted} IS NULL OR ${fleet} = ANY(${wanted}))`;
  // Postgres takes a new rollout to have no targets, and would loop over them for each agent. It
  // cannot run a full join that way. OFFSET keeps it from reading those of past rollouts.
  // That join takes a third of the time even with nobody admitted, so it is then left out.
  const sql = `WITH member AS NOT MATERIALIZED (
      SELECT m.agent_id, m.fleet, m.type, m.traits, s.traits AS status_traits
      FROM agent_traits m JOIN status_traits s ON s.agent_id = m.agent_id
        LEFT JOIN agents a ON a.id = m.agent_id
        LEFT JOIN gateways g ON g.id = s.gateway_id
      WHERE ${isWanted('m.fleet')} AND ${filter.sql}
    ), admission AS (
      SELECT t.agent_id, r.fleet, r.agent_type AS type, t.attempt
      FROM rollouts r, LATERAL (
        SELECT agent_id, attempt FROM rollout_targets
        WHERE rollout_id = r.id AND attempt IS NOT NULL AND left_with IS NULL OFFSET 0) AS t
      WHERE r.ended_at IS NULL AND r.sort = 'config' AND ${isWanted('r.fleet')}
    ), cohort AS MATERIALIZED (
      SELECT array_agg(member.agent_id) AS ids
      FROM member FULL JOIN admission USING (agent_id, fleet, type)
      WHERE EXISTS (SELECT FROM admission) GROUP BY traits, status_traits, attempt
      UNION ALL SELECT array_agg(agent_id) FROM member
      WHERE NOT EXISTS (SELECT FROM admission) GROUP BY traits, status_traits
    )
    SELECT spokesman.* FROM cohort c,
      LATERAL (SELECT ${select} FROM ${WITH_ADMISSION} WHERE a.id = c.ids[1] OFFSET 0) AS spokesman`;
  return query(db, sql, [...filter.parameters, fleets]);
}
