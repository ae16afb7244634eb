import { randomBytes, scrypt } from 'node:crypto';
import { monotonicFactory } from 'ulid';
import { invalid } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';

const nextUlid = monotonicFactory();

/** Takes the database's time, so that ids from different replicas sort by age. */
export function newId(now: Date): string {
  return nextUlid(now.getTime());
}

/** The prefix lets scanners, and our own redaction, recognise a token that has leaked. */
const PREFIXES = { api: 'tga_', enrollment: 'tge_' } as const;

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
  const secret = PREFIXES[kind] + randomBytes(32).toString('hex');
  const identity = { id: newId(now), name: request.name, secretHash: sha256(secret) };
  return { secret, credential: { ...identity, expiresAt, revokedAt: null, createdAt: now } };
}

const SCRYPT = { N: 2 ** 15, r: 8, p: 3, maxmem: 64 * 1024 * 1024 };

export function hashPassword(password: string): Promise<string> {
  const salt = randomBytes(16);
  const header = ['scrypt', SCRYPT.N, SCRYPT.r, SCRYPT.p, salt.toString('base64')].join('$');
  return new Promise((resolve, reject) => {
    scrypt(password.normalize('NFKC'), salt, 32, SCRYPT, (error, key) => {
      if (error) reject(error);
      else resolve(`${header}$${key.toString('base64')}`);
    });
  });
}
