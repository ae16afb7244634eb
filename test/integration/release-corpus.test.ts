import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

// TIDEGATE_CORPUS names a folder with upstream's changelogs, which are not ours to ship.
const corpus = process.env.TIDEGATE_CORPUS;

describe.runIf(corpus)("upstream's changelogs", () => {
  const fixtures = join(corpus ?? '', 'changelogs');
  const stack = useStack({ settings: { releases: { fixtures } } });
  const status = () => stack.api.get('/releases/status');
  beforeAll(() => until(async () => (await status()).state !== 'pending'));

  test('are read without a problem', async () => {
    expect(await status()).toMatchObject({ state: 'ok', error: null });
  });

  test.each(['core', 'contrib', 'releases'])('give the expected counts for %s', async (repo) => {
    const expected = JSON.parse(readFileSync(join(fixtures, 'expected.json'), 'utf8'))[repo];
    const shown = await stack.api.get('/releases/compare?from=0.0.0');
    const all = [...shown.breaking, ...shown.deprecations, ...shown.packaging];
    const entries = all.filter((entry) => entry.repo === repo);
    const count = (version, kind) =>
      entries.filter((entry) => entry.version === version && entry.kind === kind).length;

    const versions = new Set([...Object.keys(expected), ...entries.map(({ version }) => version)]);
    expect(versions.size).toBeGreaterThan(0);
    for (const version of versions) {
      expect(expected[version], version).toMatchObject({
        breaking: count(version, 'breaking'),
        deprecations: count(version, 'deprecation'),
      });
    }
  });

  async function renamesFor(config) {
    const fleet = await aFleet(stack, { running: config });
    const impact = await stack.api.get(`${fleet.path}/impact?from=0.143.0&to=0.144.0`);
    const shown = [...impact.affected, ...impact.everyone, ...impact.unrecognised];
    return shown.filter(({ text }) => text.includes('`otlphttp`'));
  }

  test('tell a fleet that uses the otlphttp exporter of its rename, and where', async () => {
    expect(await renamesFor(aConfig('http').replaceAll('debug', 'otlphttp'))).toMatchObject([
      { version: '0.144.0', uses: [{ component: 'exporter/otlphttp', config: 'main', line: 10 }] },
    ]);
  });

  test('do not tell a fleet that uses the otlp exporter', async () => {
    expect(await renamesFor(aConfig('grpc').replaceAll('debug', 'otlp'))).toEqual([]);
  });
});
