import { z } from 'zod';
import { DomainError } from '../errors.js';
import { isOwner, type Member } from './owners.js';

export const roleSchema = z.enum(['viewer', 'operator', 'admin']);
export type Role = z.infer<typeof roleSchema>;

export interface Actor extends Member {
  role: Role;
  /** It holds a sign-in that the identity provider opened, and not one of a token. */
  isSignedInByProvider?: boolean;
}

/** Tidegate acting by itself. No user can take this name: theirs start with a letter or digit. */
export const SYSTEM: Actor = { name: '(tidegate)', role: 'admin' };

/** A sync. Whoever can merge into the repository acts with this authority. */
export const GIT: Actor = { name: '(git)', role: 'admin' };

/** The identity provider, which makes its people's users and decides their roles. */
export const PROVIDER: Actor = { name: '(oidc)', role: 'admin' };

/**
 * `operate`: configs, deploys, rollouts, restarts and tags. `govern`: membership and settings.
 * `administer`: creating fleets, users and tokens.
 */
export type Authority = 'operate' | 'govern' | 'administer';

export interface Owned {
  name: string;
  owners: string[];
}

/** `fleet` is null for an unassigned agent, and for what belongs to no fleet. */
export function may(
  actor: Actor,
  authority: Authority,
  fleet: Pick<Owned, 'owners'> | null,
): boolean {
  if (actor.role === 'admin') return true;
  if (authority === 'administer') return false;
  if (fleet && isOwner(actor, fleet)) return true;
  return authority === 'operate' && actor.role === 'operator';
}

/** Without any fleet, it takes the authority over what belongs to none. */
export function mayAll(actor: Actor, authority: Authority, fleets: Owned[]): boolean {
  return (fleets.length > 0 ? fleets : [null]).every((fleet) => may(actor, authority, fleet));
}

export function assertMay(actor: Actor, authority: Authority, fleet: Owned | null): void {
  if (may(actor, authority, fleet)) return;
  const roles = authority === 'operate' ? 'an operator or an admin' : 'an admin';
  const owner = fleet && authority !== 'administer' ? `an owner of fleet "${fleet.name}", ` : '';
  throw forbidden(
    `This needs ${owner && `${owner}or `}${roles}, and ${actor.name} has the role ${actor.role}.`,
    'Ask one of them to do it, or an admin to give you access.',
  );
}

export function forbidden(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'forbidden', code: 'forbidden', message, remedy });
}

/** A user of single sign-on has none without a role, or long after their last sign-in. */
export function hasAccess(
  { disabled, confirmedUntil }: { disabled: boolean; confirmedUntil: Date | null },
  now: Date,
): boolean {
  return !disabled && (confirmedUntil === null || confirmedUntil > now);
}
