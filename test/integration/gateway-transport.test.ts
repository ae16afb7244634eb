import { once } from 'node:events';
import { request } from 'node:http';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { encodeAgentMessage, frame } from '../../src/opamp/codec.js';
import { AgentFlag } from '../../src/opamp/protocol.js';
import { newUid } from '../../src/opamp/uid.js';
import { aConfig } from '../support/configs.js';
import { buildReport } from '../support/builds.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, asksForFullState, configStatus } from '../support/raw-agent.js';
import { described, effective, health, openSocket, post } from '../support/raw-agent.js';
import { RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { membersOf, showsFiles } from '../support/stored.js';
import { eventually, until } from '../support/until.js';
import { agentMessage } from '../unit/opamp/arbitraries.js';

const stack = useStack({
  processes: ['api,gateway'],
  settings: { limits: { opampMessage: '64KiB', attributes: 20 } },
});

const badRequest = (pattern) => ({ type: 'bad_request', message: expect.stringMatching(pattern) });

describe('a WebSocket', () => {
  test('takes a padded header, answers any other frame with an error, and stays open', async () => {
    const agent = await aRawAgent(await aFleet(stack));
    const { exchange } = agent.line;
    const headed = (...header) => Buffer.concat([Buffer.from(header), agent.encode()]);

    expect((await exchange(headed(...Array(9).fill(0x80), 0))).instanceUid).toEqual(agent.uid);
    expect((await exchange(headed(1))).error).toEqual(badRequest(/header/));
    expect((await exchange('hello')).error).toEqual(badRequest(/binary/));
    expect((await exchange(Buffer.from([0]))).error).toEqual(badRequest(/uid has 0 bytes/));
    expect((await exchange(Buffer.from([0, 0xff]))).error).toEqual(badRequest(/not an OpAMP/));
    expect((await agent.send()).error).toBeUndefined();
  });

  test('carries many agents, and a goodbye ends only the one that says it', async () => {
    const fleet = await aFleet(stack);
    const line = await openSocket(fleet.connection);
    const agents = Array.from({ length: 300 }, () => new RawAgent(fleet, { line }));
    for (const agent of agents) line.socket.send(frame(agent.encode(agent.fullState())));
    await until(() => line.received.length === 300);
    const [leaving, ...staying] = agents;

    await leaving.send({ disconnect: true });
    await fleet.deploy('a');

    await until(() => line.received.length === 301 + 299);
    expect(staying.map((agent) => agent.offered.join())).toEqual(Array(299).fill('a'));
    expect(leaving.offered).toEqual([]);
    await fleet.hasStats({ agents: 300, online: 299 });
  });

  test('gives each agent its own uid, when they ask in turn under the same temporary one', async () => {
    const fleet = await aFleet(stack);
    const shared = { line: await openSocket(fleet.connection), uid: Buffer.alloc(16) };

    for (const name of ['one', 'two']) {
      const agent = new RawAgent(fleet, { ...shared, attributes: { 'host.name': name } });
      const reply = await agent.send(agent.fullState({ flags: AgentFlag.RequestInstanceUid }));
      expect(reply.newInstanceUid).toHaveLength(16);
      agent.uid = reply.newInstanceUid;
      await agent.send();
    }

    expect((await membersOf(stack, fleet)).map(({ name }) => name).sort()).toEqual(['one', 'two']);
  });

  test('is asked for the full state again, if it closed before the agent answered', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet);
    agent.sequence += 1n;
    expect(asksForFullState(await agent.send())).toBe(true);

    agent.abandonSocket();
    expect(asksForFullState(await agent.send())).toBe(true);
    agent.drop();
    await fleet.shows(agent, { online: false });
    expect(asksForFullState(await agent.send())).toBe(true);
  });
});

describe('plain HTTP', () => {
  test('takes gzip, and compresses a reply only for those who accept that', async () => {
    const fleet = await aFleet(stack);
    await fleet.deploy('a');

    for (const accepted of ['gzip', 'identity', 'gzip;q=0']) {
      const agent = new RawAgent(fleet);
      const sent = { 'Content-Encoding': 'gzip', 'Accept-Encoding': accepted };
      const { headers, reply } = await post(agent, gzipSync(agent.encode(agent.fullState())), sent);
      expect(headers.get('content-encoding')).toBe(accepted === 'gzip' ? 'gzip' : null);
      expect(reply.remoteConfig.files[0].body.toString()).toBe(aConfig('a'));
    }
  });

  test('says what is wrong with a request that is no poll', async () => {
    const { connection } = await aFleet(stack);
    const statusOf = async (...call) => (await post(...call)).status;

    expect(await statusOf({ ...connection, url: `${connection.url}/x` }, '')).toBe(404);
    expect(await statusOf(connection, '{}', { 'Content-Type': 'application/json' })).toBe(415);
    expect(await statusOf(connection, 'x', { 'Content-Encoding': 'br' })).toBe(415);
    expect(await statusOf(connection, 'x', { 'Content-Encoding': 'gzip' })).toBe(400);
    expect(await post(connection, Buffer.from([0xff]))).toMatchObject({
      status: 400,
      reply: { error: badRequest(/not an OpAMP/) },
    });
  });

  test('answers a poll that proposes HTTP/2, as a poll', async () => {
    const fleet = await aFleet(stack);
    const agent = new RawAgent(fleet, { attributes: { 'host.name': 'h2c' } });
    const headers = {
      Authorization: `Bearer ${fleet.token}`,
      'Content-Type': 'application/x-protobuf',
      Connection: 'Upgrade',
      Upgrade: 'h2c',
    };

    const poll = request(agent.url.replace('ws', 'http'), { method: 'POST', headers });
    const [response] = await once(poll.end(agent.encode(agent.fullState())), 'response');

    expect(response.resume().statusCode).toBe(200);
    await fleet.shows(agent, { name: 'h2c', transport: 'http' });
  });
});

describe.each(TRANSPORTS)('over %s', (transport) => {
  async function connected(options = {}) {
    const fleet = await aFleet(stack);
    return { fleet, agent: await aRawAgent(fleet, { transport, ...options }) };
  }

  test('an agent without a valid enrollment token gets 401', async () => {
    const fleet = await aFleet(stack);
    for (const token of [undefined, 'wrong', stack.api.token]) {
      await expect(aRawAgent(fleet, { transport, token })).rejects.toMatchObject({ status: 401 });
    }
  });

  test('an offer over the message limit is withheld, and the agent shows why', async () => {
    const { fleet, agent } = await connected();
    await fleet.deploy(aConfig('large') + '# padding\n'.repeat(7000));

    const error = expect.stringMatching(/raise limits\.opampMessage/);
    await eventually(async () => {
      await agent.send();
      const { config } = await stack.api.get(`/agents/${agent.id}`);
      expect(config).toMatchObject({ status: 'failed', error });
    });
    expect(agent.offers).toEqual([]);
  });

  test('NUL and bad UTF-8 in any string cost only those bytes', async () => {
    const { fleet, agent } = await connected();
    await fleet.deploy('a');
    const odd = 'a\0b~~';
    const bytes = agent.encode({
      ...described({ 'host.name': odd, [odd]: [{ [odd]: odd }] }),
      ...health(false, odd, { [odd]: health(false, odd).health }),
      ...effective({ [odd]: odd }),
      ...configStatus('failed', await agent.offerOf('a'), odd),
      availableComponents: { hash: newUid(), components: { [odd]: { [odd]: odd } } },
    });
    const spoilt = Buffer.from(bytes.toString('latin1').replaceAll('b~~', 'b\xff\xfe'), 'latin1');
    await (agent.line?.exchange(frame(spoilt)) ?? post(agent, spoilt));

    const mended = expect.stringMatching(/^a\uFFFDb\uFFFD+$/);
    await fleet.shows(agent, { name: mended, error: mended, config: { error: mended } });
    await showsFiles(stack, agent, [{ key: mended, body: null }]);
  });

  test('a message past a limit is refused by name, and one at the limit is kept', async () => {
    const { fleet, agent } = await connected();
    const attributes = (count) => described({ ...Array(count - 1).fill('x') });
    const nested = (depth) => health(true, '', depth > 1 ? { c: nested(depth - 1).health } : {});

    expect((await agent.send(attributes(21))).error).toEqual(badRequest(/limits\.attributes/));
    await agent.send({ ...attributes(20), ...nested(100) });

    const shown = await fleet.shows(agent, { attributes: { 18: 'x' } });
    expect(Object.keys(shown.attributes)).toHaveLength(20);
    expect(JSON.stringify(shown.health).match(/healthy/g)).toHaveLength(100);
  });

  test('arbitrary and damaged messages are all answered, and the gateway keeps serving', async () => {
    const { fleet, agent } = await connected();
    const uids = fc.constantFrom(newUid(), newUid(), newUid());
    const valid = fc
      .tuple(agentMessage, uids)
      .map(([message, instanceUid]) => encodeAgentMessage({ ...message, instanceUid }));
    const edits = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });
    const damaged = fc.tuple(valid, edits).map(([bytes, changes]) => {
      for (const [place, value] of changes) bytes[place % bytes.length] = value;
      return bytes;
    });
    const line = await openSocket(fleet.connection);

    const isAnswered = async (bytes) => {
      const reply = agent.line
        ? await line.exchange(frame(bytes))
        : (await post(agent, bytes)).reply;
      expect(reply.error?.type ?? 'bad_request').toBe('bad_request');
    };
    const input = fc.oneof(fc.uint8Array({ maxLength: 200 }), valid, damaged);
    await fc.assert(fc.asyncProperty(input, isAnswered), { seed: 4320, numRuns: 120 });

    // Those messages named arbitrary builds, on which no config would run.
    await agent.send(buildReport());
    await fleet.shows(agent, { build: expect.any(String) });
    await fleet.deploy('a');
    await agent.applies('a');
    await fleet.shows(agent, { config: { status: 'applied' } });
    expect((await stack.api.get('/agents?limit=1000')).total).toBeGreaterThan(3);
    expect(stack.logs()).not.toMatch(/"level":50/);
  });
});
