import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { aFleetFile } from '../../support/git.js';
import { located, read } from './support.js';

const MODE = 'opentelemetry.io/opamp.bridge.mode';

const ruled = (name, match, spec) => aFleetFile(name, { rules: [{ match }], ...spec });
const aSample = (spec) =>
  stringify({ apiVersion: 'tidegate/v1', kind: 'SampleAgent', metadata: { name: 'one' }, spec });

test.each([
  [{ 'host.name': '*' }, ['operator', 'standalone']],
  [{ type: 'otelcol' }, ['operator', 'standalone']],
  [{ 'labels.env': { not: 'dev' } }, ['operator', 'standalone']],
  [{ 'service.name': 'io.opentelemetry.*' }, ['operator']],
  [{ 'service.name': { not: 'io.opentelemetry.operator-opamp-bridge' } }, ['standalone']],
  [{ 'k8s.namespace.name': { exists: true } }, ['standalone']],
  [{ 'host.name': '*', kind: 'collector' }, []],
  [{ 'host.name': '*', [MODE]: { exists: false } }, []],
  [{ 'host.name': 'payments-*' }, []],
  [{ 'labels.env': 'prod' }, []],
])('the rule %j selects a Bridge in the modes %j', async (match, modes) => {
  const { warnings } = await read({ 'a.yaml': ruled('a', match) });

  expect(located(warnings)).toEqual(modes.length > 0 ? ['a.yaml 7 bridge_selected'] : []);
  expect(warnings[0]?.message.match(/\w+(?= mode)/g) ?? []).toEqual(modes);
});

test('neither a fleet that manages Bridges nor a disabled rule is warned of', async () => {
  const { warnings } = await read({
    'a.yaml': ruled('a', { 'host.name': '*' }, { bridge: { manage: true } }),
    'b.yaml': aFleetFile('b', { rules: [{ match: { 'host.name': '*' }, enabled: false }] }),
  });

  expect(warnings).toEqual([]);
});

test('a sample of a Bridge is warned of if a rule takes it, and not if none does', async () => {
  const sample = aSample({ labels: { env: 'prod' }, attributes: { [MODE]: 'anything' } });
  const tried = (env) => read({ 'a.yaml': ruled('a', { 'labels.env': env }), 's.yaml': sample });

  expect((await tried('prod')).warnings).toMatchObject([
    { code: 'bridge_selected', message: expect.stringContaining('sample "one"') },
  ]);
  expect((await tried('dev')).warnings).toEqual([]);
});

test.each([
  [{ 'host.name': 'web-*' }, { 'host.name': 'web-eu-?' }, true],
  [{ 'host.name': { regex: '^web' } }, { 'host.name': 'web-1' }, true],
  [{ 'labels.env': ['dev', 'prod'] }, { 'labels.env': 'prod', 'os.type': 'linux' }, true],
  [{ 'labels.env': 'prod', region: { not: 'eu' } }, { 'labels.env': 'prod', region: 'eu' }, false],
  [{ 'host.name': 'web-*' }, { 'host.name': 'db-*' }, false],
  [{ 'host.name': 'web-*' }, { 'labels.env': 'prod' }, false],
])('%j and %j are said to overlap: %s', async (left, right, overlaps) => {
  const { warnings } = await read({ 'a.yaml': ruled('a', left), 'b.yaml': ruled('b', right) });

  expect(located(warnings)).toEqual(overlaps ? ['b.yaml 7 rules_overlap'] : []);
});

test.each([
  [{ attributes: { 'host.name': 'web-1' } }, ['web'], []],
  [{ labels: { tier: 1 } }, ['first'], []],
  [
    { labels: { tier: 1 }, attributes: { 'host.name': 'web-1' } },
    ['first', 'web'],
    ['rules_overlap'],
  ],
  [{ attributes: { 'labels.tier': 1 } }, [], ['sample_unassigned']],
])('the sample %j matches %j', async (spec, fleets, codes) => {
  const { samples, warnings } = await read({
    'first.yaml': ruled('first', { 'labels.tier': 1 }),
    'web.yaml': ruled('web', { name: 'web-*' }),
    'sample.yaml': aSample(spec),
  });

  expect(samples).toEqual([{ name: 'one', kind: 'collector', fleets }]);
  expect(located(warnings)).toEqual(codes.map((code) => `sample.yaml 4 ${code}`));
});
