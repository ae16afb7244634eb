import { z } from 'zod';
import type { AuditEvent } from '../../domain/audit/chain.js';
import type { Verification } from '../../store/audit.js';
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
    headSeq: z.number().describe('Its `seq`.'),
    oldestAt: timeSchema.nullable().describe('The time of the oldest event that is kept.'),
    fault: z.string().nullable(),
    warning: z.string().nullable().describe('Set if events are gone and no setting removes any.'),
  })
  .meta({ id: 'Verification' });

export type VerificationView = z.infer<typeof verificationSchema>;

const UNEXPLAINED_PRUNING =
  'Old events were removed, but retention.audit is not set. ' +
  'Unless it once was, find out who can write to the database.';

export function verificationOf(found: Verification, period: string | undefined): VerificationView {
  const isUnexplained = found.pruned > 0 && period === undefined;
  return {
    ...found,
    oldestAt: found.oldestAt?.toISOString() ?? null,
    warning: isUnexplained ? UNEXPLAINED_PRUNING : null,
  };
}
