import { z } from 'zod';
import { durationSchema, positiveDurationSchema } from '../duration.js';
import { selectorKeys } from '../selector/match.js';
import { selectorSchema } from '../selector/schema.js';
import { windowSchema } from './windows.js';

const PERCENTAGE = /^(100|\d{1,2}(\.\d{1,3})?)%$/;

/** A number of agents, or a share of them as text such as `25%`. */
export type Amount = number | string;

function amountSchema(least: 0 | 1, words: string[] = []): z.ZodType<Amount, Amount> {
  const advice = `Give ${[`a whole number from ${least}`, 'a percentage such as 25%', ...words].join(', or ')}.`;
  const isAmount = (amount: Amount): boolean => {
    if (typeof amount === 'number') return Number.isSafeInteger(amount) && amount >= least;
    if (words.includes(amount)) return true;
    const isNumeric = PERCENTAGE.test(amount) || /^\d{1,9}$/.test(amount);
    return isNumeric && (least === 0 || parseFloat(amount) > 0);
  };
  return z.union([z.number(), z.string()], advice).refine(isAmount, advice);
}

export function countOf(amount: Amount, total: number, round: (n: number) => number): number {
  if (typeof amount === 'number' || !amount.endsWith('%')) return Number(amount);
  // In whole thousandths of a percent, or 7% of 100 would round up to 8.
  return round((Math.round(parseFloat(amount) * 1000) * total) / 100_000);
}

export const waveSpecSchema = z.strictObject({
  size: amountSchema(1, ['canary']).optional().describe('Cumulative: earlier waves count.'),
  match: selectorSchema.optional(),
  approval: z.boolean().optional().describe('A person approves before this wave starts.'),
  soak: durationSchema.optional(),
});

export type WaveSpec = z.infer<typeof waveSpecSchema>;

export const policySchema = z.strictObject({
  waves: z.array(waveSpecSchema).max(50),
  soak: durationSchema,
  applyTimeout: positiveDurationSchema,
  offlineGrace: durationSchema,
  maxFailed: amountSchema(0).describe('Failures that one wave may have.'),
  maxConcurrent: amountSchema(1).describe('Agents of one wave that apply or soak at a time.'),
  onFailure: z.enum(['rollback', 'pause']),
  allowUnknown: z.boolean(),
  windows: z.array(windowSchema).max(50),
});

export const policyOverridesSchema = policySchema.partial().meta({ id: 'RolloutPolicy' });

export type Policy = z.infer<typeof policySchema>;
export type PolicyOverrides = Partial<Policy>;

const DEFAULT_POLICY: Policy = {
  waves: [{ size: 'canary' }, { size: '10%' }, { size: '50%' }],
  soak: '60s',
  applyTimeout: '5m',
  offlineGrace: '5m',
  maxFailed: 0,
  maxConcurrent: '100%',
  onFailure: 'rollback',
  allowUnknown: false,
  windows: [],
};

/** An install takes longer than a reload, and undoing one is a decision for a person. */
export const UPGRADE_DEFAULTS: PolicyOverrides = { applyTimeout: '30m', onFailure: 'pause' };

/** The defaults, overridden field by field; later layers win. */
export function policyFrom(...layers: (PolicyOverrides | undefined)[]): Policy {
  return Object.assign({}, DEFAULT_POLICY, ...layers) as Policy;
}

/** The policy's waves, and after them one that takes the rest, unless the last already does. */
export function waveSpecsOf({ waves }: Policy): WaveSpec[] {
  const last = waves.at(-1);
  const takesRest = last && !last.match && (last.size ?? '100%') === '100%';
  return takesRest ? waves : [...waves, {}];
}

/** The keys that these waves' selectors look at. */
export function waveKeys(specs: WaveSpec[]): string[] {
  return specs.flatMap(({ match }) => selectorKeys(match ?? {}));
}
