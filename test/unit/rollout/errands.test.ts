import { expect, test } from 'vitest';
import { policyFrom } from '../../../src/domain/rollout/policy.js';
import { errandOf, newCall } from '../../../src/domain/upgrade/model.js';
import { nextTryInMs } from '../../../src/domain/upgrade/webhook.js';

const NOON = new Date('2026-01-05T12:00:00Z');
const AT_NIGHT = [{ from: '22:00', to: '04:00' }];

test.each([
  ['upgrade', 'running', [], 'callExecutor'],
  ['upgrade', 'paused', [], undefined],
  ['upgrade', 'running', AT_NIGHT, undefined],
  ['rollback', 'rolling_back', AT_NIGHT, 'callExecutor'],
])('a call to %s while %s, with the windows %j: %s', (action, state, windows, errand) => {
  const upgrade = { packages: [], calls: [newCall(action, 1, NOON)] };
  const rollout = { state, upgrade, endedAt: null, policy: policyFrom({ windows }) };

  expect(errandOf(rollout, NOON)).toBe(errand);
});

test('a call is tried nine times, and waits as long as its receiver asks, within reason', () => {
  const down = { kind: 'unavailable' };
  const waits = [1, 2, 3, 4, 5, 6, 7, 8, 9].map((tries) => nextTryInMs(tries, down));

  expect(waits).toEqual([1, 2, 4, 8, 16, 32, 64, 128].map((s) => s * 1000).concat(undefined));
  expect(nextTryInMs(1, { ...down, retryAfterMs: 20_000 })).toBe(20_000);
  expect(nextTryInMs(1, { ...down, retryAfterMs: 86_400_000 })).toBe(300_000);
  expect(nextTryInMs(1, { kind: 'refused' })).toBeUndefined();
});
