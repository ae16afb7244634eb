import type { Actor } from '../domain/access/authority.js';
import { DomainError, notFound } from '../domain/errors.js';
import type { Db } from './database.js';
import { ApiTokens, EnrollmentTokens, Users } from './entities/access.js';
import type { ApiTokenRow, EnrollmentTokenRow, UserRow } from './entities/access.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

export async function getUser(db: Db, name: string): Promise<UserRow> {
  const user = await db.findOneBy(Users, { name });
  if (!user) throw notFound('user', name, 'List the users to check the name, or create the user.');
  return user;
}

/** In any case, since "Ana" would pass for "ana" in a review or the audit log. */
export async function findNamesake(db: Db, name: string): Promise<string | undefined> {
  const sql = 'SELECT name FROM users WHERE lower(name) = lower($1) LIMIT 1';
  return (await query<{ name: string }>(db, sql, [name]))[0]?.name;
}

const HOLDER_OF_LIVE_TOKEN = `api_tokens t JOIN users u ON u.name = t.user_name
  WHERE t.secret_hash = $1 AND t.revoked_at IS NULL AND coalesce(t.expires_at > now(), true)`;

export async function findTokenHolder(db: Db, secretHash: string): Promise<Actor | undefined> {
  const [holder] = await query<Actor>(
    db,
    `SELECT u.name, u.role, u.groups FROM ${HOLDER_OF_LIVE_TOKEN}
       AND coalesce(u.confirmed_until > now(), true)`,
    [secretHash],
  );
  return holder;
}

/** Says why a token fails, where a sign-in is all that it takes to make it work again. */
export async function assertHolderConfirmed(
  db: Db,
  secretHash: string,
  code: string,
): Promise<void> {
  const sql = `SELECT u.name FROM ${HOLDER_OF_LIVE_TOKEN} AND u.confirmed_until <= now()`;
  const [holder] = await query<{ name: string }>(db, sql, [secretHash]);
  if (!holder) return;
  throw new DomainError({
    kind: 'unauthenticated',
    code,
    message: `The last single sign-on of ${holder.name} was too long ago (signIn.oidc.trustFor).`,
    remedy: 'Sign in to the web UI by single sign-on, and this token works again.',
  });
}

export function listUsers(db: Db, page: PageRequest): Promise<Page<UserRow>> {
  const key = { column: 'u.name', of: ({ name }: UserRow) => name };
  return readPage(db, { select: columns('u', propertiesOf(Users)), from: 'users u', key }, page);
}

const BY_ID = { column: 't.id', of: ({ id }: { id: string }) => id };

export function listApiTokens(db: Db, user: string, page: PageRequest): Promise<Page<ApiTokenRow>> {
  const select = columns('t', propertiesOf(ApiTokens));
  const filter = new Filter().where('t.user_name = ?', user);
  return readPage<ApiTokenRow>(db, { select, from: 'api_tokens t', filter, key: BY_ID }, page);
}

export function listEnrollmentTokens(db: Db, page: PageRequest): Promise<Page<EnrollmentTokenRow>> {
  const select = columns('t', propertiesOf(EnrollmentTokens));
  return readPage<EnrollmentTokenRow>(
    db,
    { select, from: 'enrollment_tokens t', key: BY_ID },
    page,
  );
}
