import { z } from 'zod';
import { acknowledgeRelease, refreshReleases } from '../../commands/releases/actions.js';
import { isTracking } from '../../domain/release/settings.js';
import { releaseVersionSchema } from '../../domain/release/version.js';
import { inSnapshot } from '../../store/database.js';
import { mapPage } from '../../store/paging.js';
import { getRelease, listReleases, readTracker } from '../../store/releases.js';
import { readSpan } from '../../store/spans.js';
import { changeRoute, readRoute } from '../route.js';
import { booleanQuery, pageOf, pageQuery } from '../schemas.js';
import { readUntil } from '../settle.js';
import { comparisonOf, comparisonSchema } from '../views/changes.js';
import { impactOf, impactSchema } from '../views/impact.js';
import { refreshSchema, releaseDetailOf, releaseDetailSchema } from '../views/release.js';
import { releaseSchema, releaseViewer, trackerOf, trackerSchema } from '../views/release.js';

const rangeQuery = {
  from: releaseVersionSchema.optional().describe("By default, the fleet's oldest collector."),
  to: releaseVersionSchema.optional().describe('By default, the newest release.'),
};

export const releaseRoutes = [
  readRoute({
    path: '/releases',
    summary: 'List the stable upstream releases, newest first',
    permission: 'read',
    query: { distribution: z.string().optional(), acknowledged: booleanQuery, ...pageQuery },
    response: pageOf(releaseSchema),
    async handle({ db, query }) {
      const page = await listReleases(db, query, query);
      return mapPage(page, await releaseViewer(db, page.items));
    },
  }),

  readRoute({
    path: '/releases/status',
    summary: 'Show how the polls for releases have gone',
    permission: 'read',
    response: trackerSchema,
    handle: ({ db, settings }) => trackerOf(db, settings.releases),
  }),

  readRoute({
    path: '/releases/compare',
    summary: 'List the breaking changes and deprecations after one version, up to another',
    permission: 'read',
    query: { ...rangeQuery, fleet: z.string().optional().describe('Adds `affects` to entries.') },
    response: comparisonSchema,
    handle: async ({ db, query, settings }) =>
      comparisonOf(await readSpan(db, query), query.fleet ?? null, settings.releases),
  }),

  readRoute({
    path: '/releases/:distribution/:version',
    summary: 'Show a release, with its breaking changes and deprecations',
    permission: 'read',
    response: releaseDetailSchema,
    handle: async ({ db, params, settings }) =>
      releaseDetailOf(db, await getRelease(db, params), settings.releases),
  }),

  readRoute({
    path: '/fleets/:fleet/impact',
    summary: "Show which changes of an upgrade name components in a fleet's configs, and where",
    permission: 'read',
    query: rangeQuery,
    response: impactSchema,
    withoutSnapshot: true,
    async handle(call) {
      const { fleet } = call.params;
      const asked = { ...call.query, fleet };
      const span = await inSnapshot(call.db.dataSource, (db) => readSpan(db, asked));
      return impactOf(span, { ...call, fleet });
    },
  }),

  changeRoute({
    method: 'post',
    path: '/releases/actions/refresh',
    summary: 'Poll for releases now, and wait up to 20 seconds for the result',
    permission: 'operate',
    action: 'release.refresh',
    status: 200,
    response: refreshSchema,
    async handle({ tx, settings: { releases } }) {
      refreshReleases(tx, releases);
      const requestedAt = tx.now.toISOString();
      return {
        ...(await trackerOf(tx.db, releases)),
        requestedAt,
        finished: !isTracking(releases),
      };
    },
    async settle(asked, { db, settings }) {
      if (asked.finished) return asked;
      const isAnswered = async (): Promise<boolean> => {
        const { answeredUpTo } = await readTracker(db);
        return answeredUpTo !== null && answeredUpTo >= new Date(asked.requestedAt);
      };
      const finished = await readUntil(isAnswered, Boolean);
      return { ...asked, ...(await trackerOf(db, settings.releases)), finished };
    },
  }),

  changeRoute({
    method: 'post',
    path: '/releases/:distribution/:version/actions/acknowledge',
    summary: 'Mark a release as reviewed',
    permission: 'operate',
    action: 'release.acknowledge',
    status: 200,
    response: releaseSchema,
    async handle({ tx, params }) {
      const release = await acknowledgeRelease(tx, params);
      return (await releaseViewer(tx.db, [release]))(release);
    },
  }),
];
