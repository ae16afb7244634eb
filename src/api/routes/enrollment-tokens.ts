import { z } from 'zod';
import { createEnrollmentToken, revokeEnrollmentToken } from '../../commands/enrollment-tokens.js';
import { connectSnippet, superviseCommand } from '../../domain/agent/snippet.js';
import { agentTypeSchema } from '../../domain/agent/types.js';
import { positiveDurationSchema } from '../../domain/duration.js';
import { labelsSchema, titleSchema } from '../../domain/names.js';
import { DEFAULT_OPAMP_PATH } from '../../opamp/protocol.js';
import { schemeOf } from '../../server/tls-settings.js';
import { listEnrollmentTokens } from '../../store/access.js';
import { mapPage } from '../../store/paging.js';
import { changeRoute, readRoute } from '../route.js';
import { pageOf, pageQuery, timeSchema } from '../schemas.js';
import { enrollmentTokenOf, enrollmentTokenSchema } from '../views/access.js';
import { newEnrollmentTokenSchema } from '../views/access.js';

export const enrollmentTokenRoutes = [
  readRoute({
    path: '/enrollment-tokens',
    summary: 'List enrollment tokens',
    permission: 'read',
    query: pageQuery,
    response: pageOf(enrollmentTokenSchema),
    handle: async ({ db, query }) =>
      mapPage(await listEnrollmentTokens(db, query), enrollmentTokenOf),
  }),

  changeRoute({
    method: 'post',
    path: '/enrollment-tokens',
    summary: 'Create a token with which agents connect',
    permission: 'administer',
    action: 'enrollment_token.create',
    status: 201,
    body: {
      name: titleSchema,
      labels: labelsSchema.optional().describe('Its agents get these, and cannot change them.'),
      agentType: agentTypeSchema.optional(),
      identity: z
        .array(titleSchema)
        .max(16)
        .optional()
        .describe('Attributes by which an agent with a new uid inherits an offline record.'),
      expiresAt: timeSchema.optional(),
      retention: positiveDurationSchema.optional().describe('How long offline agents are kept.'),
    },
    response: newEnrollmentTokenSchema,
    async handle({ tx, body, settings, hostName }) {
      const { token, ...row } = await createEnrollmentToken(tx, body);
      const { tls, opampPort } = settings;
      const opampUrl =
        settings.opampUrl ??
        `${schemeOf(tls, 'opamp')}://${hostName}:${opampPort}${DEFAULT_OPAMP_PATH}`;
      const needsCertificate = tls.opamp.clientCaFile !== undefined;
      return {
        ...enrollmentTokenOf(row),
        token,
        opampUrl,
        snippet: connectSnippet(opampUrl, token, { needsCertificate }),
        command: superviseCommand(opampUrl, { needsCertificate }),
      };
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/enrollment-tokens/:id',
    summary: 'Revoke a token, and disconnect its agents',
    permission: 'administer',
    action: 'enrollment_token.revoke',
    status: 204,
    response: z.void(),
    handle: ({ tx, params }) => revokeEnrollmentToken(tx, params.id),
  }),
];
