import { expect, test } from 'vitest';
import { breachOf, freeSlots, judgeWave } from '../../../src/domain/rollout/judge-wave.js';
import { noTargets } from '../../../src/domain/rollout/model.js';
import { policyFrom } from '../../../src/domain/rollout/policy.js';

/** The counts of waves 1, 2 and so on. */
function talliesOf(waves) {
  const tallyOf = ({ accepted = 0, ...counts }) => ({
    counts: { ...noTargets(), ...counts },
    accepted,
  });
  return new Map(waves.map((wave, index) => [index + 1, tallyOf(wave)]));
}

test.each([
  ['all succeeded', [{ succeeded: 2 }], 'pass'],
  ['one succeeded, and the rest prove nothing', [{ succeeded: 1, departed: 1 }], 'pass'],
  ['one waits for its turn', [{ succeeded: 1, pending: 1 }], 'wait'],
  ['one applies', [{ succeeded: 1, applying: 1 }], 'wait'],
  ['one of an earlier wave soaks again', [{ soaking: 1 }, { succeeded: 1 }], 'wait'],
  ['none proves anything', [{ unverified: 1, departed: 1 }], 'unproven'],
  ['all failed, within the threshold', [{ failed: 1 }], 'unproven'],
  ['only an earlier wave succeeded', [{ succeeded: 1 }, { unverified: 1 }], 'unproven'],
  ['all stayed offline', [{ skipped: 2 }], 'unproven'],
  ['all stayed offline, after a success', [{ succeeded: 1 }, { skipped: 2 }], 'pass'],
])('a wave in which %s', (_, waves, kind) => {
  expect(judgeWave({ number: waves.length, waived: false }, talliesOf(waves)).kind).toBe(kind);
});

test.each([
  [{ unverified: 1 }, { kind: 'pass', reason: 'Wave 1: 1 unverified.' }],
  [{ soaking: 1 }, { kind: 'wait', reason: 'Wave 1: 1 soaking.' }],
])('a waived wave needs no success, but every verdict: %j', (counts, verdict) => {
  expect(judgeWave({ number: 1, waived: true }, talliesOf([counts]))).toEqual(verdict);
});

test.each([
  [0, [{ succeeded: 9 }], undefined],
  [0, [{ failed: 1, applying: 9 }], 'Wave 1: 1 of 10 failed, 0 allowed.'],
  [0, [{ failed: 1 }, { succeeded: 9 }], 'Wave 1: 1 of 1 failed, 0 allowed.'],
  [1, [{ failed: 1 }, { failed: 1 }], undefined],
  [0, [{ failed: 2, accepted: 2 }], undefined],
  [0, [{ failed: 3, accepted: 2 }], 'Wave 1: 3 of 3 failed, 2 allowed.'],
  ['10%', [{ failed: 1, pending: 9 }], undefined],
  ['10%', [{ failed: 1, succeeded: 8 }], 'Wave 1: 1 of 9 failed, 0 allowed.'],
  ['50%', [{ failed: 2, succeeded: 1, skipped: 9 }], 'Wave 1: 2 of 3 failed, 1 allowed.'],
  ['50%', [{ failed: 2, departed: 4, unverified: 4 }], 'Wave 1: 2 of 2 failed, 1 allowed.'],
])('the breach of maxFailed %s by %j', (maxFailed, waves, reason) => {
  expect(breachOf(talliesOf(waves), policyFrom({ maxFailed }))?.reason).toBe(reason);
});

test.each([
  ['100%', { pending: 5 }, 5],
  ['1%', { pending: 5 }, 1],
  [3, { pending: 5, applying: 1, soaking: 1 }, 1],
  [3, { pending: 1, succeeded: 4, failed: 4 }, 1],
  [1, { pending: 5, applying: 2 }, 0],
])('the free slots under maxConcurrent %s with %j', (maxConcurrent, counts, slots) => {
  expect(freeSlots({ ...noTargets(), ...counts }, policyFrom({ maxConcurrent }))).toBe(slots);
});
