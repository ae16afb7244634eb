import { IsNull } from 'typeorm';
import { forbidden, type Role } from '../domain/access/authority.js';
import { conflict, notFound } from '../domain/errors.js';
import { assertUnchanged, entityTag } from '../domain/patch.js';
import { findNamesake, getUser } from '../store/access.js';
import { ApiTokens, Users, type ApiTokenRow, type UserRow } from '../store/entities/access.js';
import { Fleets } from '../store/entities/fleets.js';
import { fleetsOwnedBy, lockFleet } from '../store/fleets.js';
import { lockUsers } from '../store/locks.js';
import { hashPassword, newCredential } from './secrets.js';
import { endPasswordSignIns } from './sign-ins.js';
import type { Scope, Tx } from './transaction.js';

interface NewUser {
  name: string;
  role: Role;
  password?: string;
}

const LOCAL = { issuer: null, subject: null, groups: [], confirmedUntil: null, disabled: false };

export const userScope = (name: string): Scope => ({ subject: `user/${name}` });

export function userTag({ role }: Pick<UserRow, 'role'>): string {
  return entityTag({ role });
}

export async function createUser(tx: Tx, { name, role, password }: NewUser): Promise<UserRow> {
  tx.authorize('administer', null, userScope(name));
  const passwordHash = password === undefined ? null : await hashPassword(password);
  // A first single sign-on may be taking the same name.
  await lockUsers(tx.db);
  if (await tx.db.existsBy(Users, { name })) {
    throw conflict('already_exists', `User "${name}" exists.`, 'Choose another name.');
  }
  await assertNoProviderNamesake(tx, name);
  const user = { ...LOCAL, name, role, passwordHash, createdAt: tx.now };
  await tx.db.insert(Users, user);
  tx.audit('user.create', userScope(name), { after: { role } });
  return user;
}

async function assertNoProviderNamesake(tx: Tx, name: string): Promise<void> {
  const namesake = await findNamesake(tx.db, name);
  if (namesake === undefined || (await getUser(tx.db, namesake)).issuer === null) return;
  throw conflict(
    'already_exists',
    `"${name}" would pass for "${namesake}", who comes from single sign-on.`,
    'Choose a name that differs in more than case.',
  );
}

export async function updateUser(
  tx: Tx,
  name: string,
  { role, password }: { role?: Role; password?: string | null },
  ifMatch?: string,
): Promise<UserRow> {
  tx.authorize('administer', null, userScope(name));
  await lockUsers(tx.db);
  const before = await getUser(tx.db, name);
  assertUnchanged(ifMatch, userTag(before));
  const user = { ...before, role: role ?? before.role };
  if (user.role !== before.role || password !== undefined) assertLocal(before);
  if (user.role !== 'admin') await assertNotLastAdmin(tx, before);
  if (password !== undefined) {
    user.passwordHash = password && (await hashPassword(password));
    await endPasswordSignIns(tx, name);
  }

  await tx.db.update(Users, { name }, user);
  tx.audit('user.update', userScope(name), {
    before: { role: before.role },
    after: { role: user.role, passwordChanged: password !== undefined },
  });
  return user;
}

export async function deleteUser(tx: Tx, name: string): Promise<void> {
  tx.authorize('administer', null, userScope(name));
  await lockUsers(tx.db);
  const user = await getUser(tx.db, name);
  await assertNotLastAdmin(tx, user);

  // Otherwise a later user of the same name would own these.
  const fleets = await fleetsOwnedBy(tx.db, { name });
  for (const fleet of fleets) {
    const { owners } = await lockFleet(tx.db, fleet);
    await tx.db.update(Fleets, { name: fleet }, { owners: owners.filter((o) => o !== name) });
  }
  await tx.db.delete(Users, { name });
  tx.audit('user.delete', { ...userScope(name), fleets }, { before: { role: user.role } });
}

/** A password would outlast the person's place at the provider, and a role their next sign-in. */
export function assertLocal({ name, issuer }: UserRow): void {
  if (issuer === null) return;
  throw conflict(
    'managed_by_provider',
    `${name} comes from single sign-on, and so has no password, and the role of their groups.`,
    'Change their groups at the identity provider, or use a local user of another name.',
  );
}

/** Only local admins count: the provider can take its own away, or be down. */
async function assertNotLastAdmin(tx: Tx, user: UserRow): Promise<void> {
  if (user.role !== 'admin' || user.issuer !== null) return;
  if ((await tx.db.countBy(Users, { role: 'admin', issuer: IsNull() })) > 1) return;
  throw conflict(
    'last_admin',
    `${user.name} is the only admin who needs no single sign-on.`,
    'Make another local admin first.',
  );
}

/** A user of single sign-on does, or each of them would need an admin to reach the CLI. */
export async function managesOwnTokens(tx: Tx, name: string): Promise<boolean> {
  if (tx.actor.name !== name) return false;
  return (await getUser(tx.db, name)).issuer !== null;
}

async function authorizeTokens(tx: Tx, name: string, deed: 'create' | 'revoke'): Promise<void> {
  const { role, isSignedInByProvider } = tx.actor;
  if (role === 'admin' || !(await managesOwnTokens(tx, name))) {
    return tx.authorize('administer', null, userScope(name));
  }
  tx.scope = userScope(name);
  // Or a token that has leaked could outlive its own revocation, in the ones that it made.
  if (deed === 'revoke' || isSignedInByProvider) return;
  throw forbidden(
    'A token cannot make another token.',
    'Sign in to the web UI by single sign-on, and make it on your own page.',
  );
}

export async function createApiToken(
  tx: Tx,
  userName: string,
  request: { name: string; expiresAt?: string },
): Promise<ApiTokenRow & { token: string }> {
  await authorizeTokens(tx, userName, 'create');
  await lockUsers(tx.db);
  if ((await getUser(tx.db, userName)).disabled) {
    throw conflict(
      'user_disabled',
      `${userName} had no role at their last single sign-on.`,
      'Put them in a group that has one, and have them sign in again.',
    );
  }
  const { secret, credential } = newCredential('api', request, tx.now);
  const row = { ...credential, userName };
  await tx.db.insert(ApiTokens, row);
  const { id, name, expiresAt } = row;
  tx.audit('api_token.create', userScope(userName), { after: { id, name, expiresAt } });
  return { ...row, token: secret };
}

export async function revokeApiToken(tx: Tx, userName: string, id: string): Promise<void> {
  await authorizeTokens(tx, userName, 'revoke');
  const token = await tx.db.findOneBy(ApiTokens, { id, userName });
  if (!token) throw notFound('API token', id, `List the tokens of ${userName} to find its id.`);
  if (token.revokedAt !== null) return;
  await tx.db.update(ApiTokens, { id }, { revokedAt: tx.now });
  tx.audit('api_token.revoke', userScope(userName), { before: { id, name: token.name } });
}
