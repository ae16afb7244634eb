import { z } from 'zod';
import { USER_NAME } from '../names.js';

/** No user's name holds a colon, so the two kinds of owner cannot be confused. */
const GROUP_PREFIX = 'group:';
/** Spelt out, since a pattern that needs the `u` flag is left out of the JSON Schema. */
const CONTROL = String.raw`\x00-\x1f\x7f-\x9f`;
const GROUP_NAME = `[^ ${CONTROL}][^${CONTROL}]{0,252}`;

export const groupNameSchema = z
  .string('Give the name of a group as text, in quotes if it is a number.')
  .regex(new RegExp(`^${GROUP_NAME}$`), 'A group has 1 to 253 characters, on one line.');

const OWNER_ADVICE =
  'An owner is the name of a user, or group:NAME without a space after the colon.';

export const ownerSchema = z
  .string(OWNER_ADVICE)
  .regex(new RegExp(`^(${USER_NAME}|${GROUP_PREFIX}${GROUP_NAME})$`), OWNER_ADVICE);

export interface Member {
  name: string;
  /** As the identity provider last gave them. A local user has none. */
  groups?: string[];
}

export function isGroup(owner: string): boolean {
  return owner.startsWith(GROUP_PREFIX);
}

/** Each entry of a fleet's `owners` that would stand for this user. */
export function ownerEntriesOf({ name, groups = [] }: Member): string[] {
  return [name, ...groups.map((group) => GROUP_PREFIX + group)];
}

export function isOwner(user: Member, { owners }: { owners: string[] }): boolean {
  return ownerEntriesOf(user).some((entry) => owners.includes(entry));
}

/** A group is known only through its members' sign-ins, so a misspelt one cannot be refused. */
export function remarksOnEmptyGroups(owners: string[], users: Member[]): string[] {
  const known = new Set(users.flatMap(ownerEntriesOf));
  return owners
    .filter((owner) => isGroup(owner) && !known.has(owner))
    .map(
      (owner) =>
        `No user is in "${owner}" so far. Check its spelling, or have a member sign in by single sign-on.`,
    );
}
