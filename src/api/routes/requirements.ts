import { z } from 'zod';
import { builderManifest } from '../../domain/build/manifest.js';
import { unionSchema, unionsOf, type Union } from '../../domain/build/union.js';
import { dialectOf } from '../../domain/config/dialects.js';
import { conflict } from '../../domain/errors.js';
import { readCollectorBuilds } from '../../store/builds.js';
import type { Db } from '../../store/database.js';
import { readFleetSurroundings } from '../../store/fleets.js';
import { pageThrough } from '../../store/paging.js';
import { readRoute } from '../route.js';
import { pageOf, pageQuery } from '../schemas.js';

const manifestSchema = unionSchema
  .pick({ complete: true, uncounted: true, olderRules: true })
  .extend({
    manifest: z.string().describe('YAML for the OpenTelemetry Collector Builder.'),
    unknown: z.array(z.string()).describe('Required, but no agent has reported their module.'),
  })
  .meta({ id: 'BuilderManifest' });

export type ManifestView = z.infer<typeof manifestSchema>;

async function readUnions(db: Db, fleet: string): Promise<Union[]> {
  const { plan, known } = await readFleetSurroundings(db, fleet, []);
  const unions = unionsOf(plan, known.versions);
  return unions.filter(({ agentType }) => dialectOf(agentType)?.hasComponents);
}

export const requirementRoutes = [
  readRoute({
    path: '/fleets/:fleet/requirements',
    summary: 'List what a build must contain to run all that a fleet serves, by agent type',
    permission: 'read',
    query: pageQuery,
    response: pageOf(unionSchema),
    handle: async ({ db, params, query }) => pageThrough(await readUnions(db, params.fleet), query),
  }),

  readRoute({
    path: '/fleets/:fleet/requirements/builder-manifest',
    summary:
      'Write a Collector Builder manifest for a fleet, from the modules that agents reported',
    permission: 'read',
    response: manifestSchema,
    async handle({ db, params: { fleet } }) {
      const union = (await readUnions(db, fleet)).find(({ agentType }) => agentType === 'otelcol');
      if (!union) {
        throw conflict(
          'nothing_served',
          `Fleet "${fleet}" serves no collector config, so there is nothing to build for.`,
          'Deploy one first, or put one behind a flag.',
        );
      }
      const { complete, uncounted, olderRules } = union;
      const components = union.components.map(({ name }) => name);
      const builds = await readCollectorBuilds(db, fleet);
      return {
        ...builderManifest({ name: fleet, components, builds, uncounted, olderRules }),
        complete,
        uncounted,
        olderRules,
      };
    },
  }),
];
