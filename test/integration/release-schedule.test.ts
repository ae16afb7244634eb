import { ScheduleNotFoundError } from '@temporalio/client';
import { expect, onTestFinished, test } from 'vitest';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aProxyTo } from '../support/http-proxy.js';
import { aGitHub } from '../support/poller.js';
import { showLogsOnFailure, startStack } from '../support/stack.js';
import { useTemporal } from '../support/temporal.js';
import { apiClient } from '../support/api.js';
import { eventually } from '../support/until.js';

const temporal = useTemporal();
const changelog = aChangelog({ '0.8.0': {}, '0.7.0': {} });
const fixtures = await useFixtures({
  'core-CHANGELOG.md': changelog,
  'contrib-CHANGELOG.md': changelog,
});

async function aStack(github, { releases, env }) {
  const outbound = { allowedCidrs: ['127.0.0.1/32'] };
  const settings = { releases: { ...github.settings, ...releases }, outbound };
  const stack = await startStack({ processes: ['api,worker'], settings, env });
  onTestFinished(stack.stop);
  showLogsOnFailure(stack);
  return stack;
}

async function restart(stack, releases) {
  await stack.servers.at(-1).kill('SIGTERM');
  const { origin } = await stack.addServer('api,worker', { releases });
  stack.api = apiClient(origin, stack.api.token);
}

const reaches = (stack, status) =>
  eventually(async () => expect(await stack.api.get('/releases/status')).toMatchObject(status));

test('the Schedule finds releases through the proxy, until the server goes offline', async () => {
  const github = await aGitHub(['0.1.0']);
  const env = { HTTP_PROXY: await aProxyTo(github) };
  const stack = await aStack(github, { releases: { pollInterval: '1s' }, env });
  await reaches(stack, { state: 'ok', newest: '0.1.0' });

  github.publish('0.2.0');
  await reaches(stack, { state: 'ok', newest: '0.2.0' });
  expect(new Set(github.requests.map(({ headers }) => headers.via))).toEqual(
    new Set(['1.1 proxy']),
  );

  await restart(stack, { offline: true });
  github.drain();
  const schedule = temporal.client.schedule.getHandle(`releases/${stack.taskQueue}`);
  await eventually(() => expect(schedule.describe()).rejects.toThrow(ScheduleNotFoundError));

  const refreshed = await stack.api.post('/releases/actions/refresh');
  expect(refreshed).toMatchObject({ state: 'offline', finished: true, newest: '0.2.0' });
  expect(github.requests).toEqual([]);
});

test("a restart with fixtures reads them at once, in place of GitHub's releases", async () => {
  const github = await aGitHub();
  const stack = await aStack(github, { releases: { pollInterval: '3650d' } });
  await reaches(stack, { state: 'ok', source: 'github' });
  github.drain();

  await restart(stack, { fixtures, offline: true });

  await reaches(stack, { state: 'ok', source: 'fixtures' });
  const { items } = await stack.api.get('/releases?distribution=otelcol');
  expect(items.map(({ version }) => version)).toEqual(['0.8.0', '0.7.0']);
  expect(await stack.sql('SELECT key FROM notices')).toEqual([]);
  expect(github.requests).toEqual([]);
});
