import type { Db } from './database.js';
import { query } from './sql.js';

export async function insertFlow(
  db: Db,
  flow: { key: string; returnTo: string; lifetimeMs: number },
): Promise<void> {
  await query(db, 'DELETE FROM oidc_flows WHERE expires_at < now()');
  await query(
    db,
    `INSERT INTO oidc_flows (key, return_to, expires_at)
     VALUES ($1, $2, now() + $3 * interval '1 ms')`,
    [flow.key, flow.returnTo, flow.lifetimeMs],
  );
}

/** Returns the page that the flow leads back to. Of all who ask, on any replica, one gets it. */
export async function takeFlow(db: Db, key: string): Promise<string | undefined> {
  const [flow] = await query<{ returnTo: string }>(
    db,
    'DELETE FROM oidc_flows WHERE key = $1 AND expires_at > now() RETURNING return_to AS "returnTo"',
    [key],
  );
  return flow?.returnTo;
}
