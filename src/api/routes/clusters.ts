import { z } from 'zod';
import { createCluster, deleteCluster } from '../../commands/operators/clusters.js';
import { renewToken, setApproval } from '../../commands/operators/clusters.js';
import { proposePlan } from '../../commands/operators/plans.js';
import { takeReport } from '../../commands/operators/reports.js';
import { runCommand } from '../../commands/transaction.js';
import { positiveDurationSchema } from '../../domain/duration.js';
import { nameSchema } from '../../domain/names.js';
import { bundleVersionSchema, namespaceSchema } from '../../domain/operator/model.js';
import { packageSchema } from '../../domain/operator/model.js';
import { ordersSchema, reportShape } from '../../domain/operator/plan/exchange.js';
import { DEFAULT_STEP_TIMEOUT, type PlanAction } from '../../domain/operator/plan/model.js';
import { getCluster, listClusters } from '../../store/clusters.js';
import { rawRoute } from '../raw-route.js';
import { changeRoute, readRoute, type Route } from '../route.js';
import { dryRunSchema, pageOf, pageQuery } from '../schemas.js';
import { clusterOf, clusterSchema, newClusterSchema } from '../views/operator.js';
import { operatorPlanOf, operatorPlanSchema } from '../views/operator.js';

const approvalSchema = z.boolean().describe('Whether each plan waits for another user.');

function planRoute(action: PlanAction, summary: string): Route {
  return changeRoute({
    method: 'post',
    path: `/clusters/:name/actions/${action}`,
    summary,
    permission: 'operate',
    action: 'proposal.create',
    status: 202,
    body: {
      package: packageSchema,
      version: bundleVersionSchema
        .optional()
        .describe('By default the newest, or the installed one.'),
      namespace: namespaceSchema.nullish().describe('Left out for the API, which takes an admin.'),
      confirm: z.string().max(400).optional().describe('The phrase that removing an API asks for.'),
      timeout: positiveDurationSchema.default(DEFAULT_STEP_TIMEOUT).describe('For each step.'),
      dryRun: dryRunSchema,
    },
    response: operatorPlanSchema,
    async handle({ tx, params, body, settings }) {
      const wish = { ...body, action, cluster: params.name, namespace: body.namespace ?? null };
      return operatorPlanOf(tx.db, await proposePlan(tx, wish), settings);
    },
  });
}

export const clusterRoutes = [
  readRoute({
    path: '/clusters',
    summary: 'List Kubernetes clusters',
    permission: 'read',
    query: pageQuery,
    response: pageOf(clusterSchema),
    async handle({ db, query }) {
      const page = await listClusters(db, query);
      const items = [];
      for (const cluster of page.items) items.push(await clusterOf(db, cluster));
      return { ...page, items };
    },
  }),

  readRoute({
    path: '/clusters/:name',
    summary: "Show a cluster's APIs, controllers and CRDs",
    permission: 'read',
    response: clusterSchema,
    handle: async ({ db, params }) => clusterOf(db, await getCluster(db, params.name)),
  }),

  changeRoute({
    method: 'post',
    path: '/clusters',
    summary: 'Register a cluster, and create the token of its sync',
    permission: 'administer',
    action: 'cluster.create',
    status: 201,
    body: { name: nameSchema, approval: approvalSchema.default(false) },
    response: newClusterSchema,
    async handle({ tx, body }) {
      const { cluster, token } = await createCluster(tx, body);
      return { ...(await clusterOf(tx.db, cluster)), token };
    },
  }),

  planRoute('install', 'Install a controller with the APIs that it needs, or an API'),
  planRoute('upgrade', 'Give a controller another version, or an API a later one'),
  planRoute('remove', 'Remove a controller, or an API with its CRDs'),

  changeRoute({
    method: 'patch',
    path: '/clusters/:name',
    summary: 'Turn approval on or off',
    permission: 'administer',
    action: 'cluster.update',
    status: 200,
    mayWait: true,
    body: { approval: approvalSchema },
    response: clusterSchema,
    handle: async ({ tx, params, body }) =>
      clusterOf(tx.db, await setApproval(tx, params.name, body.approval)),
  }),

  changeRoute({
    method: 'post',
    path: '/clusters/:name/actions/renew-token',
    summary: "Replace the token of a cluster's sync",
    permission: 'administer',
    action: 'cluster.renew_token',
    status: 200,
    response: newClusterSchema,
    async handle({ tx, params }) {
      const { cluster, token } = await renewToken(tx, params.name);
      return { ...(await clusterOf(tx.db, cluster)), token };
    },
  }),

  changeRoute({
    method: 'delete',
    path: '/clusters/:name',
    summary: 'Forget a cluster. Nothing in it changes',
    permission: 'administer',
    action: 'cluster.delete',
    status: 204,
    body: { force: z.boolean().default(false).describe('Even if it has installs.') },
    response: z.void(),
    handle: ({ tx, params, body }) => deleteCluster(tx, params.name, body.force),
  }),
];

export const syncRoute = rawRoute({
  method: 'post',
  path: '/clusters/:name/actions/sync',
  summary: "Report a cluster's CRDs and steps, and fetch its next step",
  permission: 'cluster',
  reading: 'large',
  input: reportShape,
  status: 200,
  response: ordersSchema,
  async serve({ request, response, database, input }) {
    const name = String(request.params.name);
    const actor = { name: `(cluster ${name})`, role: 'viewer' } as const;
    response.json(await runCommand(database, { actor }, (tx) => takeReport(tx, name, input)));
  },
});
