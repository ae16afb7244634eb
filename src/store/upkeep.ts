import { LIVE_ADMISSIONS, ONLINE, PRESENCE_AT, WITH_PRESENCE } from './agent-sql.js';
import type { Db } from './database.js';
import { removeBatch } from './expiry.js';
import { query } from './sql.js';

export interface RemovedAgent {
  id: string;
  fleet: string | null;
}

/**
 * Removes agents that have stayed offline past their token's period. After an outage of Tidegate
 * all look long gone, so a gateway must first have served for that period, or for an hour.
 * One that a live rollout has admitted or a proposal has claimed stays, or its absence could not
 * count as a failure.
 */
export function removeLongOffline(
  db: Db,
  periods: { tokenId: string; ms: number }[],
  limit: number,
): Promise<RemovedAgent[]> {
  return query(
    db,
    `DELETE FROM agents WHERE id IN (
       SELECT a.id FROM ${WITH_PRESENCE}
         JOIN json_to_recordset($1) AS p("tokenId" text, ms bigint) ON p."tokenId" = a.token_id
       WHERE NOT a.explicit AND NOT ${ONLINE} AND a.claim IS NULL
         AND NOT EXISTS (SELECT FROM ${LIVE_ADMISSIONS})
         AND ${PRESENCE_AT} < now() - p.ms * interval '1 ms'
         AND (SELECT min(serving_since) FROM gateways WHERE expires_at > now())
           < now() - least(p.ms * interval '1 ms', interval '1 hour')
       LIMIT $2 FOR UPDATE OF a, s SKIP LOCKED)
     RETURNING id, fleet`,
    [JSON.stringify(periods), limit],
  );
}

/** A key of a failed sync names the success before it, so no older one can come up again. */
const IS_PAST_SYNC_FAILURE = `starts_with(x.key, 'gitops.sync_failed/') AND split_part(x.key, '/', 2)
  <> (SELECT coalesce(floor(extract(epoch FROM last_success_at) * 1000), 0)::text FROM git_sync)`;

const IS_FORGOTTEN_GATEWAY = `x.expires_at < now() - interval '1 day'
  AND NOT EXISTS (SELECT FROM agent_status s WHERE s.gateway_id = x.id AND s.connected)`;

/** Rows that nothing reads any more, and that therefore need no period. */
export async function pruneBookkeeping(db: Db): Promise<void> {
  await removeBatch(db, 'sign_ins x', 'x.expires_at < now()');
  await removeBatch(db, 'sign_in_attempts x', `x.since < now() - interval '1 hour'`);
  await removeBatch(db, 'raised_events x', IS_PAST_SYNC_FAILURE);
  await removeBatch(db, 'gateways x', IS_FORGOTTEN_GATEWAY);
}
