import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { occupy } from '../unit/embedded/support.js';
import { aHost, COLD_BUILD_MS, findBinaries } from './host.js';
import { joinSupervised } from './supervised.js';

// A real collector under `tidegate supervise`.

let binaries;
beforeAll(async () => {
  binaries = await findBinaries();
}, COLD_BUILD_MS);

const stack = useStack();

async function aCollectorOnItsLocalConfig() {
  const [fleet, host] = [await aFleet(stack), await aHost(binaries)];
  const files = { 'collector.yaml': host.config('local') };
  return { fleet, host, agent: await joinSupervised(stack, fleet, host, { files }) };
}

const healthCheckOn = (port, id = 'health_check') => ({ [id]: { endpoint: `127.0.0.1:${port}` } });

test("an unknown setting is refused in the validator's words, and data keeps flowing", async () => {
  const { fleet, host, agent } = await aCollectorOnItsLocalConfig();

  await fleet.deploy(host.config('bad', { exporter: { no_such_setting: true } }));
  const error = expect.stringContaining('has invalid keys: no_such_setting');
  await fleet.shows(agent, { config: { error }, healthy: true, restarts: 0 });
  expect(await host.stamp()).toBe('local');
});

test('a config that validates but cannot start is reverted', async () => {
  const { fleet, host, agent } = await aCollectorOnItsLocalConfig();
  const good = await fleet.rollOut(host.config('good'), { soak: '1s' });
  await good.reaches('completed');
  const port = await freePort();
  await occupy(port);

  const bad = await fleet.rollOut(host.config('bad', { extensions: healthCheckOn(port) }));
  const { failures, counts } = await bad.reaches('rolled_back');

  expect(failures).toMatchObject([{ error: expect.stringContaining('address already in use') }]);
  expect(failures[0].error).not.toMatch(/\d\d:\d\d:\d\d|service\.instance\.id/);
  expect(counts.restored).toBe(1);
  expect(await host.stamp()).toBe('good');
  await fleet.shows(agent, { healthy: true, config: { status: 'applied', running: good.version } });
});

test('a rollback on a host that had no config stops the collector, and is verified', async () => {
  const [fleet, host] = [await aFleet(stack), await aHost(binaries)];
  await joinSupervised(stack, fleet, host);
  const rollout = await fleet.rollOut(host.config('first'), { soak: '10m' });
  expect(await host.stamp()).toBe('first');

  await rollout.act('rollback');
  await rollout.reaches({ state: 'rolled_back', counts: { restored: 1 } });
  expect(await readdir(host.configFolder)).toEqual([]);
});

test("a bundle's two files switch together, and the host's own file is untouched", async () => {
  const [fleet, host] = [await aFleet(stack), await aHost(binaries)];
  const [hostsPort, bundlesPort] = [await freePort(), await freePort()];
  const site = JSON.stringify({
    extensions: healthCheckOn(hostsPort, 'health_check/site'),
    service: { extensions: ['health_check/site'] },
  });
  const flags = ['--extra-config', 'etc/site.yaml'];
  const agent = await joinSupervised(stack, fleet, host, { files: { 'site.yaml': site }, flags });
  const sitePath = join(host.configFolder, 'site.yaml');
  const { ino, mtimeMs } = await stat(sitePath);

  // Each base wires a processor that only its own second file defines, so a mix would not start.
  for (const label of ['one', 'two']) {
    const base = host
      .config('unused', { extensions: healthCheckOn(bundlesPort) })
      .replace('processors: [attributes]', `processors: [attributes/${label}]`);
    const actions = [{ key: 'config', value: label, action: 'upsert' }];
    const stamp = JSON.stringify({ processors: { [`attributes/${label}`]: { actions } } });
    const version = await deployBundle(fleet, { base, stamp });
    await fleet.shows(agent, { config: { status: 'applied', running: version }, healthy: true });
    expect(await host.stamp()).toBe(label);
  }

  await fleet.shows(agent, { restarts: 1 });
  expect(await readdir(host.configFolder)).toEqual(['base.yaml', 'site.yaml', 'stamp.yaml']);
  expect(await readFile(sitePath, 'utf8')).toBe(site);
  expect(await stat(sitePath)).toMatchObject({ ino, mtimeMs });
  // The extensions of both stay enabled.
  for (const port of [hostsPort, bundlesPort]) {
    await eventually(async () => expect((await fetch(`http://127.0.0.1:${port}`)).ok).toBe(true));
  }
});

async function deployBundle(fleet, bodies) {
  for (const [name, body] of Object.entries(bodies)) {
    await stack.api.post(`${fleet.path}/configs/${name}/versions`, { body, fragment: true });
  }
  const entries = Object.keys(bodies).map((config) => ({ key: `${config}.yaml`, config }));
  const { id } = await stack.api.post(`${fleet.path}/bundles/both/versions`, { entries });
  await stack.api.post(`${fleet.path}/actions/deploy`, { version: id });
  return id;
}

test('a restart command restarts the collector without failing a soak, and a shutdown shows', async () => {
  const { fleet, host, agent } = await aCollectorOnItsLocalConfig();
  const rollout = await fleet.rollOut(host.config('next'), { soak: '6s' });
  const { restarts } = await fleet.shows(agent, { config: { running: rollout.version } });

  await stack.api.post(`/agents/${agent.id}/actions/restart`, {});
  await fleet.shows(agent, { restarts: restarts + 1, healthy: true });
  await rollout.reaches('completed');
  expect(await host.stamp()).toBe('next');
  await host.stop();
  await fleet.shows(agent, { online: false });
});

test("the server learns the collector's version and components", async () => {
  const { agent } = await aCollectorOnItsLocalConfig();
  const build = await stack.api.get(`/agents/${agent.id}/components`);

  expect(agent.attributes['service.version']).toMatch(/^\d+\.\d+\.\d+/);
  expect(build.components.receivers.otlp).toContain('otlpreceiver');
});
