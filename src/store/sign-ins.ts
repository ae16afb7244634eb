import type { Actor } from '../domain/access/authority.js';
import type { Db } from './database.js';
import type { SignInRow } from './entities/access.js';
import { query, queryOne } from './sql.js';

export type SignedIn = Actor & Pick<SignInRow, 'tokenId'>;

/** A sign-in that was made with a token lasts no longer than that token. */
export async function findSignedIn(
  db: Db,
  kind: SignInRow['kind'],
  secretHash: string,
): Promise<SignedIn | undefined> {
  const [signedIn] = await query<SignedIn>(
    db,
    `SELECT u.name, u.role, u.groups, s.token_id AS "tokenId",
       u.issuer IS NOT NULL AND s.token_id IS NULL AS "isSignedInByProvider"
     FROM sign_ins s JOIN users u ON u.name = s.user_name
       LEFT JOIN api_tokens t ON t.id = s.token_id
     WHERE s.secret_hash = $1 AND s.kind = $2 AND t.revoked_at IS NULL
       AND coalesce(least(s.expires_at, t.expires_at, u.confirmed_until) > now(), true)`,
    [secretHash, kind],
  );
  return signedIn;
}

/** Counts one more attempt in the current window, which the first attempt opens. */
export function countAttempt(
  db: Db,
  key: string,
  windowMs: number,
): Promise<{ count: number; secondsLeft: number }> {
  const span = `$2 * interval '1 ms'`;
  const isOver = `a.since + ${span} <= now()`;
  return queryOne(
    db,
    `INSERT INTO sign_in_attempts AS a (key, count, since) VALUES ($1, 1, now())
     ON CONFLICT (key) DO UPDATE SET
       count = CASE WHEN ${isOver} THEN 1 ELSE a.count + 1 END,
       since = CASE WHEN ${isOver} THEN now() ELSE a.since END
     RETURNING count, ceil(extract(epoch FROM since + ${span} - now()))::integer AS "secondsLeft"`,
    [key, windowMs],
  );
}

export async function forgetAttempts(db: Db, key: string): Promise<void> {
  await query(db, 'DELETE FROM sign_in_attempts WHERE key = $1', [key]);
}

export async function uncountAttempt(db: Db, key: string): Promise<void> {
  // A new window may have opened since it was counted.
  const sql = 'UPDATE sign_in_attempts SET count = count - 1 WHERE key = $1 AND count > 0';
  await query(db, sql, [key]);
}
