import { z } from 'zod';
import { groupBy } from '../collections.js';
import { invalid } from '../errors.js';
import { canonicalJson } from '../hash.js';
import { nameSchema } from '../names.js';
import { entityTag } from '../patch.js';
import { selectorSchema } from '../selector/schema.js';

export const variantSpecSchema = z.strictObject({
  name: nameSchema,
  version: z.string(),
  match: selectorSchema.optional(),
  weight: z
    .number()
    .min(0)
    .max(100)
    .optional()
    .describe('A percentage of the agents that match. Without it, all of them.'),
});

export const flagSpecSchema = z.strictObject({
  enabled: z.boolean(),
  priority: z.int32().default(0).describe('The lowest goes first, then the name.'),
  allowUnknown: z.boolean().default(false).describe('Lets unknown builds pass the gate.'),
  variants: z.array(variantSpecSchema).max(50),
});

export type FlagSpec = z.infer<typeof flagSpecSchema>;
export type VariantSpec = z.infer<typeof variantSpecSchema>;

export interface Variant extends VariantSpec {
  agentType: string;
  /** Drawn when it began to serve its version, so that a new weight retries no failure. */
  attempt: number;
}

export interface Flag extends FlagSpec {
  fleet: string;
  name: string;
  variants: Variant[];
  updatedBy: string;
  updatedAt: Date;
}

/** The part that people write. */
export function specOf({ enabled, priority, allowUnknown, variants }: FlagSpec): FlagSpec {
  const specs = variants.map(({ name, version, match, weight }) => ({
    name,
    version,
    match,
    weight,
  }));
  return { enabled, priority, allowUnknown, variants: specs };
}

export function flagTag(flag: FlagSpec): string {
  return entityTag(specOf(flag));
}

export function assertCoherent(variants: Omit<Variant, 'attempt'>[]): void {
  for (const [name, namesakes] of groupBy(variants, (variant) => variant.name)) {
    if (namesakes.length === 1) continue;
    throw invalid('duplicate_variant', `Two variants are named "${name}".`, 'Rename one of them.');
  }
  const audienceOf = ({ agentType, match = {} }: Omit<Variant, 'attempt'>): string =>
    canonicalJson([agentType, match]);
  for (const rivals of groupBy(variants, audienceOf).values()) {
    const sum = rivals.reduce((total, { weight = 0 }) => total + weight, 0);
    // Fractions such as 33.3, 33.3 and 33.4 add up to a little more than they should.
    const percent = Number(sum.toFixed(6));
    if (percent <= 100) continue;
    const names = rivals.map(({ name }) => `"${name}"`).join(', ');
    throw invalid(
      'weights_over_100',
      `Variants ${names} match the same agents, and their weights add up to ${percent}%.`,
      'Lower them to 100% or less. The agents left over get the default.',
    );
  }
}
