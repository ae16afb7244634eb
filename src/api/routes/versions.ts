import { z } from 'zod';
import { checkText } from '../../commands/checks.js';
import { coverageSchema } from '../../domain/build/coverage.js';
import type { ConfigFile } from '../../domain/offer/content.js';
import { needsOf } from '../../domain/offer/tap.js';
import { readCoverage } from '../../store/builds.js';
import type { VersionRow } from '../../store/entities/fleets.js';
import { getFleet } from '../../store/fleets.js';
import { getVersion } from '../../store/versions.js';
import { readRoute } from '../route.js';
import { diffSchema, filesOf, maySeeSecrets } from '../views/version.js';
import { versionSchema, versionSummaryOf } from '../views/version.js';

/** It names the file's own version, or two withheld files would read as the same text. */
function standInFor({ id, entries }: VersionRow, key: string): string {
  const version = entries.find((entry) => entry.key === key)?.version ?? id;
  return `# Version ${version} is not shown, since its secrets cannot be masked.\n`;
}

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
    async handle({ db, actor, params, query, inspector }) {
      const to = await getVersion(db, params.id);
      const fromId = query.from ?? to.parent;
      const from = fromId === null ? null : await getVersion(db, fromId);
      // Both sides or neither, or a line that did not change would give its secret away.
      const masked = !(
        (await maySeeSecrets(db, actor, to)) && (await maySeeSecrets(db, actor, from ?? to))
      );
      const textOf = async (version: VersionRow | null): Promise<ConfigFile[]> => {
        if (!version) return [];
        const files = await filesOf(version, masked, inspector);
        return files.map(({ key, body }) => ({ key, body: body ?? standInFor(version, key) }));
      };
      const files = await inspector.diff(await textOf(from), await textOf(to));
      return { from: fromId, to: to.id, masked, files };
    },
  }),
];
