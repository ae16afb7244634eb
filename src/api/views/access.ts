import { z } from 'zod';
import { roleSchema } from '../../domain/access/authority.js';
import { agentTypeSchema } from '../../domain/agent/types.js';
import { getUser } from '../../store/access.js';
import type { Db } from '../../store/database.js';
import type { ApiTokenRow, EnrollmentTokenRow, UserRow } from '../../store/entities/access.js';
import { fleetsOwnedBy } from '../../store/fleets.js';
import { timeOf, timeSchema } from '../schemas.js';

export const userSchema = z
  .object({
    name: z.string(),
    role: roleSchema,
    source: z.enum(['local', 'oidc']),
    issuer: z.string().nullable().describe('The identity provider, for a user of single sign-on.'),
    subject: z.string().nullable().describe('Their id there.'),
    groups: z.array(z.string()).describe('As of their last single sign-on.'),
    confirmedUntil: timeSchema.nullable().describe('When their API tokens need another one.'),
    disabled: z.boolean().describe('Their groups gave them no role then, so they have no access.'),
    createdAt: timeSchema,
  })
  .meta({ id: 'User' });

export type UserView = z.infer<typeof userSchema>;

export function userOf(user: UserRow): UserView {
  const { name, role, issuer, subject, groups, disabled } = user;
  return {
    name,
    role,
    source: issuer === null ? 'local' : 'oidc',
    issuer,
    subject,
    groups,
    confirmedUntil: timeOf(user.confirmedUntil),
    disabled,
    createdAt: user.createdAt.toISOString(),
  };
}

export const callerSchema = userSchema
  .extend({
    owns: z
      .array(z.string())
      .describe('The fleets that name this user, or a group of theirs, as an owner.'),
  })
  .meta({ id: 'Caller' });

export type CallerView = z.infer<typeof callerSchema>;

export async function callerOf(db: Db, name: string): Promise<CallerView> {
  const user = await getUser(db, name);
  return { ...userOf(user), owns: await fleetsOwnedBy(db, user) };
}

export const singleSignOnSchema = z
  .object({
    label: z.string(),
    startUrl: z.string().describe('Where to send the browser.'),
    refusal: z.string().nullable(),
  })
  .meta({ id: 'SingleSignOn' });

export type SingleSignOnView = z.infer<typeof singleSignOnSchema>;

export const secretSchema = z.string().describe('Shown only now: Tidegate keeps just its hash.');

export const apiTokenSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    expiresAt: timeSchema.nullable(),
    revokedAt: timeSchema.nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: 'ApiToken' });

export type ApiTokenView = z.infer<typeof apiTokenSchema>;

export function apiTokenOf(token: Omit<ApiTokenRow, 'userName'>): ApiTokenView {
  return {
    id: token.id,
    name: token.name,
    expiresAt: timeOf(token.expiresAt),
    revokedAt: timeOf(token.revokedAt),
    createdAt: token.createdAt.toISOString(),
  };
}

export const enrollmentTokenSchema = apiTokenSchema
  .extend({
    labels: z.record(z.string(), z.string()),
    agentType: agentTypeSchema.nullable(),
    identity: z.array(z.string()),
    retention: z.string().nullable(),
  })
  .meta({ id: 'EnrollmentToken' });

export type EnrollmentTokenView = z.infer<typeof enrollmentTokenSchema>;

export function enrollmentTokenOf(token: EnrollmentTokenRow): EnrollmentTokenView {
  const { labels, agentType, identity, retention } = token;
  return { ...apiTokenOf(token), labels, agentType, identity, retention };
}

export const newEnrollmentTokenSchema = enrollmentTokenSchema.extend({
  token: secretSchema,
  opampUrl: z.string(),
  snippet: z.string().describe('A config for the upstream OpAMP supervisor, with this token.'),
  command: z.string().describe("Starts Tidegate's own supervisor, given the token in a file."),
});

export type NewEnrollmentTokenView = z.infer<typeof newEnrollmentTokenSchema>;
