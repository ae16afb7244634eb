import { pipeline } from 'node:stream/promises';
import { z } from 'zod';
import { agentIdSchema } from '../../domain/agent/types.js';
import { forbidden, type Actor } from '../../domain/access/authority.js';
import { listAudit, readAllAudit, verifyAudit } from '../../store/audit.js';
import type { Db } from '../../store/database.js';
import { fleetsOwnedBy } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { rawRoute } from '../raw-route.js';
import { readRoute } from '../route.js';
import { pageOf, pageQuery, timeSchema } from '../schemas.js';
import { auditCsv } from '../views/audit-csv.js';
import { auditEventOf, auditEventSchema, outcomeSchema } from '../views/audit.js';
import { verificationOf, verificationSchema } from '../views/audit.js';

const REMEDY = 'Ask an admin for the operator role, or to make you an owner of the fleet.';

const filters = {
  fleet: z.string().optional(),
  agent: agentIdSchema.optional(),
  actor: z.string().optional(),
  action: z.string().optional().describe('A trailing * matches a group.'),
  subject: z.string().optional().describe('Such as rollout/ID.'),
  outcome: outcomeSchema.optional(),
  search: z
    .string()
    .optional()
    .describe('Text in the actor, action, subject, fleets, reason or change, in any case.'),
  from: timeSchema.optional(),
  to: timeSchema.optional(),
};

/** The user to whose fleets the log is narrowed, if the caller may not read all of it. */
async function ownerFor(db: Db, actor: Actor, fleet?: string): Promise<Actor | undefined> {
  if (actor.role !== 'viewer') return undefined;
  const owned = await fleetsOwnedBy(db, actor);
  if (fleet === undefined ? owned.length > 0 : owned.includes(fleet)) return actor;
  throw forbidden('A viewer reads only the audit events of fleets that they own.', REMEDY);
}

export const auditRoutes = [
  readRoute({
    path: '/audit',
    summary: 'List audit events, newest first',
    permission: 'audit',
    query: { ...filters, ...pageQuery },
    response: pageOf(auditEventSchema),
    async handle({ db, actor, query }) {
      const owner = await ownerFor(db, actor, query.fleet);
      return mapPage(await listAudit(db, query, owner, query), auditEventOf);
    },
  }),

  readRoute({
    path: '/audit/verify',
    summary: 'Check that no audit event has been edited or removed',
    permission: 'audit',
    response: verificationSchema,
    async handle({ db, actor, settings }) {
      if (actor.role === 'viewer') {
        throw forbidden('A viewer cannot verify the whole audit log.', 'Ask an operator or admin.');
      }
      return verificationOf(await verifyAudit(db), settings.retention.audit);
    },
  }),
];

export const auditExportRoute = rawRoute({
  method: 'get',
  path: '/audit/export',
  summary: 'Export audit events as CSV, newest first',
  permission: 'audit',
  input: filters,
  status: 200,
  contentType: 'text/csv',
  response: z.string(),
  async serve({ response, database, input, identify }) {
    const db = database.manager;
    const owner = await ownerFor(db, (await identify()).actor, input.fleet);
    async function* events(): AsyncIterable<object> {
      for await (const event of readAllAudit(db, input, owner)) yield auditEventOf(event);
    }
    response.attachment('tidegate-audit.csv');
    await pipeline(events, auditCsv(), response);
  },
});
