// What sync and the server tell each other.
import { z } from 'zod';
import { observedCrdSchema } from '../model.js';
import { planStepSchema } from './model.js';

const remark = z.string().max(100_000).optional();

export const reportShape = {
  revision: z
    .int()
    .min(0)
    .nullish()
    .describe('That of the last answer, to be sent no bundles again.'),
  steps: z
    .array(
      z.strictObject({
        id: z.string().max(200),
        outcome: z
          .enum(['applying', 'completed', 'succeeded', 'applied', 'failed'])
          .describe('`succeeded` and `applied` mean `completed`.'),
        error: remark,
        note: remark.describe('What it waits for, or has left out.'),
      }),
    )
    .max(100)
    .default([]),
  crds: z.array(observedCrdSchema).max(20_000).optional().describe('All that the cluster has.'),
  identity: z.string().max(100).optional().describe('The uid of the namespace kube-system.'),
  problems: z
    .array(z.string().max(100_000))
    .max(1000)
    .optional()
    .describe('Why installs could not be kept up.'),
  dryRun: z.boolean().optional().describe('Records nothing, and gives all steps that are left.'),
  proposal: z.string().max(100).optional().describe('For a dry run, a plan that has not begun.'),
};

export type Report = z.output<z.ZodObject<typeof reportShape>>;

const bundle = z.string().describe('Its id.');

export const ordersSchema = z
  .object({
    revision: z.number(),
    steps: z
      .array(
        z.object({
          id: z.string(),
          ...planStepSchema.shape,
          bundle,
          isUndo: z.boolean().describe('Compensation never deletes a CRD.'),
        }),
      )
      .describe('The one that waits for a report, if any does.'),
    isBusy: z.boolean().describe('A plan is running, so more steps may follow.'),
    installs: z
      .array(z.object({ ...planStepSchema.omit({ action: true }).shape, bundle }))
      .describe('Those that are installed, and so are kept up.'),
    bundles: z
      .array(
        z.object({
          id: z.string(),
          ...planStepSchema.pick({ kind: true, package: true, version: true }).shape,
          files: z.array(z.object({ path: z.string(), body: z.string() })),
        }),
      )
      .describe('Those of `steps` and `installs`. Empty if the report had this revision.'),
  })
  .meta({ id: 'SyncOrders' });

export type Orders = z.infer<typeof ordersSchema>;
export type Order = Orders['steps'][number];
