import { distinct } from '../collections.js';
import { DomainError } from '../errors.js';
import { userNameSchema } from '../names.js';
import { clip } from '../text.js';
import type { Role } from './authority.js';
import type { OidcSettings } from './oidc-settings.js';
import { groupNameSchema } from './owners.js';

// What an identity provider's claims make of a person.

export type Claims = Record<string, unknown>;

/** Only `issuer` and `subject` say who it is. People can change the rest, or inherit it. */
export interface Person {
  issuer: string;
  subject: string;
  claims: Claims;
}

const HIGHEST_FIRST = ['admin', 'operator', 'viewer'] as const;

/** The whole name comes before a path, since some claims are named by a URL. */
export function claimOf(claims: Claims, name: string): unknown {
  return fieldOf(claims, name) ?? name.split('.').reduce(fieldOf, claims);
}

function fieldOf(value: unknown, key: string): unknown {
  const isThere = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
  return isThere ? ((value as Claims)[key] ?? undefined) : undefined;
}

/** Providers leave the claim out for a person without groups, and some give a single one bare. */
export function groupsOf(
  claims: Claims,
  { groupsClaim }: Pick<OidcSettings, 'groupsClaim'>,
): string[] | DomainError {
  const listed = claimOf(claims, groupsClaim);
  if (listed === undefined && fieldOf(claims._claim_names, groupsClaim) !== undefined) {
    return refusal(
      'groups_withheld',
      'The provider sent a link in place of your groups, as some do when there are many.',
      "Ask an admin to have it send only the groups that are assigned to Tidegate's client.",
    );
  }
  const names = [listed].flat().flatMap((group) => groupNameSchema.safeParse(group).data ?? []);
  return distinct(names).sort();
}

export function roleOf(
  groups: string[],
  { roles, defaultRole, groupsClaim }: Pick<OidcSettings, 'roles' | 'defaultRole' | 'groupsClaim'>,
): Role | DomainError {
  const matching = HIGHEST_FIRST.find((role) => roles[role].some((name) => groups.includes(name)));
  const cause =
    groups.length > 0
      ? 'None of your groups has a role in Tidegate.'
      : `The provider lists no group for you in the claim "${groupsClaim}".`;
  return (
    matching ??
    defaultRole ??
    refusal('no_role', cause, 'Ask an admin to put you in a group of signIn.oidc.roles.')
  );
}

/** Never adjusted to fit: two people's names could then become one. */
export function nameOf(
  claims: Claims,
  { nameClaim }: Pick<OidcSettings, 'nameClaim'>,
): string | DomainError {
  const name = claimOf(claims, nameClaim);
  if (typeof name !== 'string') {
    return refusal(
      'unusable_name',
      `The provider gives no name for you in the claim "${nameClaim}".`,
      'Ask an admin to check signIn.oidc.nameClaim and signIn.oidc.scopes.',
    );
  }
  const [fault] = userNameSchema.safeParse(name).error?.issues ?? [];
  if (fault) {
    return refusal(
      'unusable_name',
      `"${clip(name, 130)}" cannot name a user. ${fault.message}`,
      'Ask an admin to change it at the provider, or to set another signIn.oidc.nameClaim.',
    );
  }
  if (nameClaim === 'email' && String(claims.email_verified) === 'false') {
    return refusal(
      'unusable_name',
      `The provider has not verified the address ${name}.`,
      'Verify it there, and sign in again.',
    );
  }
  return name;
}

export function nameTaken(name: string): DomainError {
  return refusal(
    'name_taken',
    `Tidegate has another user named "${name}", and never joins two accounts by their name.`,
    'Ask an admin to delete that user, or to change your name at the provider.',
  );
}

function refusal(code: string, message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'forbidden', code, message, remedy });
}
