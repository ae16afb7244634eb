import { describe, expect, test } from 'vitest';
import { policyFrom, waveSpecsOf } from '../../../src/domain/rollout/policy.js';
import {
  inOrderOf,
  planWaves,
  selectWave,
  weakensApproval,
} from '../../../src/domain/rollout/selection.js';

const TRAITS = {
  off: { online: false },
  ill: { healthy: false },
  mute: { healthy: null },
  arm: { platform: 'arm' },
  early: { tags: { ring: 'early' } },
};

/** Agents by name, with their traits after dashes: `a b-ill c-off-arm`. */
function members(names) {
  const usual = { online: true, healthy: true, platform: 'amd', tags: {}, attributes: {} };
  const traitsOf = (name) => name.split('-').map((word) => TRAITS[word]);
  const agentOf = (name) => Object.assign({ ...usual, name }, ...traitsOf(name));
  return names.split(' ').filter(Boolean).map(agentOf);
}

const many = (count, name = 'a') => members(`${name} `.repeat(count));
const specsOf = (waves) => waveSpecsOf(policyFrom({ waves }));
const EARLY = { match: { 'tags.ring': 'early' } };
const APPROVAL = { approval: true };

describe('selectWave', () => {
  test.each([
    [{}, 'a b-off c', '', 'a c'],
    [{ size: 2 }, 'a-ill b-mute c', '', 'c b-mute'],
    [{ size: 3 }, 'a b c', 'x y', 'a'],
    [{ size: 9 }, 'a b', '', 'a b'],
    [{ size: '1%' }, 'a b c', '', 'a'],
    [{ size: '50%' }, 'a b c d e', 'x', 'a b'],
    [{ size: '50%' }, 'a b c-off d-off e-off', '', 'a'],
    [{ size: 'canary' }, 'a-ill b c-arm-ill d', '', 'b c-arm-ill'],
    [{ size: 'canary' }, 'a b-arm-off', '', 'a'],
    [{ size: 'canary' }, 'a b-arm', 'x', 'b-arm'],
    [EARLY, 'a b-early', 'x', 'b-early'],
    [{ ...EARLY, size: 2 }, 'a b-early c-early', 'x y-early', 'b-early'],
  ])('%j takes of "%s", after "%s", the agents "%s"', (spec, waiting, taken, chosen) => {
    const { agents } = selectWave(spec, members(waiting), members(taken));
    expect(agents.map(({ name }) => name).join(' ')).toBe(chosen);
  });

  test.each([
    [{}, '', 'x', { kind: 'nobody' }],
    [EARLY, 'a', '', { kind: 'nobody' }],
    [{ size: 1 }, 'a', 'x', { kind: 'nobody' }],
    [{ size: 1 }, 'a-off', 'x', { kind: 'nobody' }],
    [EARLY, 'a b-early-off', '', { kind: 'offline', members: 1 }],
  ])('%j takes none of "%s", after "%s"', (spec, waiting, taken, selection) => {
    expect(selectWave(spec, members(waiting), members(taken))).toEqual(selection);
  });
});

test.each([
  ['the default policy', policyFrom().waves, many(100), '1 9 40 50'],
  ['the default policy, in a small fleet', policyFrom().waves, many(2), '1 0 0 1'],
  ['a share that floating point would round up', [{ size: '7%' }], many(100), '7 93'],
  ['an approval', [{ size: 1 }, APPROVAL], many(3), '1 2!'],
  ['a dropped approval', [{ ...EARLY, ...APPROVAL }, EARLY, { size: 1 }], many(3), '0 0 1! 2'],
  ['an offline wave', [{ ...EARLY, ...APPROVAL }], members('a b-early-off'), '0! 1'],
])('planWaves of %s', (_, waves, agents, sizes) => {
  const planned = planWaves(specsOf(waves), agents);
  expect(planned.map((wave) => `${wave.agents}${wave.approval ? '!' : ''}`).join(' ')).toBe(sizes);
});

describe('weakensApproval', () => {
  const original = specsOf([{ size: '20%' }, { size: '50%', approval: true }, APPROVAL]);

  test.each([
    ['the same', original, false],
    ['earlier approvals', [{ size: 1, approval: true }, APPROVAL], false],
    ['the same in counts', [{ size: 2 }, { size: 5, approval: true }, APPROVAL], false],
    ['no approval', [], true],
    ['one approval fewer', [{ size: 2 }, APPROVAL], true],
    ['two that fall on one wave', [{ size: 1 }, { size: 1, approval: true }, APPROVAL], true],
    ['a later first', [{ size: 3 }, { size: 5, approval: true }, APPROVAL], true],
    ['a later second', [{ size: 2 }, { size: 6, approval: true }, APPROVAL], true],
    ['approvals after everyone', [{ size: '100%' }, APPROVAL, APPROVAL], true],
  ])('by %s', (_, override, expected) => {
    expect(weakensApproval(original, specsOf(override), many(10))).toBe(expected);
  });

  test.each([
    ['if they return', [{ size: 1 }, APPROVAL], [{ size: '50%' }, APPROVAL]],
    ['if they stay away', [{ size: '20%' }, APPROVAL], [{ size: 2 }, APPROVAL]],
  ])('counts a delay that offline members cause %s', (_, own, override) => {
    const agents = [...many(2), ...many(8, 'b-off')];
    expect(weakensApproval(specsOf(own), specsOf(override), agents)).toBe(true);
  });
});

describe('the order of members', () => {
  const agents = Array.from({ length: 1000 }, (_, index) => ({ id: `agent-${index}`, index }));
  const firstTenth = (rolloutId, from = agents) => inOrderOf(rolloutId, from).slice(0, 100);

  test('does not depend on the order in which they were read', () => {
    expect(firstTenth('one', agents.toReversed())).toEqual(firstTenth('one'));
  });

  test('puts others first in each rollout, from all over the fleet', () => {
    const [one, other] = [firstTenth('rollout-1'), firstTenth('rollout-2')];

    expect(one.filter((agent) => other.includes(agent)).length).toBeLessThan(25);
    expect(new Set(one.map(({ index }) => Math.floor(index / 100))).size).toBe(10);
  });
});
