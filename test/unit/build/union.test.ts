import { expect, test } from 'vitest';
import { unionsOf } from '../../../src/domain/build/union.js';
import { servedVariants } from '../../../src/domain/offer/plan.js';
import { aFlag, aPlan, aVersion, knownOf, needing } from '../offer/fixtures.js';

const { versions } = knownOf([
  aVersion('default', {
    name: 'base',
    ...needing('exporter/kafka', 'exporter/otlphttp', 'processor/transform'),
  }),
  aVersion('canary', needing('exporter/kafka', 'exporter/otlphttp')),
  aVersion('loki', needing('exporter/loki', 'exporter/otlphttp')),
  aVersion('rolling', needing('receiver/otlp')),
  aVersion('empty'),
  aVersion('hidden', {
    requirements: { state: 'underivable', components: ['receiver/zipkin'], cause: 'A reference.' },
  }),
  aVersion('early', { rulesVersion: 1, requirements: { state: 'not_derived', components: [] } }),
  aVersion('dated', { rulesVersion: 1, ...needing('exporter/debug') }),
  aVersion('shipper', { agentType: 'vector', ...needing('sink/console') }),
]);

function unionsWith(variants, fields = {}) {
  const plan = aPlan({
    rollouts: new Map(),
    variants: servedVariants([aFlag('trial', variants)]),
    ...fields,
  });
  return unionsOf(plan, versions);
}

test('the union names every target that requires a component, the export tap among them', () => {
  const tap = { endpoint: 'http://127.0.0.1:4318', headers: {} };

  expect(unionsWith([{ name: 'canary' }, { name: 'loki' }], { tap })).toMatchObject([
    {
      agentType: 'otelcol',
      complete: true,
      uncounted: [],
      olderRules: false,
      components: [
        { name: 'exporter/kafka', requiredBy: ['base', 'trial/canary'] },
        { name: 'exporter/loki', requiredBy: ['trial/loki'] },
        {
          name: 'exporter/otlphttp',
          requiredBy: ['base', 'trial/canary', 'trial/loki', 'export tap'],
        },
        { name: 'processor/transform', requiredBy: ['base'] },
      ],
      plainList: 'exporter/kafka\nexporter/loki\nexporter/otlphttp\nprocessor/transform\n',
    },
  ]);
});

test("a live rollout's version counts", () => {
  const [{ components }] = unionsOf(aPlan(), versions);

  expect(components).toContainEqual({ name: 'receiver/otlp', requiredBy: ['rollout live'] });
});

test('each agent type has a union of its own', () => {
  const unions = unionsWith([{ name: 'shipper', agentType: 'vector' }]);

  expect(unions).toMatchObject([
    { agentType: 'otelcol' },
    { agentType: 'vector', plainList: 'sink/console\n' },
  ]);
});

test.each([
  ['could not be derived', 'hidden', 'A reference.'],
  ['were never derived', 'early', 'Its requirements are not derived yet.'],
  ['cannot be read', 'gone', 'It could not be read.'],
])('a target whose requirements %s makes the union incomplete', (_why, name, reason) => {
  expect(unionsWith([{ name }])).toMatchObject([
    { complete: false, olderRules: false, uncounted: [{ name: `trial/${name}`, reason }] },
  ]);
});

test('a target that needs nothing is no gap', () => {
  expect(unionsWith([{ name: 'empty' }])).toMatchObject([{ complete: true }]);
});

test('a target that older rules derived is counted, with a note', () => {
  expect(unionsWith([{ name: 'dated' }])).toMatchObject([
    { complete: true, olderRules: true, plainList: expect.stringContaining('exporter/debug') },
  ]);
});
