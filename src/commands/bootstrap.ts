import { IsNull } from 'typeorm';
import { passwordSchema } from '../domain/access/password.js';
import { userNameSchema } from '../domain/names.js';
import { parseInput } from '../domain/validation.js';
import { Users } from '../store/entities/access.js';
import { lockUsers } from '../store/locks.js';
import { isPasswordOf } from './secrets.js';
import { forgetWrongPasswords } from './sign-ins.js';
import type { Tx } from './transaction.js';
import { assertLocal, createApiToken, createUser, updateUser } from './users.js';

// These are for whoever holds the database, and so have no route.

/** A local one. It holds until the transaction ends, so that of two that start together only one finds none. */
export async function hasAdmin(tx: Tx): Promise<boolean> {
  await lockUsers(tx.db);
  return tx.db.existsBy(Users, { role: 'admin', issuer: IsNull() });
}

/** Makes `name` an admin, and returns a new token for it. */
export async function bootstrapAdmin(tx: Tx, name: string, tokenName: string): Promise<string> {
  await ensureAdmin(tx, name);
  return (await createApiToken(tx, name, { name: tokenName })).token;
}

/** Makes `name` an admin who can sign in with this password at once. */
export async function bootstrapPassword(tx: Tx, name: string, password: string): Promise<void> {
  parseInput(passwordSchema, password, 'The password');
  await ensureAdmin(tx, name);
  const { passwordHash } = await tx.db.findOneByOrFail(Users, { name });
  // Setting it again would end the sign-ins that were made with it.
  const isSet = passwordHash !== null && (await isPasswordOf(passwordHash, password));
  if (!isSet) await updateUser(tx, name, { password });
  await forgetWrongPasswords(tx, name);
}

async function ensureAdmin(tx: Tx, name: string): Promise<void> {
  parseInput(userNameSchema, name, "The user's name");
  await lockUsers(tx.db);
  const user = await tx.db.findOneBy(Users, { name });
  if (user) assertLocal(user);
  if (!user) await createUser(tx, { name, role: 'admin' });
  else if (user.role !== 'admin') await updateUser(tx, name, { role: 'admin' });
}
