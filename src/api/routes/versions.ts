import { z } from 'zod';
import { checkText } from '../../commands/checks.js';
import { coverageSchema } from '../../domain/build/coverage.js';
import { needsOf } from '../../domain/offer/tap.js';
import { readCoverage } from '../../store/coverage.js';
import { getFleet } from '../../store/fleets.js';
import { getVersion } from '../../store/versions.js';
import { readRoute } from '../route.js';
import { diffOf } from '../views/diff.js';
import { diffSchema, filesOf, maySeeSecrets } from '../views/version.js';
import { versionSchema, versionSummaryOf } from '../views/version.js';

export const versionRoutes = [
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
        errors: (await checkText(version, inspector)).errors,
      };
    },
  }),

  readRoute({
    path: '/versions/:id/coverage',
    summary: "Count the fleet's agents whose builds can run a version",
    permission: 'read',
    response: coverageSchema,
    async handle({ db, params }) {
      const version = await getVersion(db, params.id);
      const fleet = version.retired ? undefined : await getFleet(db, version.fleet);
      return readCoverage(db, version, needsOf(version, fleet?.exportTap));
    },
  }),

  readRoute({
    path: '/versions/:id/diff',
    summary: 'Compare a version with another',
    permission: 'read',
    query: { from: z.string().optional().describe('By default, the version before it.') },
    response: diffSchema,
    withoutSnapshot: true,
    async handle(call) {
      const to = await getVersion(call.db, call.params.id);
      return diffOf(call, call.query.from ?? to.parent, to);
    },
  }),
];
