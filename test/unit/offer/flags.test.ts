import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assertCoherent } from '../../../src/domain/flag/schema.js';
import { compileSelection, positionIn } from '../../../src/domain/flag/selection.js';
import { aFlag } from './fixtures.js';

const AGENTS = Array.from({ length: 2000 }, (_, index) => ({
  id: `agent-${index}`,
  type: 'otelcol',
  attributes: { region: index % 2 === 0 ? 'eu' : 'us' },
}));

/** The agents that each variant selects, by its name. */
function split(variants, flag = 'trial') {
  const select = compileSelection([aFlag(flag, variants)]);
  const selections = AGENTS.map(select);
  const of = (name) => AGENTS.filter((_, index) => selections[index].includes(`${flag}/${name}`));
  return Object.fromEntries(variants.map(({ name }) => [name, of(name)]));
}

const percentOf = (agents, whole = AGENTS.length) => (agents.length / whole) * 100;

test("an agent's position in a flag is fixed, since a change would reshuffle every fleet", () => {
  expect(positionIn('trial', 'agent-1')).toBeCloseTo(36.142804, 5);
});

test('weights are consecutive shares of all that match', () => {
  const { a, b } = split([
    { name: 'a', weight: 20 },
    { name: 'b', weight: 50 },
  ]);

  expect(percentOf(a)).toBeCloseTo(20, -1);
  expect(percentOf(b)).toBeCloseTo(50, -1);
  expect(new Set([...a, ...b]).size).toBe(a.length + b.length);
});

test('0 selects nobody, and 100 or no weight everybody', () => {
  const { none, all, rest } = split([
    { name: 'none', weight: 0 },
    { name: 'all', weight: 100 },
    { name: 'rest' },
  ]);

  expect([none.length, all.length, rest.length]).toEqual([0, 2000, 2000]);
});

test('each region can be split in full', () => {
  const { eu, us } = split(
    ['eu', 'us'].map((region) => ({ name: region, match: { region }, weight: 80 })),
  );

  expect(percentOf(eu, 1000)).toBeCloseTo(80, -1);
  expect(percentOf(us, 1000)).toBeCloseTo(80, -1);
  expect(us.every(({ attributes }) => attributes.region === 'us')).toBe(true);
});

test('a variant for another agent type takes no share', () => {
  const { logs, traces } = split([
    { name: 'logs', agentType: 'vector', weight: 100 },
    { name: 'traces', weight: 100 },
  ]);

  expect([logs.length, traces.length]).toEqual([0, 2000]);
});

test('two flags choose independently', () => {
  const [first, second] = ['one', 'two'].map((flag) => split([{ name: 'a', weight: 50 }], flag).a);

  expect(percentOf(first.filter((agent) => second.includes(agent)))).toBeCloseTo(25, -1);
});

test('raising the last weight only adds agents', () => {
  const weight = fc.integer({ min: 0, max: 33 });
  const holds = fc.property(weight, weight, weight, (first, last, raise) => {
    const at = (share) =>
      split([
        { name: 'a', weight: first },
        { name: 'b', weight: share },
      ]);
    const [before, after] = [at(last), at(last + raise)];
    const kept = new Set(after.b);
    expect(after.a).toEqual(before.a);
    expect(before.b.filter((agent) => !kept.has(agent))).toEqual([]);
  });
  fc.assert(holds, { seed: 20_261_225, numRuns: 10 });
});

test('weights for the same agents may add up to 100, and no more', () => {
  const weighing = (...weights) =>
    aFlag(
      'trial',
      weights.map((weight, at) => ({ name: `v${at}`, weight })),
    ).variants;

  expect(assertCoherent(weighing(0.1, 66.6, 33.3))).toBeUndefined();
  expect(() => assertCoherent(weighing(60, 50))).toThrow('add up to 110%');
});
