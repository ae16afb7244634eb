import { z } from 'zod';
import { saveBundle } from '../../commands/bundles.js';
import { importConfig, previewImport } from '../../commands/imports.js';
import { checkConfig, saveConfig } from '../../commands/versions.js';
import { agentIdSchema, agentTypeSchema } from '../../domain/agent/types.js';
import { entriesSchema } from '../../domain/config/entries.js';
import type { VersionKind } from '../../domain/offer/content.js';
import { getFleet } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { getConfig, listConfigs, listVersions } from '../../store/versions.js';
import { changeRoute, readRoute, type Route } from '../route.js';
import { dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import {
  configSchema,
  draftCheckSchema,
  importPreviewSchema,
  savedVersionOf,
} from '../views/version.js';
import { versionSchema, versionSummaryOf, versionSummarySchema } from '../views/version.js';

const fragment = z.boolean().optional().describe('Skips the standalone check; for bundles only.');
const parent = z.string().nullable().optional().describe('Refused unless this is still current.');
const message = z.string().max(2000).optional();

/** Configs and bundles are read alike, and each has names of its own. */
function readRoutesOf(kind: VersionKind): Route[] {
  return [
    readRoute({
      path: `/fleets/:fleet/${kind}s`,
      summary: `List a fleet's ${kind}s`,
      permission: 'read',
      query: pageQuery,
      response: pageOf(configSchema),
      handle: async ({ db, params, query }) =>
        listConfigs(db, { fleet: (await getFleet(db, params.fleet)).name, kind }, query),
    }),

    readRoute({
      path: `/fleets/:fleet/${kind}s/:name`,
      summary: `Show a ${kind}'s current and deployed versions`,
      permission: 'read',
      response: configSchema,
      handle: ({ db, params }) => getConfig(db, { ...params, kind }),
    }),

    readRoute({
      path: `/fleets/:fleet/${kind}s/:name/versions`,
      summary: `List a ${kind}'s versions, newest first`,
      permission: 'read',
      query: pageQuery,
      response: pageOf(versionSummarySchema),
      async handle({ db, params, query }) {
        const config = await getConfig(db, { ...params, kind });
        return mapPage(await listVersions(db, config, query), versionSummaryOf);
      },
    }),
  ];
}

export const configRoutes = [
  ...readRoutesOf('config'),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/configs/:name/versions',
    summary: 'Save a new version of a config. It reaches no agent yet',
    permission: 'operate',
    action: 'config.save',
    status: 201,
    body: { body: z.string(), agentType: agentTypeSchema.optional(), fragment, parent, message },
    response: versionSchema,
    handle: async ({ tx, params, body, inspector }) =>
      savedVersionOf(await saveConfig(tx, { ...body, ...params }, inspector)),
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/configs/:name/actions/check',
    summary: 'Check a text as a save would, with its coverage, and store nothing',
    permission: 'operate',
    action: 'config.check',
    status: 200,
    onlyLooks: true,
    body: { body: z.string(), agentType: agentTypeSchema.optional(), fragment },
    response: draftCheckSchema,
    handle: ({ tx, params, body, inspector }) => checkConfig(tx, { ...body, ...params }, inspector),
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/configs/:name/actions/import',
    summary: "Save an agent's effective config as a version",
    permission: 'operate',
    action: 'config.save',
    status: 201,
    body: {
      agent: agentIdSchema,
      key: z.string().optional().describe('Which of its files, if it reports several.'),
      fragment,
      parent,
      message,
      dryRun: dryRunSchema,
    },
    response: z.union([versionSchema, importPreviewSchema]),
    async handle({ tx, params, body, inspector }) {
      const request = { ...body, ...params };
      if (!body.dryRun) return savedVersionOf(await importConfig(tx, request, inspector));
      const preview = await previewImport(tx, request, inspector);
      return { agentType: preview.agent.type, body: preview.body };
    },
  }),

  ...readRoutesOf('bundle'),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/bundles/:name/versions',
    summary: "Save a bundle, with each config's current version. It reaches no agent yet",
    permission: 'operate',
    action: 'bundle.save',
    status: 201,
    body: {
      entries: entriesSchema,
      partial: z.boolean().optional().describe("The agent's host has the rest of the config."),
      parent,
      message,
    },
    response: versionSchema,
    async handle({ tx, params, body, inspector, settings }) {
      const limits = { inspector, maxBytes: settings.limits.opampMessage };
      return savedVersionOf(await saveBundle(tx, { ...body, ...params }, limits));
    },
  }),
];
