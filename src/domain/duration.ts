import { z } from 'zod';

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 } as const;
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h|d)/g;
const WHOLE = /^(?:\d{1,10}(?:\.\d{1,3})?(?:ms|s|m|h|d)){1,5}$/;
const LONGEST_MS = 3650 * UNITS.d;
const ADVICE = 'Write a duration with its unit, such as 500ms, 30s, 10m, 1h30m or 7d.';

/** Milliseconds, for text that `durationSchema` has accepted. */
export function toMillis(duration: string): number {
  let total = 0;
  for (const [, amount, unit] of duration.matchAll(PART)) {
    total += Number(amount) * UNITS[unit as keyof typeof UNITS];
  }
  return Math.round(total);
}

export const durationSchema = z
  .string(ADVICE)
  .regex(WHOLE, ADVICE)
  .refine((text) => toMillis(text) <= LONGEST_MS, 'A duration is at most 3650d.');

export const positiveDurationSchema = durationSchema.refine(
  (text) => !WHOLE.test(text) || toMillis(text) > 0,
  'This duration must be longer than zero.',
);

export function later(first: Date, second: Date): Date {
  return first > second ? first : second;
}

export function after(start: Date, millis: number): Date {
  return new Date(start.getTime() + millis);
}
