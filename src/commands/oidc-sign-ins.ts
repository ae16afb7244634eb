import { IsNull } from 'typeorm';
import { PROVIDER } from '../domain/access/authority.js';
import { groupsOf, nameOf, nameTaken, roleOf, type Person } from '../domain/access/claims.js';
import type { OidcSettings } from '../domain/access/oidc-settings.js';
import { after, toMillis } from '../domain/duration.js';
import { DomainError } from '../domain/errors.js';
import { digestOf } from '../domain/hash.js';
import { findNamesake } from '../store/access.js';
import type { Database } from '../store/database.js';
import { ApiTokens, SignIns, Users, type UserRow } from '../store/entities/access.js';
import { fleetsOwnedBy } from '../store/fleets.js';
import { lockUsers } from '../store/locks.js';
import { openSignIn, type SignIn, type Terms } from './sign-ins.js';
import { runCommand, type Tx } from './transaction.js';
import { userScope } from './users.js';

/** What the provider decides about a user. */
type Standing = Pick<UserRow, 'role' | 'groups' | 'disabled'>;

/** Signs in a person whom the provider has vouched for, and brings their user up to date. */
export async function signInPerson(
  database: Database,
  person: Person,
  settings: OidcSettings,
  terms: Terms,
): Promise<SignIn> {
  // A refusal is returned and not thrown, since the loss of access that it finds must commit.
  const outcome = await runCommand(database, { actor: PROVIDER }, async (tx) => {
    await lockUsers(tx.db);
    const known = await tx.db.findOneBy(Users, { issuer: person.issuer, subject: person.subject });
    const user = await admit(tx, known, person, settings);
    if (!(user instanceof DomainError)) return openSignIn(tx.as(user), 'oidc', null, terms);
    auditRefusal(tx, known, { person, settings, terms }, user);
    return user;
  });
  if (outcome instanceof DomainError) throw outcome;
  return outcome;
}

async function admit(
  tx: Tx,
  known: UserRow | null,
  person: Person,
  settings: OidcSettings,
): Promise<UserRow | DomainError> {
  const groups = groupsOf(person.claims, settings);
  if (groups instanceof DomainError) return groups;
  const role = roleOf(groups, settings);
  if (role instanceof DomainError) {
    if (known) await disable(tx, known, groups);
    return role;
  }

  const confirmedUntil = after(tx.now, toMillis(settings.trustFor));
  const standing = { role, groups, disabled: false, confirmedUntil };
  if (known) return update(tx, known, standing);
  const name = nameOf(person.claims, settings);
  return name instanceof DomainError ? name : create(tx, name, person, standing);
}

async function create(
  tx: Tx,
  name: string,
  { issuer, subject }: Person,
  standing: Standing & Pick<UserRow, 'confirmedUntil'>,
): Promise<UserRow | DomainError> {
  const namesake = await findNamesake(tx.db, name);
  if (namesake !== undefined) return nameTaken(namesake);
  const user = { name, issuer, subject, ...standing, passwordHash: null, createdAt: tx.now };
  await tx.db.insert(Users, user);
  const scope = { ...userScope(name), fleets: await fleetsOwnedBy(tx.db, user) };
  tx.audit('user.create', scope, { after: { ...standingOf(user), issuer, subject } });
  return user;
}

async function update(tx: Tx, known: UserRow, changes: Partial<UserRow>): Promise<UserRow> {
  const user = { ...known, ...changes };
  await tx.db.update(Users, { name: user.name }, changes);
  const difference = { before: standingOf(known), after: standingOf(user) };
  if (digestOf(difference.before) === digestOf(difference.after)) return user;

  const [had, has] = [await fleetsInReach(tx, known), await fleetsInReach(tx, user)];
  const fleets = [...had, ...has].filter((fleet) => had.includes(fleet) !== has.includes(fleet));
  tx.audit('user.update', { ...userScope(user.name), fleets }, difference);
  return user;
}

async function fleetsInReach(tx: Tx, user: UserRow): Promise<string[]> {
  return user.disabled ? [] : fleetsOwnedBy(tx.db, user);
}

/** The user stays, so that nobody else gets the name. The tokens do not come back with a role. */
async function disable(tx: Tx, user: UserRow, groups: string[]): Promise<void> {
  await update(tx, user, { role: 'viewer', groups, disabled: true, confirmedUntil: tx.now });
  await tx.db.delete(SignIns, { userName: user.name });
  const live = { userName: user.name, revokedAt: IsNull() };
  for (const { id, name } of await tx.db.findBy(ApiTokens, live)) {
    tx.audit('api_token.revoke', userScope(user.name), { before: { id, name } });
  }
  await tx.db.update(ApiTokens, live, { revokedAt: tx.now });
}

function standingOf({ role, groups, disabled }: UserRow): Standing {
  return { role, groups, disabled };
}

/** One who is no user is filed under their subject: the name that they claim may be another's. */
function auditRefusal(
  tx: Tx,
  known: UserRow | null,
  { person, settings, terms }: { person: Person; settings: OidcSettings; terms: Terms },
  { code, message }: DomainError,
): void {
  const { issuer, subject, claims } = person;
  const found = { name: nameOf(claims, settings), groups: groupsOf(claims, settings) };
  const usable = Object.entries(found).filter(([, value]) => !(value instanceof DomainError));
  const attempt = { by: 'oidc', address: terms.address, issuer, subject };
  const scope = known ? userScope(known.name) : { subject: `identity/${subject}` };
  tx.as(known ?? PROVIDER).auditRefusal('user.sign_in', scope, {
    after: { ...attempt, ...Object.fromEntries(usable), code, detail: message },
  });
}
