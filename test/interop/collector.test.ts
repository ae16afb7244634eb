import { once } from 'node:events';
import { copyFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '../../src/dev/embedded/ports.js';
import { apiClient } from '../support/api.js';
import { anAuthority } from '../support/authority.js';
import { useStack } from '../support/stack.js';
import { eventually, until } from '../support/until.js';
import { enroll } from './enroll.js';
import { aHost, COLD_BUILD_MS, findBinaries } from './host.js';

// A real collector, under upstream's supervisor, unless the environment names another.

/** Its structure is sound, so Tidegate accepts it, and the collector exits on it. */
const CRASHING = { exporter: { no_such_setting: true } };

let binaries;
beforeAll(async () => {
  binaries = await findBinaries();
}, COLD_BUILD_MS);

const stack = useStack();

test('a collector takes a config through an approved rollout, and survives one that crashes it', async () => {
  const host = await aHost(binaries);
  const { fleet, agent } = await enroll(stack, host);

  const waves = [{ size: '100%', approval: true }];
  const good = await fleet.rollOut(host.config('good'), { waves, soak: '1s' });
  await good.reaches({ state: 'waiting_approval', wave: 1 });
  await fleet.shows(agent, { config: { desired: null } });
  await good.act('approve', { wave: 1 });
  await good.reaches('completed');
  expect(await host.stamp()).toBe('good');

  const bad = await fleet.rollOut(host.config('bad', CRASHING));
  const { failures } = await bad.reaches('rolled_back');

  expect(failures).toMatchObject([{ error: expect.stringContaining('exit code 1'), count: 1 }]);
  expect(await host.stamp()).toBe('good');
  await fleet.shows(agent, { healthy: true, config: { status: 'applied', running: good.version } });
});

test('the snippet for mutual TLS connects a collector', async () => {
  const host = await aHost(binaries);
  const [servers, agents] = [anAuthority(host.folder), anAuthority(host.folder)];
  const opamp = { ...servers.issue().files, clientCaFile: agents.file };
  const server = await stack.addServer('api,gateway', { tls: { opamp } });
  onTestFinished(() => server.kill());
  const { certFile, keyFile } = agents.issue().files;
  const files = { 'agent.crt': certFile, 'agent.key': keyFile, 'ca.crt': servers.file };
  for (const [name, from] of Object.entries(files)) await copyFile(from, join(host.folder, name));

  const trusting = { start: (snippet) => host.start(snippet.replace('# ca_file', 'ca_file')) };
  const api = apiClient(server.origin, stack.api.token);
  const { fleet, snippet } = await enroll(stack, trusting, { api });
  await fleet.deploy(host.config('secure'));

  expect(parse(snippet).server.endpoint).toMatch(/^wss:/);
  expect(await host.stamp()).toBe('secure');
});

test('a collector that had only a local config is back on it after a crash', async () => {
  const host = await aHost(binaries);
  const { fleet, agent } = await enroll(stack, host, { localConfig: host.config('local') });
  expect(await host.stamp()).toBe('local');

  const bad = await fleet.rollOut(host.config('bad', CRASHING));
  const { counts } = await bad.reaches('rolled_back');

  expect(counts.restored).toBe(1);
  expect(await host.stamp()).toBe('local');
  await fleet.shows(agent, { healthy: true });
});

test('neither a restart command nor a shutdown fails the soak, and the shutdown shows at once', async () => {
  const host = await aHost(binaries);
  const localConfig = host.config('local');
  const { fleet, agent, snippet } = await enroll(stack, host, { localConfig });

  const rollout = await fleet.rollOut(host.config('next'), { soak: '1h' });
  await rollout.reaches({ counts: { soaking: 1 } });
  const before = await stack.api.get(`/agents/${agent.id}`);

  await stack.api.post(`/agents/${agent.id}/actions/restart`, {});
  // It reports no start time, so the moment in which it is down is all that shows.
  await until(async () => {
    const { healthy, lastUnhealthyAt } = await stack.api.get(`/agents/${agent.id}`);
    return healthy && lastUnhealthyAt !== before.lastUnhealthyAt;
  });
  expect(await host.stamp()).toBe('next');
  await rollout.reaches({
    state: 'running',
    waves: [{ soakLeftMs: expect.toSatisfy((ms) => ms < 3_595_000) }, {}, {}, {}],
  });

  await host.stop();
  await fleet.shows(agent, { online: false, healthy: null });
  await host.start(snippet, localConfig);
  await fleet.shows(agent, { online: true, healthy: true });
  await fleet.hasStats({ agents: 1 });
  expect((await rollout.get()).failures).toEqual([]);
});

test("the extensions of the host, the supervisor and Tidegate's config all stay enabled", async () => {
  const host = await aHost(binaries);
  const [own, remote] = [`127.0.0.1:${await freePort()}`, `127.0.0.1:${await freePort()}`];
  const localConfig = host.config('local', {
    extensions: { 'health_check/host': { endpoint: own } },
  });
  const { fleet, agent } = await enroll(stack, host, { localConfig });
  const enabled = async () => {
    const { files } = await stack.api.get(`/agents/${agent.id}/effective-config`);
    return parse(files[0].body).service.extensions;
  };
  // The supervisor's own, and the host's.
  const before = await eventually(async () => {
    const extensions = await enabled();
    expect(extensions).toEqual(expect.arrayContaining(['health_check/host']));
    expect(extensions.length).toBeGreaterThan(1);
    return extensions;
  });

  const extensions = { 'health_check/user': { endpoint: remote } };
  await fleet.deploy(host.config('remote', { extensions }));
  await fleet.shows(agent, { healthy: true, config: { status: 'applied' } });

  await eventually(async () =>
    expect((await enabled()).sort()).toEqual([...before, 'health_check/user'].sort()),
  );
  for (const address of [own, remote]) expect((await fetch(`http://${address}`)).status).toBe(200);
});

test('a collector on plain HTTP takes a config through a rollout', async () => {
  const opampUrl = stack.opampUrl.replace('ws', 'http');
  const { origin } = await stack.addServer('api', { opampUrl });
  const host = await aHost(binaries);
  const { fleet, agent } = await enroll(stack, host, { api: apiClient(origin, stack.api.token) });

  const rollout = await fleet.rollOut(host.config('polled'));
  // The supervisor polls every 30 seconds, which alone takes most of one wait's patience.
  await until(async () => /^appl/.test((await stack.api.get(`/agents/${agent.id}`)).config.status));
  await rollout.reaches('completed');

  expect(await host.stamp()).toBe('polled');
  await fleet.shows(agent, { transport: 'http' });
});

test('coverage agrees with the collector on what its build can run', async () => {
  const host = await aHost(binaries);
  const { fleet, agent } = await enroll(stack, host, { localConfig: host.config('local') });
  const endpoint = "{ endpoint: 'http://127.0.0.1:9' }";

  for (const [type, isThere] of [
    ['otlp_http', true],
    ['otlphttp', true],
    ['kafka', false],
  ]) {
    // Defined but unused, which the collector still looks up in its build.
    const config = host
      .config(type)
      .replace('exporters:\n', `exporters:\n  ${type}: ${endpoint}\n`);
    const version = await fleet.save(config);
    const coverage = await stack.api.get(`/versions/${version}/coverage`);
    expect(coverage, type).toMatchObject({ total: 1, supported: Number(isThere), unknown: 0 });

    await stack.api.post(`${fleet.path}/actions/deploy`, {
      version,
      confirm: `deploy without exporter/${type}`,
    });
    await fleet.shows(agent, {
      config: { desired: version, status: isThere ? 'applied' : 'degraded' },
    });
  }
});

test("with the tap on, data from a bundle reaches both the config's own exporter and the tap", async () => {
  const requests = [];
  const receiver = createServer(async (request, response) => {
    const body = gunzipSync(await buffer(request)).toString('latin1');
    requests.push({ path: request.url, key: request.headers['x-key'], body });
    response.setHeader('Content-Type', 'application/x-protobuf').end();
  });
  await once(receiver.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => receiver.close().closeAllConnections());
  const host = await aHost(binaries);
  const { fleet, agent } = await enroll(stack, host);

  const key = 'pa$$ ${env:HOME} "1"';
  const endpoint = `http://127.0.0.1:${receiver.address().port}`;
  await stack.api.patch(fleet.path, { exportTap: { endpoint, headers: { 'X-Key': key } } });
  await fleet.save(host.config('base'));
  const entries = [
    { key: '10-base.yaml', config: 'main' },
    { key: '20-stamp.yaml', config: 'stamp' },
  ];
  await stack.api.post(`${fleet.path}/configs/stamp/versions`, {
    body: 'processors: { attributes: { actions: [{ key: config, value: tapped, action: upsert }] } }',
    fragment: true,
  });
  const { id: version } = await stack.api.post(`${fleet.path}/bundles/all/versions`, { entries });
  await stack.api.post(`${fleet.path}/actions/deploy`, { version });
  await fleet.shows(agent, { healthy: true, config: { status: 'applied', running: version } });

  expect(await host.stamp()).toBe('tapped');
  expect(await until(() => requests[0])).toMatchObject({
    path: '/v1/logs',
    key,
    body: expect.stringContaining('tapped'),
  });

  const imported = await eventually(() =>
    stack.api.post(`${fleet.path}/configs/copy/actions/import`, { agent: agent.id }),
  );
  expect(imported.files[0].body).toContain('tapped');
  expect(imported.files[0].body).not.toContain('tidegate_tap');
});
