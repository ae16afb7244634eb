import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { OpampClient } from '../../../src/opamp/client.js';
import { Endpoints } from '../../../src/opamp/client/endpoints.js';
import { AgentCapability, ServerFlag } from '../../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../../src/opamp/uid.js';
import { eventually, offerOf, QUICK, startServer, TRANSPORTS } from './loopback-server.js';

const EVERY_CAPABILITY = 0xffff;
const description = { identifying: { 'service.name': 'otelcol' }, nonIdentifying: {} };
const files = offerOf('', { '': 'receivers: {}' }).remoteConfig.files;
const inventory = { hash: Buffer.from('build'), components: { receivers: { otlp: 'module v1' } } };

function health(status) {
  return { healthy: true, startTime: 1n, statusTime: 2n, status, lastError: '', components: {} };
}

function partsOf(message) {
  const envelope = ['instanceUid', 'sequenceNum', 'capabilities', 'flags'];
  return Object.keys(message).filter((key) => !envelope.includes(key));
}

const sequenceOf = (server) => server.messages.map((message) => Number(message.sequenceNum));

function startClient(options) {
  const errors = [];
  const client = new OpampClient({
    ...QUICK,
    uid: newUid(),
    capabilities: EVERY_CAPABILITY,
    onError: (error) => errors.push(error.message),
    ...options,
  });
  client.report({
    description,
    health: health('first'),
    effectiveConfig: () => files,
    availableComponents: inventory,
  });
  client.start();
  onTestFinished(() => client.abort());
  return { client, errors };
}

describe.each(TRANSPORTS)('over %s', (transport) => {
  async function connect(options = {}, replies = []) {
    const server = await startServer();
    server.replies.push(...replies);
    const { client, errors } = startClient({ url: server.url, transport, ...options });
    await eventually(() => client.connected).toBe(true);
    return { server, client, errors };
  }

  test('it presents its token and state, then sends bare heartbeats in sequence', async () => {
    const uid = newUid();
    const { server } = await connect({ uid, token: 'secret' });
    await eventually(() => sequenceOf(server).slice(0, 3)).toEqual([0, 1, 2]);

    expect(server.attempts[0]).toMatchObject({
      path: '/v1/opamp',
      authorization: 'Bearer secret',
      'opamp-instance-uid': uidToText(uid),
    });
    expect(server.messages[0]).toEqual({
      instanceUid: uid,
      sequenceNum: 0n,
      capabilities: EVERY_CAPABILITY,
      flags: 0,
      description,
      health: health('first'),
      effectiveConfig: files,
      remoteConfigStatus: { hash: Buffer.alloc(0), status: 'unset', error: '' },
      availableComponents: { hash: inventory.hash },
    });
    expect(partsOf(server.messages[2])).toEqual([]);
  });

  test('changes go out without waiting for a heartbeat, together and alone', async () => {
    const { server, client } = await connect({ heartbeatMs: 0 });
    client.report({ health: health('second') });
    client.report({ health: health('third'), description });

    await eventually(() => server.messages.length).toBe(2);
    expect(partsOf(server.messages[1])).toEqual(['description', 'health']);
    expect(server.messages[1].health.status).toBe('third');
  });

  test('it gives its components, or its whole state, when asked', async () => {
    const { server } = await connect({ heartbeatMs: 0 }, [
      { flags: ServerFlag.ReportAvailableComponents },
      { flags: ServerFlag.ReportFullState },
    ]);
    await eventually(() => server.messages.length).toBe(3);
    const [first, components, full] = server.messages;

    expect(partsOf(components)).toEqual(['availableComponents']);
    expect(components.availableComponents).toEqual(inventory);
    expect(full).toEqual({ ...first, sequenceNum: 2n, availableComponents: inventory });
  });

  test('it comes back with the next number and only what changed meanwhile', async () => {
    const { server, client } = await connect({ heartbeatMs: 0 });
    client.abort();
    client.report({ health: health('while away') });
    client.start();

    await eventually(() => sequenceOf(server)).toEqual([0, 1]);
    expect(partsOf(server.messages[1])).toEqual(['health']);
  });

  test('it takes the uid that the server assigns', async () => {
    const newInstanceUid = newUid();
    const onNewUid = vi.fn();
    const { server } = await connect({ onNewUid }, [{ newInstanceUid }]);

    await eventually(() => server.messages[1]?.instanceUid).toEqual(newInstanceUid);
    expect(onNewUid.mock.calls).toEqual([[newInstanceUid]]);
  });

  test('it neither reports nor accepts what it has not announced', async () => {
    const handlers = { onRemoteConfig: vi.fn(), onRestart: vi.fn() };
    const { server } = await connect({ capabilities: 0, ...handlers }, [
      offerOf('a', { '': 'a: 1' }),
      { restart: true },
    ]);
    await eventually(() => server.messages.length).toBeGreaterThan(4);

    expect(server.messages[0].capabilities).toBe(AgentCapability.ReportsStatus);
    expect(partsOf(server.messages[0])).toEqual(['description']);
    expect(handlers.onRemoteConfig).not.toHaveBeenCalled();
    expect(handlers.onRestart).not.toHaveBeenCalled();
  });

  test('an offer beside a restart command is void', async () => {
    const handlers = { onRemoteConfig: vi.fn(), onRestart: vi.fn() };
    await connect(handlers, [{ restart: true, ...offerOf('a', { '': 'a: 1' }) }]);

    expect(handlers.onRestart).toHaveBeenCalledOnce();
    expect(handlers.onRemoteConfig).not.toHaveBeenCalled();
  });

  test('its last message carries what was unsent, and the goodbye', async () => {
    const { server, client } = await connect();
    client.report({ health: health('leaving') });
    await client.stop();

    expect(server.messages.at(-1)).toMatchObject({ health: health('leaving'), disconnect: true });
    expect(client.connected).toBe(false);
  });

  test('throttling loses nothing, and Retry-After sets the wait', async () => {
    const failed = vi.spyOn(Endpoints.prototype, 'failed');
    onTestFinished(() => failed.mockRestore());
    const server = await startServer();
    server.refusals.push({ status: 503 }, { status: 429, headers: { 'Retry-After': '1' } });
    const { errors } = startClient({ url: server.url, transport });

    await eventually(() => server.messages[0]).toMatchObject({ sequenceNum: 0n, description });
    expect(errors).toEqual([expect.stringContaining('503'), expect.stringContaining('429')]);
    expect(failed.mock.results.map(({ value }) => value >= 1000)).toEqual([false, true]);
  });

  test('it moves to the next URL when its server goes away', async () => {
    const [first, second] = [await startServer(), await startServer()];
    const { client } = startClient({ url: [first.url, second.url], transport, heartbeatMs: 0 });
    await eventually(() => client.connected).toBe(true);
    await first.close();
    if (transport === 'http') client.report({ health: health('second') });

    await eventually(() => sequenceOf(second)).toEqual([1]);
  });

  test('a reply that is no message is reported, and the client goes on', async () => {
    const { errors } = await connect({}, [Buffer.from('<html>')]);
    await eventually(() => errors).toEqual([expect.stringContaining('not an OpAMP ServerToAgent')]);
  });
});

test('a dropped WebSocket is redialled without backoff, with a bare message', async () => {
  const server = await startServer();
  const backoff = { initialMs: 3_600_000, maxMs: 3_600_000 };
  const { client } = startClient({ url: server.url, heartbeatMs: 0, backoff });
  await eventually(() => client.connected).toBe(true);
  client.dropConnection();

  await eventually(() => sequenceOf(server)).toEqual([0, 1]);
  expect(partsOf(server.messages[1])).toEqual([]);
});

test('a WebSocket on which nothing comes back any more is given up', async () => {
  const server = await startServer();
  const { client } = startClient({ url: server.url });
  await eventually(() => client.connected).toBe(true);
  server.isMute = true;
  const heard = server.messages.length;
  await eventually(() => server.messages.length).toBeGreaterThan(heard + 2);
  expect(server.attempts).toHaveLength(1);

  const now = performance.now.bind(performance);
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now() + 90_000);
  onTestFinished(() => clock.mockRestore());

  await eventually(() => server.attempts.length).toBe(2);
});

test('an HTTP message refused with another status is dropped, leaving a gap', async () => {
  const server = await startServer();
  server.refusals.push({ status: 401 });
  const { errors } = startClient({ url: server.url, transport: 'http' });

  await eventually(() => sequenceOf(server)[0]).toBe(1);
  expect(errors).toEqual([expect.stringMatching(/401\. Check that the enrollment token/)]);
});

test('a gzipped HTTP reply is understood', async () => {
  const server = await startServer({ gzip: true });
  const offer = offerOf('a', { '': 'a: 1' });
  server.replies.push(offer);
  const onRemoteConfig = vi.fn();
  startClient({ url: server.url, transport: 'http', onRemoteConfig });

  await eventually(() => onRemoteConfig.mock.calls).toEqual([[offer.remoteConfig]]);
});

describe('endpoints', () => {
  const backoff = { initialMs: 100, maxMs: 1000 };

  test('the wait grows up to its limit, varies, and starts over after a success', () => {
    const endpoints = new Endpoints('ws://127.0.0.1', undefined, backoff);
    const waits = Array.from({ length: 30 }, () => endpoints.failed());
    endpoints.succeeded();

    expect(waits[0]).toBeLessThanOrEqual(100);
    expect(Math.min(...waits.slice(10))).toBeGreaterThanOrEqual(500);
    expect(Math.max(...waits)).toBeLessThanOrEqual(1000);
    expect(new Set(waits.slice(10)).size).toBeGreaterThan(1);
    expect(endpoints.failed()).toBeLessThanOrEqual(100);
  });

  test('agents that are dropped together come back soon, but not together', () => {
    const waits = Array.from({ length: 30 }, () => new Endpoints('ws://127.0.0.1').dropped());

    expect(Math.max(...waits)).toBeLessThanOrEqual(500);
    expect(new Set(waits).size).toBeGreaterThan(1);
  });

  test.each([
    ['30', 30],
    ['Fri, 01 Jan 2500 00:00:00 GMT', 86_400],
    ['Sat, 01 Jan 2000 00:00:00 GMT', 0],
    ['soon', 0],
  ])('Retry-After: %s adds %i seconds', (header, seconds) => {
    const wait = new Endpoints('ws://127.0.0.1', undefined, backoff).failed(header);
    expect(Math.floor(wait / 1000)).toBe(seconds);
  });

  test('choosing a transport keeps TLS, path and query', () => {
    expect(new Endpoints('wss://127.0.0.1:1/a?b', 'http').current).toBe('https://127.0.0.1:1/a?b');
  });

  test('an address without a scheme is refused', () => {
    expect(() => new Endpoints('localhost:4320')).toThrow('Start it with ws, wss, http or https');
  });
});
