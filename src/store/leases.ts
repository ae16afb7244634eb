import type { Db } from './database.js';
import { query, queryOne } from './sql.js';

/** A gateway that could not write for this long was out, and its agents could not be seen. */
const OUTAGE_MS = 4000;

/** Vouches that all heard until `writtenUntil` is stored. Returns the database's time and revision. */
export function renewLease(
  db: Db,
  gatewayId: string,
  writtenUntil: Date,
  leaseMs: number,
): Promise<{ now: Date; revision: number }> {
  return queryOne(
    db,
    `INSERT INTO gateways AS g (id, serving_since, renewed_at, expires_at)
     VALUES ($1, now(), least($2, now()), now() + $3 * interval '1 ms')
     ON CONFLICT (id) DO UPDATE SET
       serving_since = CASE WHEN g.renewed_at < now() - $4 * interval '1 ms' OR g.expires_at < now()
                            THEN now() ELSE g.serving_since END,
       renewed_at = excluded.renewed_at,
       expires_at = excluded.expires_at
     RETURNING clock_timestamp() AS now, (SELECT revision FROM ledger)`,
    [gatewayId, writtenUntil, leaseMs, OUTAGE_MS],
  );
}

/** Returns how many other gateways can take its agents. */
export async function announceDrain(db: Db, gatewayId: string): Promise<number> {
  await query(db, 'UPDATE gateways SET draining_since = now() WHERE id = $1', [gatewayId]);
  const { others } = await queryOne<{ others: number }>(
    db,
    'SELECT count(*) AS others FROM gateways WHERE expires_at > now() AND draining_since IS NULL',
  );
  return others;
}

export async function releaseLease(db: Db, gatewayId: string): Promise<void> {
  await query(db, 'UPDATE gateways SET expires_at = now() WHERE id = $1', [gatewayId]);
}
