import { z } from 'zod';
import { agentIdSchema, agentTypeSchema, type AgentType } from '../agent/types.js';
import { entriesSchema } from '../config/entries.js';
import { flagSpecSchema, variantSpecSchema } from '../flag/schema.js';
import { fleetSettingsSchema, rulesSchema } from '../fleet/schema.js';
import { labelKeySchema, nameSchema, titleSchema } from '../names.js';

export const API_VERSION = 'tidegate/v1';
export const KINDS = ['Fleet', 'SampleAgent'];

const apiVersion = z.literal(API_VERSION, `Write "${API_VERSION}".`);
const contentName = nameSchema.describe('A name under `configs` or `bundles`.');
const adopt = z.boolean().optional().describe('Take over the fleet if it exists outside Git.');

const configSchema = z.strictObject({
  file: z.string().min(1).max(1000).describe('Its path, from the folder of this file.'),
  agentType: agentTypeSchema.optional().describe('By default, recognised from the file.'),
  fragment: z.boolean().default(false).describe('It is only a part of a bundle.'),
});

const bundleSchema = z.strictObject({
  entries: entriesSchema,
  partial: z.boolean().default(false).describe("The agent's host has the rest of the config."),
});

const flagSchema = flagSpecSchema.extend({
  variants: z
    .array(variantSpecSchema.omit({ version: true }).extend({ config: contentName }))
    .max(50),
});

const defaultsShape = Object.fromEntries(
  agentTypeSchema.options.map((type) => [type, contentName.optional()]),
) as Record<AgentType, z.ZodOptional<typeof contentName>>;

const fleetSpecSchema = z.strictObject({
  adopt,
  ...fleetSettingsSchema.shape,
  rules: rulesSchema.default([]),
  members: z
    .array(agentIdSchema)
    .default([])
    .describe('Unassigned agents to add, by id. Each is added once.'),
  configPolicy: z
    .enum(['follow', 'keep'])
    .default('follow')
    .describe('Whether the agents that a commit brings in get what the fleet serves at once.'),
  configs: z.record(nameSchema, configSchema).default({}),
  bundles: z.record(nameSchema, bundleSchema).default({}),
  flags: z.record(nameSchema, flagSchema).default({}),
  defaults: z.strictObject(defaultsShape).default({}).describe('What each agent type is served.'),
});

export const fleetFileSchema = z.strictObject({
  apiVersion,
  kind: z.literal('Fleet'),
  adopt,
  metadata: z.strictObject({ name: nameSchema, adopt }),
  spec: fleetSpecSchema.prefault({}),
});

export type FleetFile = z.output<typeof fleetFileSchema>;
export type FleetSpec = FleetFile['spec'];
export type FlagInGit = z.output<typeof flagSchema>;

const scalar = z.union([z.string(), z.number(), z.boolean()], 'Give a text, number or boolean.');

export const sampleFileSchema = z.strictObject({
  apiVersion,
  kind: z.literal('SampleAgent'),
  metadata: z.strictObject({ name: titleSchema }),
  spec: z
    .strictObject({
      attributes: z.record(z.string(), scalar).default({}).describe('What the agent reports.'),
      labels: z.record(labelKeySchema, scalar).default({}).describe('Of its enrollment token.'),
      agentType: agentTypeSchema.optional().describe('Of its enrollment token.'),
    })
    .prefault({}),
});

export type SampleFile = z.output<typeof sampleFileSchema>;

/** For editors. It cannot say all that `readRepository` checks. */
export function jsonSchemaOfFiles(): object {
  const either = z.discriminatedUnion('kind', [fleetFileSchema, sampleFileSchema]);
  return {
    title: 'A fleet or a sample agent of Tidegate',
    ...z.toJSONSchema(either, { io: 'input', target: 'draft-7', override: dropUnportable }),
  };
}

/** Not every editor knows Unicode classes, and one that does not would refuse all names. */
function dropUnportable({ jsonSchema }: { jsonSchema: { pattern?: string } }): void {
  if (/\\p\{/i.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern;
}
