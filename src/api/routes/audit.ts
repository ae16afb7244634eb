import { z } from 'zod';
import { forbidden, type Actor } from '../../domain/access/authority.js';
import { listAudit, verifyAudit } from '../../store/audit.js';
import type { Db } from '../../store/database.js';
import { fleetsOwnedBy } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { readRoute } from '../route.js';
import { agentIdSchema, pageOf, pageQuery, timeSchema } from '../schemas.js';
import { auditEventOf, auditEventSchema, outcomeSchema } from '../views/audit.js';
import { verificationSchema } from '../views/audit.js';

const REMEDY = 'Ask an admin for the operator role, or to make you an owner of the fleet.';

async function assertOwns(db: Db, actor: Actor, fleet: string | undefined): Promise<void> {
  const owned = await fleetsOwnedBy(db, actor.name);
  if (fleet === undefined ? owned.length > 0 : owned.includes(fleet)) return;
  throw forbidden('A viewer reads only the audit events of fleets that they own.', REMEDY);
}

export const auditRoutes = [
  readRoute({
    path: '/audit',
    summary: 'List audit events, newest first',
    permission: 'audit',
    query: {
      fleet: z.string().optional(),
      agent: agentIdSchema.optional(),
      actor: z.string().optional(),
      action: z.string().optional().describe('A trailing * matches a group.'),
      subject: z.string().optional().describe('Such as rollout/ID.'),
      outcome: outcomeSchema.optional(),
      from: timeSchema.optional(),
      to: timeSchema.optional(),
      ...pageQuery,
    },
    response: pageOf(auditEventSchema),
    async handle({ db, actor, query }) {
      const owner = actor.role === 'viewer' ? actor.name : undefined;
      if (owner) await assertOwns(db, actor, query.fleet);
      return mapPage(await listAudit(db, query, owner, query), auditEventOf);
    },
  }),

  readRoute({
    path: '/audit/verify',
    summary: 'Check that no audit event has been edited or removed',
    permission: 'audit',
    response: verificationSchema,
    handle({ db, actor }) {
      if (actor.role !== 'viewer') return verifyAudit(db);
      throw forbidden('A viewer cannot verify the whole audit log.', 'Ask an operator or admin.');
    },
  }),
];
