import { IsNull } from 'typeorm';
import type { Actor } from '../domain/access/authority.js';
import { networkOf } from '../domain/access/network.js';
import { after } from '../domain/duration.js';
import { DomainError } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';
import { counted } from '../domain/text.js';
import { assertHolderConfirmed, findTokenHolder } from '../store/access.js';
import type { Database } from '../store/database.js';
import { ApiTokens, SignIns, Users, type SignInRow } from '../store/entities/access.js';
import { lockUsers } from '../store/locks.js';
import { countAttempt, findSignedIn, forgetAttempts, uncountAttempt } from '../store/sign-ins.js';
import { isPasswordOf, newSecret } from './secrets.js';
import { runCommand, type Tx } from './transaction.js';

export type Proof = { name: string; password: string } | { token: string } | { link: string };

export interface Terms {
  lifetimeMs: number;
  /** Wrong passwords that one name may have in a window. */
  maxFailures: number;
  /** Where the request came from. */
  address: string;
}

export interface SignIn {
  user: string;
  secret: string;
}

const WINDOW_MS = 5 * 60_000;
/** A whole office can share one address. */
const NAMES_PER_ADDRESS = 10;

export async function signIn(database: Database, proof: Proof, terms: Terms): Promise<SignIn> {
  if ('password' in proof) return signInByPassword(database, proof, terms);
  const { manager } = database;
  if ('link' in proof) {
    const holder = await findSignedIn(manager, 'link', sha256(proof.link));
    if (!holder) throw refusal('This link is no longer valid.', 'Take the one that dev printed.');
    return runCommand(database, { actor: holder }, (tx) =>
      openSignIn(tx, 'link', holder.tokenId, terms),
    );
  }
  const secretHash = sha256(proof.token);
  const actor = await findTokenHolder(manager, secretHash);
  if (!actor) {
    await assertHolderConfirmed(manager, secretHash, 'sign_in_failed');
    throw refusal('This token is unknown, revoked or expired.', 'Give an API token.');
  }
  const { id } = await manager.findOneByOrFail(ApiTokens, { secretHash });
  return runCommand(database, { actor }, (tx) => openSignIn(tx, 'token', id, terms));
}

async function signInByPassword(
  database: Database,
  { name, password }: { name: string; password: string },
  terms: Terms,
): Promise<SignIn> {
  // Hashed, since people type their password into the name's field.
  const limits = new Map([
    [sha256(`address ${networkOf(terms.address)}`), terms.maxFailures * NAMES_PER_ADDRESS],
    [keyOfName(name), terms.maxFailures],
  ]);
  // Counted before the check, or guesses sent all at once would each find the count low.
  await spendAttempt(database, limits);

  const user = await database.manager.findOneBy(Users, { name });
  const isRight = await isPasswordOf(user?.passwordHash ?? null, password);
  const wrong = refusal('The name or the password is wrong.', 'An admin can set a new password.');
  if (!user) throw wrong;

  const actor: Actor = { name, role: user.role };
  const attempted = { action: 'user.sign_in', scope: { subject: `user/${name}` } };
  return runCommand(database, { actor, attempted }, async (tx) => {
    if (!isRight) throw wrong;
    // A password that was replaced during the check must not open a sign-in that outlasts it.
    await lockUsers(tx.db);
    if ((await tx.db.findOneBy(Users, { name }))?.passwordHash !== user.passwordHash) throw wrong;
    for (const key of limits.keys()) await uncountAttempt(tx.db, key);
    return openSignIn(tx, 'password', null, terms);
  });
}

function keyOfName(name: string): string {
  return sha256(`name ${name}`);
}

export function forgetWrongPasswords(tx: Tx, name: string): Promise<void> {
  return forgetAttempts(tx.db, keyOfName(name));
}

async function spendAttempt({ manager }: Database, limits: Map<string, number>): Promise<void> {
  const spent: string[] = [];
  for (const [key, limit] of limits) {
    const { count, secondsLeft } = await countAttempt(manager, key, WINDOW_MS);
    spent.push(key);
    if (count <= limit) continue;
    // No password is checked, and one user's retries must not lock out their whole office.
    for (const each of spent) await uncountAttempt(manager, each);
    throw throttled(secondsLeft);
  }
}

function throttled(secondsLeft: number): DomainError {
  const wait = counted(Math.ceil(secondsLeft / 60), 'minute');
  return new DomainError({
    kind: 'throttled',
    code: 'too_many_sign_ins',
    message: 'There were too many wrong passwords (limits.failedSignIns).',
    remedy: `Try again in ${wait}, or sign in with an API token.`,
    retryAfterSeconds: secondsLeft,
  });
}

export async function openSignIn(
  tx: Tx,
  by: string,
  tokenId: string | null,
  terms: Terms,
): Promise<SignIn> {
  const user = tx.actor.name;
  const expiresAt = after(tx.now, terms.lifetimeMs);
  const secret = await store(tx, { kind: 'browser', userName: user, tokenId, expiresAt });
  tx.audit('user.sign_in', { subject: `user/${user}` }, { after: { by, address: terms.address } });
  return { user, secret };
}

async function store(tx: Tx, row: Omit<SignInRow, 'secretHash' | 'createdAt'>): Promise<string> {
  const secret = newSecret('signIn');
  await tx.db.insert(SignIns, { ...row, secretHash: sha256(secret), createdAt: tx.now });
  return secret;
}

/** Returns the code of a link that signs the token's holder in, for as long as the token lasts. */
export async function createSignInLink(tx: Tx, token: string): Promise<string> {
  const { id, userName } = await tx.db.findOneByOrFail(ApiTokens, { secretHash: sha256(token) });
  return store(tx, { kind: 'link', userName, tokenId: id, expiresAt: null });
}

export async function signOut(tx: Tx, secret: string): Promise<void> {
  const { affected } = await tx.db.delete(SignIns, { kind: 'browser', secretHash: sha256(secret) });
  if (affected) tx.audit('user.sign_out', { subject: `user/${tx.actor.name}` });
}

export async function endPasswordSignIns(tx: Tx, userName: string): Promise<void> {
  await tx.db.delete(SignIns, { userName, tokenId: IsNull() });
}

function refusal(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'unauthenticated', code: 'sign_in_failed', message, remedy });
}
