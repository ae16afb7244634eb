import { z } from 'zod';
import { roleSchema } from '../../domain/access/authority.js';
import { agentTypeSchema } from '../../domain/agent/types.js';
import { getUser } from '../../store/access.js';
import type { Db } from '../../store/database.js';
import type { ApiTokenRow, EnrollmentTokenRow, UserRow } from '../../store/entities/access.js';
import { fleetsOwnedBy } from '../../store/fleets.js';
import { timeOf, timeSchema } from '../schemas.js';

export const userSchema = z
  .object({ name: z.string(), role: roleSchema, createdAt: timeSchema })
  .meta({ id: 'User' });

export type UserView = z.infer<typeof userSchema>;

export function userOf({ name, role, createdAt }: UserRow): UserView {
  return { name, role, createdAt: createdAt.toISOString() };
}

export const callerSchema = userSchema
  .extend({ owns: z.array(z.string()).describe('The fleets that name this user as an owner.') })
  .meta({ id: 'Caller' });

export type CallerView = z.infer<typeof callerSchema>;

export async function callerOf(db: Db, name: string): Promise<CallerView> {
  return { ...userOf(await getUser(db, name)), owns: await fleetsOwnedBy(db, name) };
}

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
