import { after } from '../duration.js';
import type { Delivery, Outcome } from './model.js';

export const RETRY_FOR_MS = 24 * 60 * 60 * 1000;
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 5 * 60 * 1000;

/** The delivery once an attempt has ended at `now`. */
export function afterAttempt(delivery: Delivery, outcome: Outcome, now: Date): Delivery {
  const attempted = {
    ...delivery,
    attempts: delivery.attempts + 1,
    status: outcome.status,
    lastAttemptAt: now,
    nextAttemptAt: null,
  };
  if (outcome.kind === 'delivered') return { ...attempted, state: 'delivered', error: null };

  const { error } = outcome;
  if (outcome.kind === 'refused') return { ...attempted, state: 'failed', error };
  const backOff = Math.min(FIRST_WAIT_MS * 2 ** delivery.attempts, LONGEST_WAIT_MS);
  const waitMs = Math.max(backOff, outcome.retryAfterMs ?? 0);
  const leftMs = delivery.givesUpAt.getTime() - now.getTime();
  if (waitMs <= leftMs) return { ...attempted, error, nextAttemptAt: after(now, waitMs) };

  const why =
    backOff > leftMs
      ? 'Its day of retries is over.'
      : 'Its Retry-After is beyond the day of retries.';
  return { ...attempted, state: 'failed', error: `${error} ${why}` };
}
