import { z } from 'zod';
import { deleteFlag, disableFlag, draftFlag, enableFlag, putFlag } from '../../commands/flags.js';
import { flagSpecSchema, flagTag } from '../../domain/flag/schema.js';
import { getFlag, listFlags } from '../../store/flags.js';
import { getFleet } from '../../store/fleets.js';
import { mapPage } from '../../store/paging.js';
import { changeRoute, readRoute } from '../route.js';
import { dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import { flagOf, flagSchema, previewedFlagOf, previewedFlagSchema } from '../views/flag.js';

export const flagRoutes = [
  readRoute({
    path: '/fleets/:fleet/flags',
    summary: "List a fleet's flags",
    permission: 'read',
    query: pageQuery,
    response: pageOf(flagSchema),
    async handle({ db, params, query }) {
      const fleet = await getFleet(db, params.fleet);
      return mapPage(await listFlags(db, fleet.name, query), flagOf);
    },
  }),

  readRoute({
    path: '/fleets/:fleet/flags/:name',
    summary: 'Show a flag, and whom each of its variants reaches',
    permission: 'read',
    response: previewedFlagSchema,
    async handle({ db, params, tag }) {
      const flag = await getFlag(db, params.fleet, params.name);
      tag(flagTag(flag));
      return previewedFlagOf(db, flag);
    },
  }),

  changeRoute({
    method: 'put',
    path: '/fleets/:fleet/flags/:name',
    summary: 'Create or replace a flag',
    permission: 'operate',
    action: 'flag.update',
    status: 200,
    mayWait: true,
    mayCreate: true,
    body: { ...flagSpecSchema.shape, dryRun: dryRunSchema },
    response: previewedFlagSchema,
    async handle({ tx, params, body, ifMatch, inspector, tag, created }) {
      const draft = await draftFlag(tx, { ...body, ...params }, inspector);
      // Before the locks, which hold up agents that connect.
      const view = await previewedFlagOf(tx.db, draft);
      if (body.dryRun) return view;
      if ((await putFlag(tx, draft, ifMatch)).isNew) created();
      tag(flagTag(draft));
      return view;
    },
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/flags/:name/actions/enable',
    summary: 'Enable a flag as it stands',
    permission: 'operate',
    action: 'flag.update',
    status: 200,
    mayWait: true,
    response: flagSchema,
    handle: async ({ tx, params, inspector }) => flagOf(await enableFlag(tx, params, inspector)),
  }),

  changeRoute({
    method: 'post',
    path: '/fleets/:fleet/flags/:name/actions/disable',
    summary: 'Disable a flag, which returns its agents to the default',
    permission: 'operate',
    action: 'flag.update',
    status: 200,
    response: flagSchema,
    handle: async ({ tx, params }) => flagOf(await disableFlag(tx, params)),
  }),

  changeRoute({
    method: 'delete',
    path: '/fleets/:fleet/flags/:name',
    summary: 'Delete a flag',
    permission: 'operate',
    action: 'flag.delete',
    status: 204,
    response: z.void(),
    handle: ({ tx, params }) => deleteFlag(tx, params),
  }),
];
