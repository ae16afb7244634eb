import { z } from 'zod';
import { currentErrors, saveVersion } from '../../commands/versions.js';
import { agentTypeSchema } from '../../domain/agent/types.js';
import type { ConfigFile } from '../../domain/offer/content.js';
import type { VersionRow } from '../../store/entities/fleets.js';
import { getFleet } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { getConfig, getVersion, listConfigs, listVersions } from '../../store/versions.js';
import { changeRoute, readRoute } from '../route.js';
import { pageOf, pageQuery } from '../schemas.js';
import { configSchema, diffSchema, filesOf, maySeeSecrets } from '../views/version.js';
import { versionSchema, versionSummaryOf, versionSummarySchema } from '../views/version.js';

export const configRoutes = [
  readRoute({
    path: '/fleets/:fleet/configs',
    summary: "List a fleet's configs",
    permission: 'read',
    query: pageQuery,
    response: pageOf(configSchema),
    handle: async ({ db, params, query }) =>
      listConfigs(db, (await getFleet(db, params.fleet)).name, query),
  }),

  readRoute({
    path: '/fleets/:fleet/configs/:name',
    summary: "Show a config's current and deployed versions",
    permission: 'read',
    response: configSchema,
    handle: ({ db, params }) => getConfig(db, params.fleet, params.name),
  }),

  readRoute({
    path: '/fleets/:fleet/configs/:name/versions',
    summary: "List a config's versions, newest first",
    permission: 'read',
    query: pageQuery,
    response: pageOf(versionSummarySchema),
    async handle({ db, params, query }) {
      const config = await getConfig(db, params.fleet, params.name);
      return mapPage(await listVersions(db, config, query), versionSummaryOf);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/configs/:name/versions',
    summary: 'Save a new version of a config. It reaches no agent yet',
    permission: 'operate',
    action: 'config.save',
    status: 201,
    body: {
      body: z.string(),
      agentType: agentTypeSchema.optional(),
      fragment: z.boolean().optional().describe('Skips the standalone check, and cannot deploy.'),
      parent: z.string().nullable().optional().describe('Refused unless this is still current.'),
      message: z.string().max(2000).optional(),
    },
    response: versionSchema,
    async handle({ tx, params, body, inspector }) {
      const version = await saveVersion(tx, { ...body, ...params }, inspector);
      return { ...versionSummaryOf(version), files: version.files, masked: false, errors: [] };
    },
  }),

  readRoute({
    path: '/versions/:id',
    summary: 'Show a version with its text',
    permission: 'read',
    response: versionSchema,
    withoutSnapshot: true,
    async handle({ db, actor, params, inspector }) {
      const version = await getVersion(db, params.id);
      const masked = !(await maySeeSecrets(db, actor, version));
      return {
        ...versionSummaryOf(version),
        files: await filesOf(version, masked, inspector),
        masked,
        errors: await currentErrors(version, inspector),
      };
    },
  }),

  readRoute({
    path: '/versions/:id/diff',
    summary: 'Compare a version with another',
    permission: 'read',
    query: { from: z.string().optional().describe('By default, the version before it.') },
    response: diffSchema,
    withoutSnapshot: true,
    async handle({ db, actor, params, query, inspector }) {
      const to = await getVersion(db, params.id);
      const fromId = query.from ?? to.parent;
      const from = fromId === null ? null : await getVersion(db, fromId);
      // Both sides or neither, or a line that did not change would give its secret away.
      const masked = !(
        (await maySeeSecrets(db, actor, to)) && (await maySeeSecrets(db, actor, from ?? to))
      );
      const textOf = async (version: VersionRow | null): Promise<ConfigFile[]> => {
        const files = version ? await filesOf(version, masked, inspector) : [];
        return files.map(({ key, body }) => ({ key, body: body ?? '' }));
      };
      const files = await inspector.diff(await textOf(from), await textOf(to));
      return { from: fromId, to: to.id, masked, files };
    },
  }),
];
