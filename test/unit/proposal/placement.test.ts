import { describe, expect, test } from 'vitest';
import { membershipNeedsReview } from '../../../src/domain/proposal/approval.js';
import { placementOf } from '../../../src/domain/proposal/placement.js';
import { preflight } from '../../../src/domain/proposal/preflight.js';
import { defaultBatchSize } from '../../../src/domain/proposal/request.js';
import { earlierOf, placeToRestore } from '../../../src/domain/proposal/restoration.js';
import { anAgent, aPlan, aVersion, hashOf, knownOf } from '../offer/fixtures.js';

const serving = (name, version, attempt = 5) =>
  aPlan({
    name,
    defaults: new Map(version ? [['otelcol', { version, attempt }]] : []),
    rollouts: new Map(),
  });

function aScene(destination, source = serving('from', 'old')) {
  return {
    known: knownOf(['old', 'new', 'named'].map((id) => aVersion(id))),
    planOf: ({ fleet }) => [source, destination].find((plan) => plan?.name === fleet),
    destination,
    variantsFor: () => [],
    claimsOn: () => ['from', 'to'],
  };
}

const aMember = (facts = {}) =>
  anAgent({
    id: 'a',
    name: 'web-1',
    fleet: 'from',
    explicit: false,
    excluded: [],
    tenure: 0,
    online: true,
    reportedHash: hashOf('old'),
    reportedState: 'applied',
    offeredHash: hashOf('old'),
    runningVersion: 'old',
    ...facts,
  });

describe('a moved agent', () => {
  test.each([
    // Policy, what the destination serves, the named and the recorded version; then the result.
    ['keep', 'new', undefined, null, { version: undefined, pin: 'keep', reconfigured: false }],
    ['keep', 'old', undefined, null, { version: 'old', pin: null, reconfigured: false }],
    ['keep', null, undefined, null, { version: undefined, pin: null, reconfigured: false }],
    ['follow', 'new', undefined, null, { version: 'new', pin: null, reconfigured: true }],
    ['deploy', 'new', undefined, 'new', { version: 'new', pin: null, reconfigured: true }],
    ['deploy', 'old', undefined, 'old', { version: 'old', pin: null, reconfigured: false }],
    ['deploy', 'new', 'new', 'new', { version: 'new', pin: null, reconfigured: true }],
    ['deploy', 'new', 'named', 'named', { version: 'named', pin: 'version', reconfigured: true }],
    [
      'restore',
      'new',
      undefined,
      'named',
      { version: 'named', pin: 'version', reconfigured: true },
    ],
  ])('with %s, where %s is served and %s named', (configPolicy, served, named, version, wanted) => {
    const scene = aScene(serving('to', served));
    const change = { configPolicy, version: named };

    const { place, ...rest } = placementOf(aMember(), { version, explicit: true }, change, scene);

    expect({ ...rest, pin: place.pin }).toMatchObject(wanted);
    expect(place).toMatchObject({ fleet: 'to', excluded: ['from'], priorVersion: 'old' });
  });

  test('gets its pin back, unless a deploy has lifted the pins meanwhile', () => {
    const agent = aMember({ pin: 'version', pinVersion: 'named' });
    const earlier = earlierOf(agent, aScene(undefined));
    const redeployed = aScene(undefined, serving('from', 'new', 6));

    expect(placeToRestore(agent, earlier, aScene(undefined), []).pinVersion).toBe('named');
    expect(placeToRestore(agent, earlier, redeployed, [])).toMatchObject({
      fleet: 'from',
      pin: null,
    });
  });
});

describe('preflight', () => {
  const check = (agents, operation, served = 'new') =>
    preflight(
      agents,
      { operation, configPolicy: 'deploy' },
      aScene(serving('to', served)),
      new Map(),
    );

  test('lets an offline agent by whose config would not change', () => {
    expect(check([aMember({ online: false })], 'move', 'old').versions.get('a')).toBe('old');
  });

  test('names all agents with the first obstacle, and counts the others', () => {
    const offline = ['web-1', 'web-2'].map((name) => aMember({ name, online: false }));

    expect(() => check([...offline, aMember({ capabilities: 0 })], 'move')).toThrow(
      /web-1, web-2 cannot be changed.*offline.*other obstacles for 1 agent\./,
    );
  });

  test('lets a rule take an agent that can get no config, and says so', () => {
    expect(check([aMember({ capabilities: 0 })], 'set_rules')).toMatchObject({
      versions: new Map(),
      warnings: [{ code: 'not_deployed', agents: 1 }],
    });
  });
});

test.each([
  ['move', 'keep', {}, false],
  ['move', 'keep', { membership: true }, true],
  ['move', 'keep', { deploy: true }, false],
  ['move', 'deploy', { deploy: true }, true],
  ['add', 'follow', { deploy: true }, true],
  ['remove', 'restore', { deploy: true }, true],
  ['set_rules', 'keep', { deploy: true }, true],
])('%s with %s, if one side has %j, waits: %s', (operation, configPolicy, on, waits) => {
  const off = { membership: false, deploy: false };
  const fleets = [{ approval: off }, { approval: { ...off, ...on } }];

  expect(membershipNeedsReview({ operation, configPolicy }, fleets)).toBe(waits);
});

test('a batch is a twentieth of the targets, rounded up', () => {
  expect([0, 5, 20, 21, 5000].map(defaultBatchSize)).toEqual([1, 1, 1, 2, 250]);
});
