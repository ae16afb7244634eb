import { describe, expect, test } from 'vitest';
import { initialStatus } from '../../../src/domain/agent/status.js';
import { judgeRestoration, judgeTarget } from '../../../src/domain/rollout/judge-target.js';
import { policyFrom } from '../../../src/domain/rollout/policy.js';

const at = (seconds) => new Date(seconds * 1000);
const policy = policyFrom({ applyTimeout: '100s', offlineGrace: '50s' });

/** Admitted at 0, under attempt 5. */
const TARGET = {
  state: 'applying',
  attempt: 5,
  hash: 'new',
  fallbackHash: 'old',
  baselineHealthy: true,
  soakMs: 60_000,
  since: at(0),
};

function evidenceAt(seconds, ...facts) {
  const watched = { online: true, healthy: true, witnessedUntil: at(seconds), recoveredAt: at(0) };
  return Object.assign(initialStatus('websocket', at(0)), watched, ...facts);
}

const runs = (hash, trialAttempt) => ({
  ...{ reportedHash: hash, reportedState: 'applied', appliedAt: at(1) },
  ...{ trialHash: hash, trialAttempt, soakedMs: 0 },
});
const failed = (hash, attempt) => ({ failures: [{ hash, attempt, error: 'boom' }] });
const timeout = (what) => `Timed out: did not ${what} within 100s.`;

const NEW = runs('new', 5);
const SOAKED = { ...NEW, soakedMs: 60_000 };
const ILL = { ...NEW, healthy: false, soakedMs: null };
const ERRING = { ...ILL, healthError: 'boom' };
const RELAPSED = { ...SOAKED, relapse: 'boom', relapseCountsAt: at(70) };
const GONE = { online: false, presenceAt: at(10) };
const SHUT_DOWN = { ...ILL, healthError: 'Supervisor is shutdown' };
const LEFT = { ...GONE, departed: true };

describe('judgeTarget', () => {
  const WAS_ILL = { baselineHealthy: false };
  const WAITING = { state: 'pending', attempt: null };
  const SUCCEEDED = { state: 'succeeded' };

  test.each([
    ['silent', {}, 99, {}, 'applying'],
    ['short of its soak, however long ago', {}, 999, { ...NEW, soakedMs: 59_999 }, 'soaking'],
    ['soaked', {}, 61, SOAKED, 'succeeded'],
    ['soaked, without health', {}, 61, { ...SOAKED, healthy: null }, 'succeeded'],
    ['soaked, then gone', {}, 999, { ...SOAKED, ...GONE }, 'succeeded'],
    ['soaked on another config', {}, 61, { ...SOAKED, trialHash: 'old' }, 'applying'],
    ['soaked before its admission', {}, 61, { ...SOAKED, trialAttempt: 4 }, 'applying'],
    ['failed before its admission', {}, 1, failed('new', 4), 'applying'],
    ['failed on another config', {}, 1, failed('old', 5), 'applying'],
    ['relapsed a moment ago', SUCCEEDED, 69, RELAPSED, 'soaking'],
    ['erring as it starts', {}, 15, ERRING, 'applying'],
    ['erring before an outage', {}, 40, { ...ERRING, recoveredAt: at(30) }, 'applying'],
    ['erring before it was away', {}, 40, { ...ERRING, presenceAt: at(30) }, 'applying'],
    ['ill as before, for part of a soak', WAS_ILL, 60, ERRING, 'applying'],
    ['ill as before, for a whole soak', WAS_ILL, 61, ERRING, 'unverified'],
    ['ill before, and healed', { ...WAS_ILL, state: 'unverified' }, 99, SOAKED, 'succeeded'],
    ['unverified, then gone', { state: 'unverified' }, 999, GONE, 'unverified'],
    ['away within the grace', {}, 59, GONE, 'applying'],
    ['away through an outage', {}, 549, { ...GONE, recoveredAt: at(500) }, 'applying'],
    ['silent through an outage', {}, 599, { recoveredAt: at(500) }, 'applying'],
    ['back after a time away', {}, 139, { presenceAt: at(40) }, 'applying'],
    ['shut down while ill', {}, 999, { ...ERRING, ...LEFT }, 'departed'],
    ['shut down without a goodbye', {}, 999, SHUT_DOWN, 'departed'],
    ['shut down without a goodbye, after its success', SUCCEEDED, 999, SHUT_DOWN, 'succeeded'],
    ['back after a long shutdown', { state: 'departed' }, 999, {}, 'applying'],
    ['shut down after its success', SUCCEEDED, 999, { ...ILL, ...LEFT }, 'succeeded'],
    ['starting again after its success', SUCCEEDED, 999, ILL, 'applying'],
    ['waiting for its turn', WAITING, 999, {}, 'pending'],
    ['waiting, and away within the grace', WAITING, 59, GONE, 'pending'],
    ['waiting, and away past the grace', WAITING, 60, GONE, 'skipped'],
    ['waiting, and shut down', WAITING, 11, LEFT, 'skipped'],
    ['waiting for a retry', { state: 'pending' }, 1, failed('new', 5), 'pending'],
    ['waiting for a retry, and shut down', { state: 'pending' }, 11, LEFT, 'failed'],
  ])('an agent that is %s', (_, target, seconds, facts, state) => {
    const judgement = judgeTarget({ ...TARGET, ...target }, evidenceAt(seconds, facts), policy);
    expect(judgement.state).toBe(state);
  });

  test.each([
    ['reports FAILED', 1, failed('new', 5), 'boom'],
    ['has relapsed', 70, RELAPSED, 'boom'],
    ['keeps erring', 16, ERRING, 'boom'],
    ['never answers', 100, {}, timeout('acknowledge the config')],
    ['hangs', 100, { reportedHash: 'new', reportedState: 'applying' }, timeout('apply the config')],
    ['never gets well', 100, ILL, timeout('become healthy')],
    ['keeps reconnecting', 150, { presenceAt: at(149) }, timeout('acknowledge the config')],
    ['stays away', 60, GONE, 'Went offline and stayed away for over 50s.'],
  ])('an agent fails that %s', (_, seconds, facts, error) => {
    const judgement = judgeTarget(TARGET, evidenceAt(seconds, facts), policy);
    expect(judgement).toEqual({ state: 'failed', error });
  });

  test('it says when the deadline is due', () => {
    expect(judgeTarget(TARGET, evidenceAt(30), policy).recheckMs).toBe(70_000);
  });
});

describe('judgeRestoration, of a rollback at 100', () => {
  const BACK = runs('old', 9);
  const BACK_ILL = { ...BACK, healthy: false };

  test.each([
    ['is back', {}, 101, BACK, 'restored'],
    ['is back, and reports no health', {}, 101, { ...BACK, healthy: null }, 'restored'],
    ['is back, and as ill as before', { baselineHealthy: false }, 101, BACK_ILL, 'restored'],
    ['is back, and not yet well', {}, 199, BACK_ILL, 'failed'],
    ['is back, and stays ill', {}, 200, BACK_ILL, 'rollback_failed'],
    ['ran the fallback before the rollback', {}, 101, runs('old', 8), 'failed'],
    ['still runs the new config', {}, 200, NEW, 'rollback_failed'],
    ['fails on the fallback', {}, 101, failed('old', 9), 'rollback_failed'],
    ['once failed on the fallback', {}, 101, failed('old', 8), 'failed'],
    ['is away within the grace', {}, 149, GONE, 'failed'],
    ['is away past the grace', {}, 150, GONE, 'rollback_failed'],
    ['is away through an outage', {}, 549, { ...GONE, recoveredAt: at(500) }, 'failed'],
    ['has shut down', {}, 101, LEFT, 'departed'],
    ['had shut down, and has returned', { state: 'departed' }, 101, NEW, 'applying'],
    ['was given up on, and has returned', { state: 'rollback_failed' }, 160, NEW, 'applying'],
    ['has no way back', { fallbackHash: null }, 101, NEW, 'rollback_failed'],
  ])('a failed agent that %s', (_, differences, seconds, facts, state) => {
    const target = { ...TARGET, state: 'failed', ...differences };
    const rollback = { attempt: 9, at: at(100) };
    const judgement = judgeRestoration(target, evidenceAt(seconds, facts), policy, rollback);
    expect(judgement.state).toBe(state);
  });
});
