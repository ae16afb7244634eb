import { z } from 'zod';
import { conversionSchema, namespaceSchema, operatorWarningSchema } from '../model.js';
import { ruleSchema } from './manifests.js';

export const TRAITS_FILE = 'metadata/tidegate.yaml';

/** What a bundle needs that its ClusterServiceVersion cannot say. People may edit it. */
export const traitsSchema = z.strictObject({
  conversion: conversionSchema.default('none'),
  conversionNeedsApiServer: z.boolean().default(false),
  watch: z
    .strictObject({
      variable: z.string().regex(/^[A-Za-z_]\w*$/, 'Name an environment variable.'),
      value: z.string().describe('`{namespace}` stands for that of the controller.'),
    })
    .default({ variable: 'WATCH_NAMESPACE', value: '{namespace}' }),
  /** Deployments that served conversion, and still start their webhook server. */
  needsCertificate: z.array(z.string()).default([]),
  grants: z
    .array(z.strictObject({ namespace: namespaceSchema, rules: z.array(ruleSchema) }))
    .default([])
    .refine(
      (grants) => grants.every(({ rules }) => rules.every(({ verbs }) => verbs.every(isReading))),
      'In other namespaces a controller may only get, list and watch.',
    ),
  warnings: z.array(operatorWarningSchema).default([]),
});

export type Traits = z.infer<typeof traitsSchema>;

export const READING = ['get', 'list', 'watch'];

function isReading(verb: string): boolean {
  return READING.includes(verb);
}
