import type { Request } from 'express';
import type { Actor } from '../domain/access/authority.js';
import { DomainError } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';
import { findTokenHolder } from '../store/access.js';
import type { Db } from '../store/database.js';

export interface Identity {
  actor: Actor;
  /** The secret that it presented. */
  credential: string;
}

export async function authenticate(db: Db, request: Request): Promise<Identity> {
  const credential = /^Bearer +(\S+) *$/i.exec(request.get('Authorization') ?? '')?.[1];
  const actor = credential && (await findTokenHolder(db, sha256(credential)));
  if (credential && actor) return { actor, credential };
  throw new DomainError({
    kind: 'unauthenticated',
    code: 'unauthenticated',
    message: causeOf(credential),
    remedy: 'Send "Authorization: Bearer" with an API token; an admin can create one for you.',
  });
}

function causeOf(credential: string | undefined): string {
  if (credential === undefined) return 'The request carries no token.';
  if (credential.startsWith('tge_')) return 'This is an enrollment token, which is for agents.';
  return 'This token is unknown, revoked or expired.';
}
