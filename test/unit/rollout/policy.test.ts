import { describe, expect, test } from 'vitest';
import { policyFrom, policyOverridesSchema } from '../../../src/domain/rollout/policy.js';
import { waveSpecsOf } from '../../../src/domain/rollout/policy.js';
import { isOpen } from '../../../src/domain/rollout/windows.js';

const NIGHT = { from: '22:00', to: '04:00' };

test.each([
  {},
  { waves: [] },
  { waves: [{ size: 'canary' }, { size: '0.5%' }, { size: 10, approval: true, soak: '1h30m' }] },
  { waves: [{ match: { 'tags.ring': 'early' } }] },
  { soak: '0s', offlineGrace: '0s', maxFailed: '0%', maxConcurrent: 1 },
  { windows: [{ ...NIGHT, days: ['mon'], zone: 'Europe/Berlin' }] },
])('the policy %j is taken as written', (policy) => {
  expect(policyOverridesSchema.parse(policy)).toEqual(policy);
});

test.each([
  [{ waves: [{ size: 0 }] }, 'a whole number from 1'],
  [{ waves: [{ size: '0%' }] }, 'a percentage'],
  [{ waves: [{ size: '101%' }] }, 'a percentage'],
  [{ waves: [{ size: 1.5 }] }, 'a whole number'],
  [{ waves: [{ size: 'all' }] }, 'canary'],
  [{ waves: [{ aproval: true }] }, 'aproval'],
  [{ soak: 60 }, 'with its unit'],
  [{ applyTimeout: '0s' }, 'longer than zero'],
  [{ maxFailed: -1 }, 'a whole number from 0'],
  [{ maxConcurrent: 0 }, 'a whole number from 1'],
  [{ maxConcurrent: 'canary' }, 'a percentage'],
  [{ onFailure: 'ignore' }, 'rollback'],
  [{ windows: [{ ...NIGHT, from: '9:00' }] }, 'HH:MM'],
  [{ windows: [{ ...NIGHT, zone: 'Mars/Olympus' }] }, 'IANA'],
  [{ windows: [{ ...NIGHT, days: ['monday'] }] }, 'mon'],
])('the policy %j is refused with advice', (policy, advice) => {
  expect(policyOverridesSchema.safeParse(policy).error.issues[0].message).toContain(advice);
});

test("a rollout's policy overrides the fleet's, and that the defaults, field by field", () => {
  expect(policyFrom({ soak: '5m', maxFailed: 1 }, { soak: '1s' })).toEqual({
    waves: [{ size: 'canary' }, { size: '10%' }, { size: '50%' }],
    soak: '1s',
    applyTimeout: '5m',
    offlineGrace: '5m',
    maxFailed: 1,
    maxConcurrent: '100%',
    onFailure: 'rollback',
    allowUnknown: false,
    windows: [],
  });
});

test.each([
  [[], [{}]],
  [[{ size: '99%' }], [{}]],
  [[{ match: { a: 'b' }, size: '100%' }], [{}]],
  [[{ size: '100%' }], []],
  [[{ size: 1 }, { approval: true }], []],
])('the waves %j are followed by %j', (waves, added) => {
  expect(waveSpecsOf(policyFrom({ waves }))).toEqual([...waves, ...added]);
});

describe('windows', () => {
  const DAY = { from: '09:00', to: '17:00' };
  const SUNDAY_NIGHT = { ...NIGHT, days: ['sun'] };
  const BERLIN = { ...NIGHT, zone: 'Europe/Berlin' };
  const CLOCK_CHANGE = { from: '02:00', to: '03:00', zone: 'Europe/Berlin' };

  // 4 January 2026 is a Sunday. Berlin's clocks go forward on 29 March and back on 25 October.
  test.each([
    [DAY, '01-05T08:59', false],
    [DAY, '01-05T09:00', true],
    [DAY, '01-05T17:00', false],
    [{ from: '20:00', to: '24:00' }, '01-05T23:59', true],
    [{ from: '20:00', to: '24:00' }, '01-06T00:00', false],
    [{ from: '06:00', to: '06:00', days: ['sun'] }, '01-05T05:59', true],
    [SUNDAY_NIGHT, '01-04T03:00', false],
    [SUNDAY_NIGHT, '01-04T22:00', true],
    [SUNDAY_NIGHT, '01-05T00:00', true],
    [SUNDAY_NIGHT, '01-05T04:00', false],
    [SUNDAY_NIGHT, '01-05T22:00', false],
    [{ ...DAY, days: ['mon'], zone: 'Pacific/Auckland' }, '01-04T20:00', true],
    [{ ...DAY, zone: 'Asia/Kolkata' }, '01-05T03:29', false],
    [{ ...DAY, zone: 'Asia/Kolkata' }, '01-05T03:30', true],
    [BERLIN, '01-05T20:30', false],
    [BERLIN, '07-06T20:30', true],
    [BERLIN, '03-29T01:59', true],
    [BERLIN, '03-29T02:00', false],
    [CLOCK_CHANGE, '03-29T01:00', false],
    [CLOCK_CHANGE, '10-25T00:30', true],
    [CLOCK_CHANGE, '10-25T01:30', true],
  ])('%j at %s UTC', (window, time, expected) => {
    expect(isOpen([window], new Date(`2026-${time}Z`))).toBe(expected);
  });

  test('one open window is enough, and no windows means no limit', () => {
    const noon = new Date('2026-01-05T12:00Z');
    expect([[], [NIGHT], [NIGHT, DAY]].map((each) => isOpen(each, noon))).toEqual([
      true,
      false,
      true,
    ]);
  });
});
