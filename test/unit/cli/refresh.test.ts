import { expect, test } from 'vitest';
import { assertRefreshed } from '../../../src/cli/tracker.js';

const EARLIER = '2026-03-01T09:00:00.000Z';
const RESET = '2026-03-01T11:00:00.000Z';
const SUCCESS = {
  state: 'ok',
  finished: true,
  requestedAt: '2026-03-01T10:00:00.000Z',
  lastAttemptAt: '2026-03-01T10:00:01.000Z',
  lastSuccessAt: EARLIER,
  error: null,
  retryAt: null,
};

test.each([
  ['is still going', { finished: false, lastAttemptAt: EARLIER }, 'has not finished yet'],
  ['the rate limit barred', { retryAt: RESET, lastAttemptAt: EARLIER }, 'rate limit bars a poll'],
])('a refresh that %s does not pass for the success before it', (_how, fields, cause) => {
  expect(() => assertRefreshed({ ...SUCCESS, ...fields })).toThrow(cause);
});

test('a refresh that succeeds with the last request of the rate limit is a success', () => {
  expect(() => assertRefreshed({ ...SUCCESS, retryAt: RESET })).not.toThrow();
});
