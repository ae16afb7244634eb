import { randomBytes, scrypt, timingSafeEqual } from 'node:crypto';
import pLimit from 'p-limit';
import { monotonicFactory } from 'ulid';
import { invalid } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';

const nextUlid = monotonicFactory();

/** Takes the database's time, so that ids from different replicas sort by age. */
export function newId(now: Date): string {
  return nextUlid(now.getTime());
}

/** The prefix lets scanners, and our own redaction, recognise a token that has leaked. */
const PREFIXES = { api: 'tga_', enrollment: 'tge_', signIn: 'tgs_', cluster: 'tgc_' } as const;

export function newSecret(kind: keyof typeof PREFIXES): string {
  return PREFIXES[kind] + randomBytes(32).toString('hex');
}

interface Credential {
  id: string;
  name: string;
  secretHash: string;
  expiresAt: Date | null;
  revokedAt: null;
  createdAt: Date;
}

/** Only the hash is stored. With 256 random bits in a token, a fast hash is enough. */
export function newCredential(
  kind: keyof typeof PREFIXES,
  request: { name: string; expiresAt?: string },
  now: Date,
): { secret: string; credential: Credential } {
  const expiresAt = request.expiresAt === undefined ? null : new Date(request.expiresAt);
  if (expiresAt !== null && expiresAt <= now) {
    throw invalid(
      'already_expired',
      `expiresAt (${expiresAt.toISOString()}) is in the past.`,
      'Give a later time, or leave it out for a token that does not expire.',
    );
  }
  const secret = newSecret(kind);
  const identity = { id: newId(now), name: request.name, secretHash: sha256(secret) };
  return { secret, credential: { ...identity, expiresAt, revokedAt: null, createdAt: now } };
}

const COST = { N: 2 ** 15, r: 8, p: 3 };
const MAX_MEMORY = 64 * 1024 * 1024;

export async function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const key = await stretch(password, salt, COST);
  const { N, r, p } = COST;
  return ['scrypt', N, r, p, salt.toString('base64'), key.toString('base64')].join('$');
}

// Anyone can ask for a check. Of libuv's four threads, two stay free for files, compression and new
// connections to Postgres, which would time out behind a burst of guesses.
const inTurn = pLimit(2);

export function isPasswordOf(hash: string | null, password: string): Promise<boolean> {
  return inTurn(() => matches(hash, password));
}

/** It takes as long without a hash, so that the wait does not tell which names exist. */
async function matches(hash: string | null, password: string): Promise<boolean> {
  if (hash === null) return hashPassword(password).then(() => false);
  const [, N, r, p, salt = '', key = ''] = hash.split('$');
  const cost = { N: Number(N), r: Number(r), p: Number(p) };
  const given = await stretch(password, Buffer.from(salt, 'base64'), cost);
  return timingSafeEqual(given, Buffer.from(key, 'base64'));
}

function stretch(password: string, salt: Buffer, cost: typeof COST): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFKC'), salt, 32, { ...cost, maxmem: MAX_MEMORY }, (error, key) => {
      if (error) reject(error);
      else resolve(key);
    });
  });
}
