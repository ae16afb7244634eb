import { z } from 'zod';
import type { AuditEvent } from '../../domain/audit/chain.js';
import { timeSchema } from '../schemas.js';

export const outcomeSchema = z.enum(['succeeded', 'refused']);

export const auditEventSchema = z
  .object({
    seq: z.number(),
    time: timeSchema,
    actor: z.string().describe('A user, or "(tidegate)" for what Tidegate did by itself.'),
    action: z.string(),
    outcome: outcomeSchema,
    subject: z.string(),
    fleets: z.array(z.string()),
    agents: z.array(z.string()),
    reason: z.string().nullable(),
    before: z.unknown(),
    after: z.unknown(),
    hash: z.string(),
  })
  .meta({ id: 'AuditEvent' });

export type AuditEventView = z.infer<typeof auditEventSchema>;

export function auditEventOf(event: AuditEvent): AuditEventView {
  return { ...event, time: event.time.toISOString() };
}

export const verificationSchema = z
  .object({
    ok: z.boolean(),
    events: z.number().describe('How many were found whole.'),
    pruned: z.number().describe('How many older ones retention has removed.'),
    head: z.string().describe('The hash of the last whole one.'),
    fault: z.string().nullable(),
  })
  .meta({ id: 'Verification' });

export type VerificationView = z.infer<typeof verificationSchema>;
