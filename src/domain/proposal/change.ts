import { z } from 'zod';
import { flagSpecSchema } from '../flag/schema.js';
import { fleetSettingsSchema, rulesSchema } from '../fleet/schema.js';
import { planStepSchema } from '../operator/plan/model.js';
import { policySchema } from '../rollout/policy.js';
import { collectorSettingsSchema } from '../upgrade/settings.js';

// What a proposal would do, exactly. Everyone can read it, so it holds no secret.

export const membershipOperationSchema = z.enum(['add', 'move', 'remove', 'set_rules']);

export const configPolicySchema = z
  .enum(['keep', 'restore', 'deploy', 'follow'])
  .describe('`follow` gives what the destination serves, as to an agent that joins by rule.');

export type ConfigPolicy = z.infer<typeof configPolicySchema>;

const fleet = z.string();
const agent = { agent: z.string(), agentName: z.string() };
const delivery = {
  fleet,
  agentType: z.string(),
  version: z.string(),
  previous: z.string().nullable().describe('The default that it replaces.'),
};
const agentFieldsSchema = z.object({
  name: z.string().nullable(),
  tags: z.record(z.string(), z.string()),
});

const membershipChangeSchema = z.object({
  operation: membershipOperationSchema,
  fleet,
  to: z.string().optional(),
  rules: rulesSchema.optional(),
  previousRules: rulesSchema.optional(),
  configPolicy: configPolicySchema,
  version: z.string().optional(),
  batchSize: z.number(),
  timeout: z.string(),
});

const planChangeSchema = z.object({
  operation: z.enum(['install_operator', 'upgrade_operator', 'remove_operator']),
  cluster: z.string(),
  steps: z.array(planStepSchema).describe('The last is what was asked for.'),
  timeout: z.string(),
});

export const changeSchema = z
  .discriminatedUnion('operation', [
    membershipChangeSchema,
    z.object({ operation: z.literal('deploy'), ...delivery, confirm: z.string().optional() }),
    z.object({ operation: z.literal('rollout'), ...delivery, policy: policySchema }),
    z.object({
      operation: z.literal('upgrade'),
      fleet,
      collectorVersion: z.string(),
      collector: collectorSettingsSchema,
      range: z.object({ from: z.string(), to: z.string() }),
      impact: z.string(),
      policy: policySchema,
    }),
    z.object({
      operation: z.literal('set_flag'),
      fleet,
      flag: z.string(),
      before: flagSpecSchema.nullable(),
      after: flagSpecSchema,
    }),
    z.object({
      operation: z.literal('update_agent'),
      ...agent,
      before: agentFieldsSchema,
      after: agentFieldsSchema,
    }),
    z.object({ operation: z.literal('delete_agent'), ...agent }),
    z.object({ operation: z.literal('retry_config'), ...agent, version: z.string().nullable() }),
    z.object({
      operation: z.literal('update_fleet'),
      fleet,
      before: fleetSettingsSchema,
      after: fleetSettingsSchema,
      changedTapHeaders: z.array(z.string()).optional(),
    }),
    z.object({ operation: z.literal('delete_fleet'), fleet }),
    planChangeSchema,
    z.object({
      operation: z.literal('update_cluster'),
      cluster: z.string(),
      approval: z.boolean(),
    }),
  ])
  .meta({ id: 'Change' });

export type Change = z.infer<typeof changeSchema>;
export type MembershipChange = z.infer<typeof membershipChangeSchema>;
export type PlanChange = z.infer<typeof planChangeSchema>;

export const operationSchema = z.enum([
  ...membershipOperationSchema.options,
  'deploy',
  'rollout',
  'upgrade',
  'set_flag',
  'update_agent',
  'delete_agent',
  'retry_config',
  'update_fleet',
  'delete_fleet',
  ...planChangeSchema.shape.operation.options,
  'update_cluster',
] satisfies Change['operation'][]);

export function isMembershipChange(change: Change): change is MembershipChange {
  return membershipOperationSchema.safeParse(change.operation).success;
}

export function isPlan(change: Change): change is PlanChange {
  return 'steps' in change;
}

export type Route = Pick<MembershipChange, 'operation' | 'fleet' | 'to'>;

/** The fleet that its targets leave. */
export function sourceOf({ operation, fleet }: Route): string | null {
  return operation === 'move' || operation === 'remove' ? fleet : null;
}

/** The fleet that its targets join. */
export function destinationOf({ operation, fleet, to }: Route): string | null {
  return operation === 'remove' ? null : (to ?? fleet);
}
