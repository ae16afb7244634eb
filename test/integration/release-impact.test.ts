import { beforeAll, expect, test } from 'vitest';
import { BUILDS } from '../../src/dev/simulation/builds.js';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aConfig, aKafkaConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const CORE = {
  '0.4.0': { breaking: ['`exporter/debug`: Print less. (#40)'] },
  '0.3.0': {
    breaking: ['`service`: Drop a flag. (#30)', '`gizmo`: Turn it round. (#31)'],
    deprecations: ['`exporter/otlp_http`: Deprecate a header. (#32)'],
  },
  '0.2.0': { breaking: ['`otlpreceiver`: Drop the old port. (#20)'] },
  '0.1.0': { breaking: ['`receiver/otlp`: Begin. (#10)'] },
};
const CONTRIB = {
  '0.3.0': { breaking: ['`exporter/kafka`: Drop `topic`. (#33)', 'Tidy up. (#34)'] },
  '0.2.0': { deprecations: ['`receiver/nginx`: Deprecate a metric. (#21)'] },
  '0.1.0': {},
};
const KAFKA = 'exporters:\n  kafka/eu:\n  kafka/us:\n';

const fixtures = await useFixtures({
  'core-CHANGELOG.md': aChangelog(CORE, { paired: true }),
  'contrib-CHANGELOG.md': aChangelog(CONTRIB),
});
const stack = useStack({ settings: { releases: { fixtures } } });
beforeAll(() => until(async () => (await stack.api.get('/releases/status')).state === 'ok'));

const on = (version) => ({ build: { ...BUILDS.contrib, version } });
const impactOn = (fleet, query) => stack.api.get(`${fleet.path}/impact?${query}`);
const textsOf = (entries) => entries.map(({ text }) => text);

test('from the oldest collector on, each entry is shown or counted', async () => {
  const fleet = await aFleet(stack, { agents: [on('0.2.0'), on('0.1.0')], running: 'plain' });

  const impact = await impactOn(fleet, 'to=0.3.0');

  expect(impact).toMatchObject({ from: '0.1.0', to: '0.3.0', unrelated: 3, complete: true });
  const place = { component: 'receiver/otlp', id: 'otlp', config: 'main', file: null, line: 2 };
  expect(impact.affected).toMatchObject([
    {
      version: '0.2.0',
      text: 'Drop the old port.',
      uses: [{ ...place, source: 'default', version: fleet.version }],
    },
  ]);
  expect(textsOf(impact.everyone)).toEqual(['Drop a flag.']);
  expect(textsOf(impact.unrecognised)).toEqual(['Turn it round.', 'Tidy up.']);
});

test('a component is found under its old name, here and in a comparison', async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy(aConfig('old-name').replaceAll('debug', 'otlphttp/eu'));
  const range = 'from=0.2.0&to=0.3.0';

  expect((await impactOn(fleet, range)).affected).toMatchObject([
    { text: 'Deprecate a header.', uses: [{ id: 'otlphttp/eu', line: 10 }] },
  ]);
  const compared = await stack.api.get(`/releases/compare?${range}&fleet=${fleet.name}`);
  expect(compared.deprecations).toMatchObject([{ affects: ['exporter/otlphttp'] }]);
  expect(compared.breaking.map(({ affects }) => affects)).toEqual([[], [], [], []]);
});

test("a flag's bundle is looked into, with the file of each use", async () => {
  const fleet = await aFleet(stack, { running: 'plain' });
  await stack.api.post(`${fleet.path}/configs/kafka/versions`, { body: KAFKA, fragment: true });
  const entries = [
    { key: '10.yaml', config: 'main' },
    { key: '20.yaml', config: 'kafka' },
  ];
  const { id } = await stack.api.post(`${fleet.path}/bundles/edge/versions`, { entries });
  const variants = [{ name: 'on', version: id }];
  await stack.api.put(`${fleet.path}/flags/trial`, { enabled: true, variants });

  const { affected } = await impactOn(fleet, 'from=0.2.0&to=0.3.0');

  const where = { source: 'flag', config: 'edge', file: '20.yaml' };
  expect(affected).toMatchObject([
    {
      text: 'Drop `topic`.',
      uses: [
        { ...where, id: 'kafka/eu', line: 2 },
        { ...where, id: 'kafka/us', line: 3 },
      ],
    },
  ]);
});

test('the config of a rollout under way counts, and one that is only saved does not', async () => {
  const fleet = await aFleet(stack, { agents: [on('0.2.0')], running: 'plain' });
  await fleet.save(aKafkaConfig('saved'));
  expect((await impactOn(fleet, 'to=0.3.0')).affected).toEqual([]);

  const rollout = await fleet.rollOut(aKafkaConfig('next'), { waves: [{ approval: true }] });
  await rollout.reaches('waiting_approval');

  expect((await impactOn(fleet, 'to=0.3.0')).affected).toMatchObject([
    { uses: [{ source: 'rollout', version: rollout.version, id: 'kafka', line: 11 }] },
  ]);
});

test('what could not be looked at makes the answer incomplete', async () => {
  const fleet = await aFleet(stack, { agents: [on('0.3.0'), on('2.3.0')] });

  expect(await impactOn(fleet, '')).toMatchObject({
    from: '0.3.0',
    to: '0.4.0',
    unknown: [{ repo: 'contrib', version: '0.4.0' }],
    gaps: [expect.stringContaining('no default config'), expect.stringContaining('1 collector')],
    complete: false,
  });
});

test.each([
  ['', 409, 'no_collector_version'],
  ['from=0.3.0&to=0.2.0', 400, 'invalid_range'],
  ['from=latest', 400, 'invalid_request'],
])('the range "%s" is refused for an empty fleet', async (query, status, code) => {
  const fleet = await aFleet(stack);
  const answer = await stack.api.call('GET', `${fleet.path}/impact?${query}`);
  expect(answer).toMatchObject({ status, body: { code } });
});
