import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { builderManifest } from '../../../src/domain/build/manifest.js';

const moduleOf = (component, version) =>
  `go.opentelemetry.io/collector/${component.replace('_', '')} ${version}`;

/** Each component is `kind/type`, or that and its module's text. */
function aBuild(version, components, own = true) {
  const kinds = {};
  for (const each of components) {
    const [component, module = moduleOf(component, version)] = [each].flat();
    const [kind, type] = component.split('/');
    kinds[`${kind}s`] = { ...kinds[`${kind}s`], [type]: module };
  }
  return { components: kinds, own };
}

function manifestFor(components, ...builds) {
  const { manifest, unknown } = builderManifest({ name: 'edge', components, builds });
  const { dist, ...kinds } = parse(manifest);
  const modules = Object.values(kinds).flatMap((list) => list.map(({ gomod }) => gomod));
  return { manifest, unknown, dist, modules };
}

const [DEBUG, KAFKA, OLD, NEW] = ['debug', 'kafka', 'otlphttp', 'otlp_http'].map(
  (type) => `exporter/${type}`,
);

test('a manifest lists what is required and what a supervisor needs, and names the gaps', () => {
  const build = aBuild('v0.159.0', [
    DEBUG,
    NEW,
    'receiver/otlp',
    'receiver/nop',
    'extension/opamp',
  ]);
  const { manifest, unknown } = manifestFor([DEBUG, KAFKA, 'receiver/otlp'], build);
  expect(unknown).toEqual([KAFKA]);
  expect(manifest).toBe(`# Build this with release v0.159 of the builder.
# Required, but no agent has reported a module with a version. Add these:
#   exporter/kafka
# No agent has reported these either. Add them if a supervisor runs this build:
#   exporter/nop: The supervisor may start the collector on a nop pipeline, to identify it.

dist:
  name: edge
  version: 0.159.0
  output_path: ./edge

receivers:
  - gomod: go.opentelemetry.io/collector/receiver/otlp v0.159.0
  # The supervisor may start the collector on a nop pipeline, to identify it.
  - gomod: go.opentelemetry.io/collector/receiver/nop v0.159.0

exporters:
  - gomod: go.opentelemetry.io/collector/exporter/debug v0.159.0

extensions:
  # The supervisor talks to the collector through the opamp extension.
  - gomod: go.opentelemetry.io/collector/extension/opamp v0.159.0
`);
});

test("an old name finds its new name's module", () => {
  expect(manifestFor([OLD], aBuild('v0.159.0', [NEW])).modules).toEqual([
    moduleOf(NEW, 'v0.159.0'),
  ]);
});

test('a new name never takes a version that lacks it', () => {
  const before = aBuild('v0.140.0', [OLD]);
  expect(manifestFor([NEW, OLD], before)).toMatchObject({
    unknown: [NEW],
    modules: [moduleOf(OLD, 'v0.140.0')],
  });
  expect(manifestFor([NEW, OLD], before, aBuild('v0.159.0', [NEW, OLD], false))).toMatchObject({
    unknown: [],
    modules: [moduleOf(NEW, 'v0.159.0')],
  });
});

const both = [DEBUG, KAFKA];
test.each([
  ['the newest', [aBuild('v0.99.0', both), aBuild('v0.150.0', both)], 'v0.150.0'],
  ["the fleet's own", [aBuild('v0.159.0', both, false), aBuild('v0.150.0', both)], 'v0.150.0'],
  ['a complete one', [aBuild('v0.159.0', [DEBUG]), aBuild('v0.150.0', both)], 'v0.150.0'],
  ['a borrowed one', [aBuild('v0.150.0', [DEBUG]), aBuild('v0.159.0', both, false)], 'v0.159.0'],
])('all modules are of one release: %s', (_, builds, version) => {
  const { modules, manifest } = manifestFor(both, ...builds);
  expect(modules).toEqual(both.map((component) => moduleOf(component, version)));
  expect(manifestFor(both, ...builds.toReversed()).manifest).toBe(manifest);
});

test('a module of another fleet or release says so', () => {
  const builds = [aBuild('v0.150.0', [DEBUG]), aBuild('v0.159.0', [KAFKA], false)];
  expect(manifestFor(both, ...builds).manifest).toContain(`exporters:
  - gomod: ${moduleOf(DEBUG, 'v0.150.0')}
  # Only another fleet's agents have reported this.
  # This is of release v0.159, not v0.150. Align the versions.
  - gomod: ${moduleOf(KAFKA, 'v0.159.0')}
`);
});

test('patch levels and third-party versions are no other release', () => {
  const build = aBuild('v0.150.0', [
    DEBUG,
    [KAFKA, moduleOf(KAFKA, 'v0.150.1')],
    ['exporter/mine', 'example.com/mine@v3.1.0'],
  ]);
  const { manifest, modules } = manifestFor([...both, 'exporter/mine'], build);
  expect(modules).toContain('example.com/mine v3.1.0');
  expect(manifest).not.toContain('Align');
});

test("another fleet's fork never replaces the fleet's module", () => {
  const fork = aBuild('v0.159.0', [[DEBUG, 'example.com/fork v1.0.0'], KAFKA], false);
  const { modules } = manifestFor(both, aBuild('v0.150.0', [DEBUG]), fork);
  expect(modules[0]).toBe(moduleOf(DEBUG, 'v0.150.0'));
});

test.each(['', 'example.com/a', 'example.com/a v1.0.0\nreplaces: [a => b]'])(
  'the module text %j counts as unknown',
  (text) => {
    const { manifest, unknown } = manifestFor([DEBUG], aBuild('', [[DEBUG, text]]));
    expect(unknown).toEqual([DEBUG]);
    expect(parse(manifest)).toEqual({ dist: { name: 'edge', output_path: './edge' } });
  },
);

test('a manifest opens by saying that its union is incomplete, and why', () => {
  const request = { name: 'edge', components: [DEBUG], builds: [aBuild('v0.159.0', [DEBUG])] };
  const uncounted = [{ name: 'trial/on', reason: 'A reference hides\nexporters: all.' }];

  const whole = builderManifest(request).manifest;
  const { manifest } = builderManifest({ ...request, uncounted, olderRules: true });

  expect(manifest).toBe(`# Older rules derived part of this, so it may list too little.
# This union is incomplete: the build may need more. Not counted in full:
#   trial/on: A reference hides?exporters: all.

${whole}`);
  expect(whole).toMatch(/^# Build this with/);
});
