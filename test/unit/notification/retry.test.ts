import { expect, test } from 'vitest';
import { afterAttempt, RETRY_FOR_MS } from '../../../src/domain/notification/retry.js';
import { retryAfterMs } from '../../../src/integrations/answers.js';

const START = new Date(0);
const FRESH = {
  state: 'pending',
  attempts: 0,
  nextAttemptAt: START,
  givesUpAt: new Date(RETRY_FOR_MS),
};
const DOWN = { kind: 'unavailable', status: 503, error: 'The receiver answered 503.' };

test('waits double from one second to five minutes, and end after a day', () => {
  const waits = [];
  let delivery = FRESH;
  while (delivery.state === 'pending' && waits.length < 1000) {
    delivery = afterAttempt(delivery, DOWN, delivery.nextAttemptAt);
    if (delivery.nextAttemptAt)
      waits.push((delivery.nextAttemptAt - delivery.lastAttemptAt) / 1000);
  }

  expect(waits.slice(0, 9)).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256]);
  expect(new Set(waits.slice(9))).toEqual(new Set([300]));
  expect(delivery).toMatchObject({
    state: 'failed',
    attempts: 296,
    error: 'The receiver answered 503. Its day of retries is over.',
  });
});

test.each([
  [3_600_000, 3_600_000],
  [0, 1000],
])('a Retry-After of %i ms makes the first wait %i ms', (asked, waitMs) => {
  const { nextAttemptAt } = afterAttempt(FRESH, { ...DOWN, retryAfterMs: asked }, START);

  expect(nextAttemptAt - START).toBe(waitMs);
});

test.each([2 * RETRY_FOR_MS, Infinity])('a Retry-After of %d ms fails, and says why', (asked) => {
  expect(afterAttempt(FRESH, { ...DOWN, retryAfterMs: asked }, START)).toMatchObject({
    state: 'failed',
    nextAttemptAt: null,
    error: 'The receiver answered 503. Its Retry-After is beyond the day of retries.',
  });
});

test('a success clears the last error, and a refusal ends the attempts', () => {
  const waiting = afterAttempt(FRESH, DOWN, START);
  const ended = { attempts: 2, nextAttemptAt: null };

  const delivered = afterAttempt(waiting, { kind: 'delivered', status: 200 }, START);
  const refused = afterAttempt(waiting, { kind: 'refused', status: 410, error: 'Gone.' }, START);

  expect(delivered).toMatchObject({ ...ended, state: 'delivered', status: 200, error: null });
  expect(refused).toMatchObject({ ...ended, state: 'failed', status: 410, error: 'Gone.' });
});

test.each([
  ['120', 120_000],
  ['1.5', 1500],
  ['Sun, 01 Mar 2026 12:00:30 GMT', 30_000],
  ['Sun, 01 Mar 2026 11:00:00 GMT', 0],
  ['soon', undefined],
  ['soon 2099', undefined],
  ['-2099', undefined],
  ['', undefined],
])("Retry-After %j means %s ms by the receiver's clock", (value, waitMs) => {
  const headers = { 'retry-after': value, date: 'Sun, 01 Mar 2026 12:00:00 GMT' };

  expect(retryAfterMs((name) => headers[name])).toBe(waitMs);
});
