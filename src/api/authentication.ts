import type { Request } from 'express';
import { forbidden, type Actor } from '../domain/access/authority.js';
import { DomainError } from '../domain/errors.js';
import { sha256 } from '../domain/hash.js';
import { assertHolderConfirmed, findTokenHolder } from '../store/access.js';
import type { Db } from '../store/database.js';
import { Clusters } from '../store/entities/operators.js';
import { findSignedIn } from '../store/sign-ins.js';
import type { SignInCookie } from './cookie.js';

export interface Identity {
  actor: Actor;
  /** The secret that it presented. */
  credential: string;
}

/** A request with a bearer token stands or falls by it, whatever cookie it has. */
export async function authenticate(
  db: Db,
  request: Request,
  cookie: SignInCookie,
): Promise<Identity> {
  const header = request.get('Authorization') ?? '';
  // A proxy in front may ask browsers for a Basic password of its own.
  const signIn = /^Bearer\b/i.test(header) ? undefined : cookie.read(request);
  if (signIn === undefined) return byToken(db, header);

  if (request.method !== 'GET' && request.method !== 'HEAD') cookie.assertFromOwnPage(request);
  const user = await findSignedIn(db, 'browser', sha256(signIn));
  if (user) return { actor: user, credential: signIn };
  throw unauthenticated('This sign-in has ended.', 'Sign in again.');
}

async function byToken(db: Db, header: string): Promise<Identity> {
  const credential = tokenIn(header);
  const actor = credential && (await findTokenHolder(db, sha256(credential)));
  if (credential && actor) return { actor, credential };
  if (credential) await assertHolderConfirmed(db, sha256(credential), 'unauthenticated');
  throw unauthenticated(
    causeOf(credential),
    'Send "Authorization: Bearer" with an API token; an admin can create one for you.',
  );
}

/** No user's token will do: what a cluster reports decides which plans are allowed. */
export async function authenticateCluster(db: Db, request: Request): Promise<void> {
  const secretHash = sha256(tokenIn(request.get('Authorization') ?? '') ?? '');
  const cluster = await db.findOne(Clusters, { where: { secretHash }, select: { name: true } });
  if (!cluster) {
    throw unauthenticated(
      "This is not a cluster's token, or it has been replaced.",
      'Send the one that came with the cluster; an admin can renew it.',
    );
  }
  if (cluster.name === request.params.name) return;
  throw forbidden(`This is the token of cluster "${cluster.name}".`, 'Give each sync its own.');
}

function tokenIn(header: string): string | undefined {
  return /^Bearer +(\S+) *$/i.exec(header)?.[1];
}

function causeOf(credential: string | undefined): string {
  if (credential === undefined) return 'The request carries no token.';
  if (credential.startsWith('tge_')) return 'This is an enrollment token, which is for agents.';
  if (credential.startsWith('tgc_')) return "This is a cluster's token, which is for its sync.";
  return 'This token is unknown, revoked or expired.';
}

function unauthenticated(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'unauthenticated', code: 'unauthenticated', message, remedy });
}
