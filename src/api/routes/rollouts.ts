import { z } from 'zod';
import { approveWave, pauseRollout, resumeRollout } from '../../commands/rollouts/decisions.js';
import { abandonRollout, retryFailed, rollBack } from '../../commands/rollouts/decisions.js';
import { planRollout, startRollout } from '../../commands/rollouts/start.js';
import type { Tx } from '../../commands/transaction.js';
import { planUpgrade, startUpgrade } from '../../commands/upgrades/start.js';
import { DomainError } from '../../domain/errors.js';
import { releaseVersionSchema } from '../../domain/release/version.js';
import { rolloutSortSchema, rolloutStateSchema } from '../../domain/rollout/model.js';
import { targetStateSchema, type Rollout } from '../../domain/rollout/model.js';
import { policyOverridesSchema } from '../../domain/rollout/policy.js';
import { getRollout, listRollouts } from '../../store/rollouts.js';
import { listTargets } from '../../store/targets.js';
import { changeRoute, readRoute, type Route } from '../route.js';
import { booleanQuery, dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import { forecastOf, forecastSchema } from '../views/forecast.js';
import { rolloutOf, rolloutPlanOf, rolloutPlanSchema } from '../views/rollout.js';
import { rolloutSchema, targetSchema } from '../views/rollout.js';
import { upgradePlanOf, upgradePlanSchema } from '../views/upgrade.js';

function decisionRoute(
  name: string,
  summary: string,
  decide: (tx: Tx, id: string) => Promise<Rollout>,
): Route {
  return changeRoute({
    method: 'post',
    path: `/rollouts/:id/actions/${name}` as '/rollouts/:id/actions',
    summary,
    permission: 'operate',
    action: `rollout.${name.replace('-', '_')}`,
    status: 200,
    response: rolloutSchema,
    handle: async ({ tx, params, settings }) =>
      rolloutOf(tx.db, await decide(tx, params.id), settings),
  });
}

function needsOneVersion(): DomainError {
  const message = 'A rollout moves a fleet to a config or to a collector version.';
  return new DomainError({
    kind: 'malformed',
    code: 'invalid_request',
    message,
    remedy: 'Give either version or collectorVersion.',
    errors: [{ message, path: 'version' }],
  });
}

export const rolloutRoutes = [
  readRoute({
    path: '/rollouts',
    summary: 'List rollouts, newest first',
    permission: 'read',
    query: {
      fleet: z.string().optional(),
      sort: rolloutSortSchema.optional(),
      state: rolloutStateSchema.optional(),
      live: booleanQuery,
      ...pageQuery,
    },
    response: pageOf(rolloutSchema),
    async handle({ db, query, settings }) {
      const page = await listRollouts(db, query, query);
      const items = [];
      for (const rollout of page.items) items.push(await rolloutOf(db, rollout, settings));
      return { ...page, items };
    },
  }),

  readRoute({
    path: '/rollouts/:id',
    summary: 'Show a rollout',
    permission: 'read',
    response: rolloutSchema,
    handle: async ({ db, params, settings }) =>
      rolloutOf(db, await getRollout(db, params.id), settings),
  }),

  readRoute({
    path: '/rollouts/:id/targets',
    summary: "List a rollout's agents",
    permission: 'read',
    query: {
      wave: z.coerce.number().int().min(1).max(1000).optional(),
      state: targetStateSchema.optional(),
      ...pageQuery,
    },
    response: pageOf(targetSchema),
    async handle({ db, params, query }) {
      const { id } = await getRollout(db, params.id);
      return listTargets(db, { ...query, rolloutId: id }, query);
    },
  }),

  readRoute({
    path: '/rollouts/:id/forecast',
    summary: 'Count the agents that a rollout has yet to reach, by wave',
    permission: 'read',
    response: forecastSchema,
    handle: async ({ db, params }) => forecastOf(db, await getRollout(db, params.id)),
  }),

  changeRoute({
    method: 'post',
    path: '/rollouts',
    summary: 'Roll a config or a collector version out in waves',
    permission: 'operate',
    action: 'rollout.start',
    status: 201,
    mayWait: true,
    body: {
      fleet: z.string(),
      version: z.string().optional().describe('Of a config or a bundle. Give this or the next.'),
      collectorVersion: releaseVersionSchema.optional(),
      policy: policyOverridesSchema.optional(),
      dryRun: dryRunSchema,
    },
    response: z.union([rolloutSchema, rolloutPlanSchema, upgradePlanSchema]),
    async handle(call) {
      const { tx, body, inspector, settings } = call;
      const { version, collectorVersion, dryRun } = body;
      if (version !== undefined && collectorVersion === undefined) {
        const request = { ...body, version };
        if (dryRun) return rolloutPlanOf(await planRollout(tx, request, inspector));
        return rolloutOf(tx.db, await startRollout(tx, request, inspector), settings);
      }
      if (version !== undefined || collectorVersion === undefined) throw needsOneVersion();
      const request = { ...body, collectorVersion };
      if (dryRun) return upgradePlanOf(await planUpgrade(tx, request), { ...call, db: tx.db });
      return rolloutOf(tx.db, await startUpgrade(tx, request), settings);
    },
  }),

  changeRoute({
    method: 'post',
    path: '/rollouts/:id/actions/approve',
    summary: 'Approve the wave that is waiting',
    permission: 'operate',
    action: 'rollout.approve',
    status: 200,
    body: { wave: z.int().min(1).describe('Refused unless this is the wave that waits.') },
    response: rolloutSchema,
    handle: async ({ tx, params, body, settings }) =>
      rolloutOf(tx.db, await approveWave(tx, params.id, body.wave), settings),
  }),

  decisionRoute('pause', 'Admit no more agents until someone resumes', pauseRollout),
  decisionRoute('resume', 'Go on, accepting the failures so far', resumeRollout),
  decisionRoute('retry-failed', 'Admit the agents that failed again', retryFailed),
  decisionRoute('rollback', 'Return every admitted agent to what it had before', rollBack),
  decisionRoute('abandon', 'End a rollout of a collector version where it stands', abandonRollout),
];
