import { expect, test } from 'vitest';
import { LANES, planFaults, planJobs } from '../../../chaos/plan.js';

function planOf(seed, round) {
  const jobs = planJobs(seed, round, LANES[2]);
  const described = ({ kind, fleet, random }) => [kind, fleet, random.between(0, 1000)];
  return {
    faults: planFaults(seed, round, 20),
    jobs: Array.from({ length: 20 }, () => described(jobs.next().value)),
  };
}

test('the seed and the round fix the plan', () => {
  expect(planOf(1, 1)).toEqual(planOf(1, 1));
  for (const other of [planOf(2, 1), planOf(1, 2)]) {
    expect(other.faults).not.toEqual(planOf(1, 1).faults);
    expect(other.jobs).not.toEqual(planOf(1, 1).jobs);
  }
});

test('a round of eight faults has one of each kind', () => {
  expect(new Set(planFaults(7, 1, 8).map(({ kind }) => kind)).size).toBe(8);
});
