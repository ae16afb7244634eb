import { UNPINNED } from './agent-sql.js';
import { lockAgents } from './agents.js';
import type { Db } from './database.js';
import type { DefaultRow } from './entities/fleets.js';
import { query } from './sql.js';

/**
 * Returns the agents whose pin went. With `sparesGated`, those that the gate pinned to something
 * other than this version keep theirs.
 */
export async function liftPins(
  db: Db,
  { fleet, agentType, version }: Pick<DefaultRow, 'fleet' | 'agentType' | 'version'>,
  { sparesGated }: { sparesGated: boolean },
): Promise<string[]> {
  const lifted = await query<{ id: string }>(
    db,
    `UPDATE agents SET ${UNPINNED}
     WHERE id IN (SELECT id FROM agents WHERE fleet = $1 AND type = $2 AND pin IS NOT NULL
                    AND NOT ($4 AND pin_until IS NOT NULL AND pin_version IS DISTINCT FROM $3)
                  ORDER BY id FOR NO KEY UPDATE)
     RETURNING id`,
    [fleet, agentType, version, sparesGated],
  );
  return lifted.map(({ id }) => id);
}

interface Fitting {
  id: string;
  version: string;
}

/** Lifts the gate's pin from each agent whose default still is the version that it was found to fit. */
export async function liftGatePins(
  db: Db,
  fits: Fitting[],
): Promise<(Fitting & { fleet: string })[]> {
  if (fits.length === 0) return [];
  // Locked by a statement of its own, so that the next one sees a promotion that held these rows.
  const ids = fits.map(({ id }) => id);
  await lockAgents(db, ids);
  return query(
    db,
    `UPDATE agents a SET ${UNPINNED}
     FROM json_to_recordset($1) AS fit(id uuid, version text)
       JOIN fleet_defaults d ON d.version = fit.version
     WHERE a.id = fit.id AND a.pin_until IS NOT NULL AND d.fleet = a.fleet AND d.agent_type = a.type
     RETURNING a.id, a.fleet, d.version`,
    [JSON.stringify(fits)],
  );
}
