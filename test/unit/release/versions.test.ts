import { describe, expect, test } from 'vitest';
import { gapsWithin } from '../../../src/domain/release/compare.js';
import { judgePoll, retryInMs } from '../../../src/domain/release/poll.js';
import { rangeOf } from '../../../src/domain/release/range.js';
import { isOutdated, newestFirst, stableVersion } from '../../../src/domain/release/version.js';

describe('versions', () => {
  test('sort by number, not by text', () => {
    const sorted = ['1.0.0', '0.100.0', '0.99.10', '0.99.9'];
    expect(newestFirst(['0.99.9', '1.0.0', '0.99.10', '0.100.0', '1.0.0'])).toEqual(sorted);
  });

  test.each(['0.9', '0.09.0', 'v0.9.0-nightly.1', 'cmd/builder/v0.9.0', '0.9.0\n', ''])(
    '%j is no stable version',
    (text) => expect(stableVersion(text)).toBeUndefined(),
  );

  test.each([
    ['0.99.0', '0.100.0', true],
    ['v0.99.0-acme.2', '0.100.0', true],
    ['0.100.0+build', '0.100.0', false],
    ['0.101.0', '0.100.0', false],
    ['latest', '0.100.0', null],
    [null, '0.100.0', null],
    ['0.99.0', null, null],
  ])('a collector on %s, with %s out, has outdated: %s', (reported, newest, outdated) => {
    expect(isOutdated(reported, newest)).toBe(outdated);
  });
});

describe('a range', () => {
  const on = (...versions) => ({
    newest: '0.100.0',
    fleet: { name: 'edge', versions: versions.map((reported) => ({ reported, agents: 2 })) },
  });

  test.each([
    [{}, on('0.100.0', '0.98.0-acme'), '0.98.0', '0.100.0', 0],
    [{ from: '0.1.0', to: '0.2.0' }, on('0.98.0'), '0.1.0', '0.2.0', 0],
    [{}, on('0.98.0', null), '0.98.0', '0.100.0', 1],
    [{}, on('0.98.0', '2.3.0'), '0.98.0', '0.100.0', 1],
    [{}, on('0.101.0'), '0.101.0', '0.100.0', 1],
  ])('asked as %j starts at the oldest member by default', (asked, context, from, to, gaps) => {
    expect(rangeOf(asked, context)).toMatchObject({ from, to, gaps: { length: gaps } });
  });

  test.each([
    [{ from: '0.3.0', to: '0.2.0' }, on(), 'invalid_range'],
    [{ to: '0.2.0' }, on('0.3.0'), 'invalid_range'],
    [{}, { newest: '0.2.0' }, 'invalid_range'],
    [{ from: '0.1.0' }, { newest: null }, 'no_releases'],
    [{}, on('dev'), 'no_collector_version'],
  ])('asked as %j is refused where it cannot be known', (asked, context, code) => {
    expect(() => rangeOf(asked, context)).toThrow(expect.objectContaining({ code }));
  });

  const heads = ['core', 'contrib'].flatMap((repo) => [
    { repo, version: '0.7.0', previous: '0.5.0', state: 'whole' },
    { repo, version: '0.5.0', previous: '0.4.0', state: 'whole' },
    { repo, version: '0.4.0', previous: null, state: repo === 'core' ? 'partial' : 'whole' },
  ]);

  test.each([
    ['0.4.0', '0.5.0', []],
    ['0.4.0', '0.4.1', []],
    ['0.4.0', '0.4.9', ['core 0.4.9', 'contrib 0.4.9']],
    ['0.4.0', '0.7.0', ['core 0.6.0', 'contrib 0.6.0']],
    ['0.7.0', '0.7.0', []],
    ['0.3.0', '0.5.0', ['core 0.4.0']],
    ['0.1.0', '0.5.0', ['core 0.2.0', 'contrib 0.2.0', 'core 0.4.0']],
    ['0.7.0', '0.8.0', ['core 0.8.0', 'contrib 0.8.0']],
    ['0.7.0', '0.7.1', ['core 0.7.1', 'contrib 0.7.1']],
  ])('from %s to %s is unknown at %j', (from, to, unknown) => {
    const gaps = gapsWithin(heads, ['0.8.0', '0.7.0', '0.6.0', '0.4.1'], { from, to });
    expect(gaps.map(({ repo, version }) => `${repo} ${version}`)).toEqual(unknown);
  });
});

describe('a poll', () => {
  const at = (minute) => new Date(Date.UTC(2026, 0, 1, 0, minute));
  const lastAt = (minute, fields) => ({
    source: 'github',
    answeredUpTo: at(minute),
    lastAttemptAt: at(minute),
    lastSuccessAt: at(minute),
    error: null,
    notBefore: null,
    ...fields,
  });
  const refresh = { since: at(50).toISOString(), isRetry: false };
  const retry = { ...refresh, isRetry: true };

  test.each([
    ['on the hour', 'due', lastAt(0), {}],
    ['at a restart just after another', 'answered', lastAt(55), {}],
    ['at a restart after a failure', 'due', lastAt(55, { error: 'No.' }), {}],
    ['for a refresh', 'due', lastAt(49), refresh],
    ['for a refresh that another has served', 'answered', lastAt(51), refresh],
    ['before the reset', 'barred', lastAt(0, { notBefore: at(61) }), refresh],
    ['to retry after a barred refresh', 'due', lastAt(49, { answeredUpTo: at(55) }), retry],
    ['to retry what another has retried', 'answered', lastAt(55), retry],
  ])('%s is %s', (_, verdict, tracker, request) => {
    expect(judgePoll(tracker, request, { now: at(60), pollInterval: '1h' })).toBe(verdict);
  });

  test.each([
    [[], undefined, 0, null],
    [['No.'], undefined, 0, 60_000],
    [['No.'], undefined, 1, 300_000],
    [['No.'], undefined, 2, null],
    [['No.'], 5000, 0, 5000],
    [['No.'], 3_600_000, 0, null],
  ])('with problems %j, a wait of %s and %i retries, retries in %s', (...row) => {
    const [problems, backOffMs, retries, waitMs] = row;
    expect(retryInMs({ problems, backOffMs }, retries, '1h')).toBe(waitMs);
  });
});
