import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import {
  SimulatedAgent,
  SimulatedBridge,
  startSimulation,
} from '../../../src/dev/simulation/index.js';
import { ServerFlag } from '../../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../../src/opamp/uid.js';
import { eventually, offerOf, QUICK, startServer, TRANSPORTS } from './loopback-server.js';

const LOCAL = 'receivers: { local: {} }\n';
const CONFIG = 'receivers: { otlp: {} }\nservice: { extensions: [pprof] }\n';

async function connect(Peer, options = {}) {
  const server = await startServer();
  const agent = new Peer({ ...QUICK, url: server.url, localConfig: LOCAL, ...options });
  onTestFinished(() => agent.stop());
  await agent.start();

  const statuses = () =>
    server
      .reported('remoteConfigStatus')
      .filter(({ status }) => status !== 'unset')
      .map(({ hash, status, error }) => `${hash} ${status} ${error}`.trim());
  async function offer(hash, bodies, expected) {
    server.replies.push(offerOf(hash, typeof bodies === 'string' ? { '': bodies } : bodies));
    await eventually(() => statuses().at(-1)).toMatch(`${hash} ${expected}`);
  }
  return { server, agent, statuses, offer, health: () => server.reported('health').at(-1) };
}

describe('a simulated agent', () => {
  test('restarts its collector on a config, and confirms it last', async () => {
    const { server, agent, statuses, offer } = await connect(SimulatedAgent);
    await offer('a', CONFIG, 'applied');
    const [before, down, after] = server.reported('health');

    expect(statuses()).toEqual(['a applying', 'a applied']);
    expect([before.healthy, down.healthy, after.healthy]).toEqual([true, false, true]);
    expect(after.startTime).toBeGreaterThan(before.startTime);
    expect(agent).toMatchObject({ running: CONFIG, restarts: 1, offers: [{ text: CONFIG }] });
    expect(parse(server.reported('effectiveConfig').at(-1)[0].body.toString())).toMatchObject({
      receivers: { otlp: {} },
      extensions: { opamp: { instance_uid: agent.id } },
      service: { extensions: ['opamp', 'pprof'] },
    });
  });

  test.each(TRANSPORTS)('can answer with a single APPLIED over %s', async (transport) => {
    const { server, statuses, offer } = await connect(SimulatedAgent, {
      transport,
      applyAtOnce: true,
    });
    await offer('a', CONFIG, 'applied');

    expect(statuses()).toEqual(['a applied']);
    expect(server.reported('health').map(({ healthy }) => healthy)).toEqual([true, true]);
  });

  test('merges files by key, with the nameless one last', async () => {
    const { server, offer } = await connect(SimulatedAgent);
    await offer('a', { '': 'x: last', 2: '{ x: two, y: two }', 10: 'y: ten' }, 'applied');

    const [{ body }] = server.reported('effectiveConfig').at(-1);
    expect(parse(body.toString())).toMatchObject({ x: 'last', y: 'two' });
  });

  test.each([
    ['# simulate: fail no such exporter', 'failed no such exporter'],
    ['# simulate: explode', 'failed "simulate: explode" is unknown'],
    ['# simulate: hang', 'applying'],
    ['a: [', 'failed The config cannot be merged'],
  ])('keeps its old config when offered "%s"', async (text, expected) => {
    const { agent, offer } = await connect(SimulatedAgent);
    await offer('a', text, expected);

    expect(agent).toMatchObject({ running: LOCAL, restarts: 0 });
  });

  test('crashes after APPLIED, confirms a resend falsely, and recovers on an empty body', async () => {
    const { agent, offer, health } = await connect(SimulatedAgent);
    const crashing = `${CONFIG}# simulate: crash out of memory\n`;
    await offer('a', crashing, 'applied');
    await eventually(health).toMatchObject({ healthy: false, lastError: 'out of memory' });

    await offer('again', crashing, 'applied');
    expect(health().healthy).toBe(false);

    await offer('back', '', 'applied');
    expect(health().healthy).toBe(true);
    expect(agent).toMatchObject({ running: LOCAL, restarts: 2 });
  });

  test('in a crash loop comes up with a new start time each round', async () => {
    const { server, offer } = await connect(SimulatedAgent, {
      behaviour: () => 'crashLoop',
      crashDelayMs: 5,
    });
    await offer('a', CONFIG, 'appl');

    const startTimes = () => new Set(server.reported('health').map(({ startTime }) => startTime));
    await eventually(() => startTimes().size).toBeGreaterThan(5);
  });

  test('can ignore an offer, which it still records', async () => {
    const { server, agent, statuses } = await connect(SimulatedAgent, {
      behaviour: () => 'ignore',
    });
    server.replies.push(offerOf('a', { '': CONFIG }), { flags: ServerFlag.ReportFullState });
    await eventually(() => server.reported('description').length).toBe(2);

    expect(statuses()).toEqual([]);
    expect(agent).toMatchObject({ offers: [{ text: CONFIG }], fullStateRequests: 1 });
  });

  test('runs nothing after an empty map, yet calls itself healthy', async () => {
    const { agent, offer, health } = await connect(SimulatedAgent);
    await offer('a', {}, 'applied');

    expect([agent.running, health().healthy]).toEqual(['', true]);
  });

  test('stays ill across a config until it is cured', async () => {
    const { agent, offer, health } = await connect(SimulatedAgent);
    agent.setHealth(false, 'disk full');
    await offer('a', CONFIG, 'applied');
    expect(health()).toMatchObject({ healthy: false, lastError: 'disk full' });

    agent.setHealth(true);
    await eventually(health).toMatchObject({ healthy: true, lastError: '' });
  });

  test.each(TRANSPORTS)('keeps its uid and status across a shutdown over %s', async (transport) => {
    const { server, agent, offer } = await connect(SimulatedAgent, { transport });
    await offer('a', CONFIG, 'applied');
    await agent.stop();
    expect(server.messages.at(-1)).toMatchObject({
      health: { healthy: false, lastError: 'Supervisor is shutdown' },
      disconnect: true,
    });

    await agent.start();
    expect(server.messages.findLast(({ sequenceNum }) => sequenceNum === 0n)).toMatchObject({
      instanceUid: server.messages[0].instanceUid,
      remoteConfigStatus: { hash: Buffer.from('a'), status: 'applied' },
    });
  });

  test('vanishes without a word, and resumes with what changed', async () => {
    const { server, agent } = await connect(SimulatedAgent, { heartbeatMs: 0 });
    agent.vanish();
    agent.setAttributes({ 'service.version': '1.0.0', tier: 'edge' });
    expect(agent.connected).toBe(false);
    await agent.resume();

    expect(server.messages).toHaveLength(2);
    expect(server.messages[1]).toMatchObject({
      sequenceNum: 1n,
      description: {
        identifying: { 'service.version': '1.0.0' },
        nonIdentifying: { tier: 'edge' },
      },
    });
  });

  test('restarts its collector on a command, and under a new uid', async () => {
    const { server, agent } = await connect(SimulatedAgent);
    const newInstanceUid = newUid();
    server.replies.push({ restart: true }, { newInstanceUid });

    await eventually(() => [agent.id, agent.restarts]).toEqual([uidToText(newInstanceUid), 2]);
  });

  test('fails to start, with the cause, when no server answers', async () => {
    const server = await startServer();
    server.refusals.push(...Array(1000).fill({ status: 503 }));
    const agent = new SimulatedAgent({ ...QUICK, url: server.url, connectTimeoutMs: 50 });

    await expect(agent.start()).rejects.toThrow('No answer came within 50 ms');
  });
});

describe('a simulated Bridge', () => {
  const resources = { 'ns/a': 'a: 1', 'ns/b': 'b: 1' };

  test('as operator deletes what an offer leaves out, and has a new uid per start', async () => {
    const { agent, offer, health } = await connect(SimulatedBridge, { resources });
    await offer('a', { 'ns/a': 'a: 2' }, 'applied');
    expect([...agent.resources]).toEqual([['ns/a', 'a: 2']]);
    expect(agent.deleted).toEqual(['ns/b']);
    expect(Object.keys(health().components)).toEqual(['ns/a']);

    const { id } = agent;
    await agent.stop();
    await agent.start();
    expect(agent.id).not.toBe(id);
  });

  test('standalone fails such an offer, deletes nothing, and has a stable uid', async () => {
    const { server, agent, offer } = await connect(SimulatedBridge, {
      mode: 'standalone',
      resources,
    });
    await offer('a', { 'ns/a': 'a: 2' }, 'failed The offer lacks the entry "ns/b"');

    expect([...agent.resources.keys()]).toEqual(['ns/a', 'ns/b']);
    expect(new SimulatedBridge({ url: server.url, mode: 'standalone' }).id).toBe(agent.id);
  });
});

describe('a simulation', () => {
  test('brings up labelled agents of several builds and platforms, and stops them', async () => {
    const server = await startServer();
    const simulation = await startSimulation({
      url: server.url,
      count: 24,
      prefix: 'edge',
      concurrency: 5,
      attributes: (index) => ({ ring: index % 2 }),
    });
    await simulation.stop();
    const hosts = server.reported('description').map(({ nonIdentifying }) => nonIdentifying);
    const builds = server.reported('availableComponents').map(({ hash }) => hash.toString('hex'));

    expect(hosts).toContainEqual({
      'host.name': 'sim-edge-0003',
      'host.arch': 'arm64',
      'os.type': 'linux',
      'tidegate.simulated': 'true',
      ring: 0,
    });
    expect(new Set(hosts.map((host) => host['host.name'])).size).toBe(24);
    expect(new Set(builds).size).toBe(3);
    expect(server.reported('disconnect')).toHaveLength(24);
  });

  test.each(TRANSPORTS)('gives up at once on a refused token over %s', async (transport) => {
    const server = await startServer();
    server.refusals.push({ status: 401 });
    const starting = startSimulation({ url: server.url, transport, count: 50, concurrency: 1 });

    await expect(starting).rejects.toThrow('Check that the enrollment token is right');
    expect(server.attempts).toHaveLength(1);
  });

  test('can be aborted while the server keeps it waiting', async () => {
    const server = await startServer();
    server.refusals.push({ status: 503, headers: { 'Retry-After': '3600' } });
    const controller = new AbortController();
    const starting = startSimulation({
      url: server.url,
      count: 1,
      signal: controller.signal,
      onError: () => controller.abort(new Error('interrupted')),
    });

    await expect(starting).rejects.toThrow('interrupted');
  });
});
