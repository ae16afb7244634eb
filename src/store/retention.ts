import { LIVE_ADMISSIONS, ONLINE, PRESENCE_AT, WITH_PRESENCE } from './agent-sql.js';
import type { Db } from './database.js';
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

/** A gateway that is further behind than the feed reaches reads everything anew. */
export async function pruneBookkeeping(db: Db): Promise<void> {
  await query(db, `DELETE FROM changes WHERE time < now() - interval '1 hour'`);
  await query(db, `DELETE FROM idempotency_keys WHERE created_at < now() - interval '1 day'`);
  await query(db, 'DELETE FROM sign_ins WHERE expires_at < now()');
  await query(db, `DELETE FROM sign_in_attempts WHERE since < now() - interval '1 hour'`);
  await query(
    db,
    `DELETE FROM notices n WHERE routed AND time < now() - interval '30 days' AND NOT EXISTS (
       SELECT FROM deliveries d WHERE d.notice_key = n.key AND d.state = 'pending')`,
  );
  await query(
    db,
    `DELETE FROM gateways g WHERE expires_at < now() - interval '1 day'
       AND NOT EXISTS (SELECT FROM agent_status s WHERE s.gateway_id = g.id AND s.connected)`,
  );
}
