import { z } from 'zod';
import type { Plan } from '../../commands/operators/plans.js';
import { bundleSummarySchema, installStateSchema } from '../../domain/operator/model.js';
import { observedCrdSchema, operatorWarningSchema } from '../../domain/operator/model.js';
import { planStepSchema } from '../../domain/operator/plan/model.js';
import type { Settings } from '../../server/settings.js';
import { readInstalls } from '../../store/clusters.js';
import type { Db } from '../../store/database.js';
import type { ClusterRow } from '../../store/entities/operators.js';
import type { CatalogEntry } from '../../store/operator-bundles.js';
import { timeOf, timeSchema } from '../schemas.js';
import { proposalOf, proposalSchema } from './proposal.js';

export const operatorBundleSchema = bundleSummarySchema
  .extend({
    id: z.string(),
    digest: z.string().describe('Of its files.'),
    createdBy: z.string(),
    createdAt: timeSchema,
  })
  .meta({ id: 'OperatorBundle' });

export type OperatorBundleView = z.infer<typeof operatorBundleSchema>;

export function operatorBundleOf(entry: CatalogEntry): OperatorBundleView {
  return operatorBundleSchema.parse({ ...entry, createdAt: entry.createdAt.toISOString() });
}

const installSchema = bundleSummarySchema.omit({ warnings: true }).extend({
  namespace: z.string().nullable().describe('Null for an API.'),
  state: installStateSchema,
  bundle: z.string(),
});

export type InstallView = z.infer<typeof installSchema>;

export const clusterSchema = z
  .object({
    name: z.string(),
    approval: z.boolean(),
    installs: z.array(installSchema),
    crds: z.array(z.object(observedCrdSchema.shape)).describe('As sync last reported them.'),
    problems: z.array(z.string()).describe('Why sync could not keep installs up.'),
    proposal: z.string().nullable().describe('The plan that is running.'),
    reportedAt: timeSchema.nullable(),
    createdAt: timeSchema,
  })
  .meta({ id: 'Cluster' });

export type ClusterView = z.infer<typeof clusterSchema>;

export async function clusterOf(db: Db, cluster: ClusterRow): Promise<ClusterView> {
  const { name, approval, crds, problems, proposal, reportedAt, createdAt } = cluster;
  const installs = await readInstalls(db, name);
  return {
    name,
    approval,
    installs: installs.map((each) => installSchema.parse({ ...each, bundle: each.id })),
    crds,
    problems,
    proposal,
    reportedAt: timeOf(reportedAt),
    createdAt: createdAt.toISOString(),
  };
}

export const newClusterSchema = clusterSchema
  .extend({ token: z.string().describe('Good only for its sync, and shown only now.') })
  .meta({ id: 'NewCluster' });

export type NewClusterView = z.infer<typeof newClusterSchema>;

export const operatorPlanSchema = z
  .object({
    proposal: proposalSchema.optional().describe('A dry run has none.'),
    steps: z.array(planStepSchema),
    warnings: z.array(operatorWarningSchema),
    needsApproval: z.boolean(),
    phrase: z.string().nullable().describe('What to send as `confirm`, if it deletes CRDs.'),
  })
  .meta({ id: 'OperatorPlan' });

export type OperatorPlanView = z.infer<typeof operatorPlanSchema>;

export async function operatorPlanOf(
  db: Db,
  { proposal, ...plan }: Plan,
  settings: Settings,
): Promise<OperatorPlanView> {
  return { proposal: proposal ? await proposalOf(db, proposal, settings) : undefined, ...plan };
}
