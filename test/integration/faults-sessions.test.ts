import { gzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { uidToText } from '../../src/opamp/uid.js';
import { aFleet } from '../support/fleet.js';
import { aProxy } from '../support/proxy.js';
import { aRawAgent, asksForFullState, CAPABILITIES, described } from '../support/raw-agent.js';
import { effective, openSocket, OURS, post, RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { startStack, useStack } from '../support/stack.js';
import { membersOf, showsFiles } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({
  processes: ['api,gateway'],
  settings: {
    gateway: { httpTimeout: '3s', retryAfter: '1s' },
    limits: { opampMessage: '4MiB', handshakesPerSecond: 150 },
  },
});

const onHost = (name) => ({ 'host.name': name });

describe('state', () => {
  test('a server that comes back with empty storage asks for the state before any offer', async () => {
    const before = await aFleet(stack);
    const agents = await Promise.all(
      TRANSPORTS.map((transport) => aRawAgent(before, { transport, attributes: onHost('web-1') })),
    );
    const empty = await startStack({ processes: ['api,gateway'] });
    onTestFinished(() => empty.stop());
    const fleet = await aFleet(empty);
    await fleet.deploy('a');

    for (const agent of agents) {
      agent.drop();
      Object.assign(agent, { url: empty.opampUrl, token: fleet.token });
      expect(asksForFullState(await agent.send())).toBe(true);
      await fleet.shows(agent, { fleet: null, kind: 'unknown' });
      expect(agent.offers).toEqual([]);

      expect(asksForFullState(await agent.send(agent.fullState()))).toBe(false);
      await agent.applies('a');
      await fleet.shows(agent, { name: 'web-1', fleet: fleet.name, healthy: true });
      await showsFiles(empty, agent, [{ key: '', body: 'receivers: {}\n' }]);
    }
  });

  test('agents with no effective config, an empty one or a broken one are all served', async () => {
    const fleet = await aFleet(stack);
    const states = [{ effectiveConfig: undefined }, effective({}), effective({ '': 'a: [b\n' })];
    const agents = await Promise.all(states.map((state) => aRawAgent(fleet, { state })));

    await fleet.deploy('a');
    for (const agent of agents) {
      await agent.applies('a');
      await agent.heartbeats(10);
    }

    await fleet.hasStats({ inSync: 3 });
    expect(agents.map((agent) => agent.fullStateRequests)).toEqual([0, 0, 0]);
    await showsFiles(stack, agents[1], []);
    await showsFiles(stack, agents[2], [{ key: '', body: null }]);
  });
});

describe('identity', () => {
  async function listsBoth(fleet) {
    await eventually(async () => {
      const members = await membersOf(stack, fleet);
      expect(members.map(({ name }) => name).sort()).toEqual(['vm-1', 'vm-2']);
    });
  }

  /** Takes turns as real clients do, until one is given a uid. Returns all uids given. */
  async function alternate(clones) {
    const given = [];
    for (let turn = 0; turn < 8; turn++) {
      const agent = clones[turn % 2];
      const reply = await agent.send(agent.sequence === 0n ? agent.fullState() : {});
      let { newInstanceUid } = reply;
      agent.uid = newInstanceUid ?? agent.uid;
      if (asksForFullState(reply)) {
        const answer = await agent.send(agent.fullState());
        newInstanceUid ??= answer.newInstanceUid;
        agent.uid = newInstanceUid ?? agent.uid;
      }
      if (newInstanceUid) given.push(uidToText(newInstanceUid));
    }
    return given;
  }

  test.each(TRANSPORTS)(
    'one of two cloned VMs gets a uid of its own, over %s',
    async (transport) => {
      const fleet = await aFleet(stack);
      const first = new RawAgent(fleet, { transport, attributes: onHost('vm-1') });
      const second = new RawAgent(fleet, { transport, attributes: onHost('vm-2'), uid: first.uid });

      expect(await alternate([first, second])).toHaveLength(1);
      await listsBoth(fleet);
    },
  );

  test('a clone that has run for long does not silence the machine whose uid it shares', async () => {
    const fleet = await aFleet(stack);
    const first = await aRawAgent(fleet, { attributes: onHost('vm-1') });
    const options = { attributes: onHost('vm-2'), uid: first.uid, sequence: 5000n };

    expect(await alternate([new RawAgent(fleet, options), first])).toHaveLength(1);
    await listsBoth(fleet);
  });

  test('an agent that reconnects past its own hanging socket keeps its uid and stays online', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, { attributes: onHost('vm-1') });
    await agent.heartbeats(2);

    const old = agent.abandonSocket();
    expect(await agent.send()).toEqual({ instanceUid: agent.uid, capabilities: OURS });
    old.socket.close();
    await old.closed;

    await fleet.deploy('a');
    await agent.applies('a');
    await fleet.shows(agent, { online: true, config: { status: 'applied' } });
    expect(await membersOf(stack, fleet)).toHaveLength(1);
  });
});

describe('liveness', () => {
  test('a poller that leaves or falls silent is offline and not healthy, until it polls again', async () => {
    const fleet = await aFleet(stack);
    const silent = await aRawAgent(fleet, { transport: 'http' });
    const leaving = await aRawAgent(fleet, { transport: 'http' });

    await leaving.send({ disconnect: true });
    await eventually(async () => {
      await silent.send();
      expect((await fleet.get()).stats).toMatchObject({ online: 1, healthy: 1 });
    });
    await fleet.shows(leaving, { online: false, healthy: null });
    await fleet.shows(silent, { online: false, healthy: null });
    await fleet.hasStats({ agents: 2, online: 0, healthy: 0 });

    await Promise.all([leaving.send(), silent.send()]);
    await fleet.hasStats({ online: 2, healthy: 2 });
  });
});

describe('on a small gateway', () => {
  let gateway;
  beforeAll(async () => {
    gateway = await stack.addServer('gateway', {
      gateway: { pingInterval: '200ms', pingTimeout: '2s', httpTimeout: '1m' },
      limits: { connections: 2, handshakesPerSecond: 1 },
    });
  });
  afterAll(() => gateway.kill());

  test('pings hold a silent socket open behind a proxy, and find one that is dead', async () => {
    const fleet = await aFleet(stack);
    const { url } = await aProxy(gateway.opampUrl, { idleMs: 1200 });
    const capabilities = CAPABILITIES & ~AgentCapability.ReportsHeartbeat;
    const agent = await aRawAgent(fleet, { url, capabilities });
    const line = await openSocket({ ...agent, url: gateway.opampUrl }, { autoPong: false });
    const deaf = await aRawAgent(fleet, { line });

    // Pings are at least 200 ms apart, so these span three of the proxy's idle periods.
    let pings = 0;
    agent.line.socket.on('ping', () => pings++);
    await until(() => pings > 18);
    await fleet.deploy('a');

    await agent.offerOf('a');
    await fleet.shows(agent, { online: true });
    await fleet.shows(deaf, { online: false });
  });

  test('newcomers past its limits are told when to return, and its own agents are served', async () => {
    const fleet = await aFleet(stack);
    const arrive = (transport) => aRawAgent(fleet, { url: gateway.opampUrl, transport });
    const poller = await eventually(() => arrive('http'));
    const sockets = [await eventually(() => arrive('websocket'))];
    sockets.push(await eventually(() => arrive('websocket')));

    const full = await arrive('websocket').catch((refusal) => refusal);
    expect(full).toMatchObject({ status: 503, headers: { 'retry-after': '1' } });
    const rush = await Promise.allSettled(Array.from({ length: 20 }, () => arrive('http')));
    const { reason } = rush.find(({ status }) => status === 'rejected');
    expect([reason.status, reason.headers.get('retry-after')]).toEqual([429, '1']);

    await fleet.deploy('a');
    for (const agent of [poller, ...sockets]) await agent.offerOf('a');
  });
});

describe('load', () => {
  test('500 agents that redial together are asked for nothing, and shed only at the handshake', async () => {
    const fleet = await aFleet(stack);
    await fleet.deploy('a');
    const agents = Array.from({ length: 500 }, () => new RawAgent(fleet));
    const refusals = [];
    // Anything but a refused handshake fails the test, a socket that is accepted and closed too.
    async function dial(agent, parts) {
      await until(async () => {
        agent.line = await openSocket(agent).catch((refusal) => void refusals.push(refusal));
        return agent.line;
      });
      await agent.send(parts);
    }
    await Promise.all(agents.map((agent) => dial(agent, agent.fullState())));
    await Promise.all(agents.map((agent) => agent.applies('a')));
    await fleet.hasStats({ inSync: 500 });

    for (const agent of agents) agent.drop();
    await Promise.all(agents.map((agent) => dial(agent)));
    await Promise.all(agents.map((agent) => agent.send(described({ back: true }))));

    await until(async () => (await stack.api.get('/agents?match=back=true')).total === 500);
    await fleet.hasStats({ online: 500, inSync: 500 });
    expect(agents.filter((agent) => agent.fullStateRequests > 0)).toEqual([]);
    expect(agents.filter((agent) => agent.offers.length !== 1)).toEqual([]);
    for (const { status, headers } of refusals) {
      expect([status, headers['retry-after']]).toEqual([429, '1']);
    }
  });
});

describe('under a message limit of 4 MiB', () => {
  const kibibyte = `${'  - a long line'.padEnd(1023, ' of words')}\n`;
  const mebibytes = (count) => `lines:\n${kibibyte.repeat(count * 1024)}`;
  const [large, tooLarge] = [mebibytes(3), mebibytes(5)];

  test.each(TRANSPORTS)('3 MiB is stored whole and 5 MiB refused, over %s', async (transport) => {
    const fleet = await aFleet(stack);
    // The test above may have used up the allowance of handshakes.
    const other = await eventually(() => aRawAgent(fleet));
    const state = effective({ '': large });
    const agent = await eventually(() => aRawAgent(fleet, { transport, state }));

    const refusal = await agent.send(effective({ '': tooLarge })).catch((error) => error);
    if (transport === 'http') {
      expect(refusal).toMatchObject({ status: 413, message: expect.stringMatching(/4 MiB/) });
      const bomb = gzipSync(agent.encode(effective({ '': tooLarge })));
      expect(bomb.length).toBeLessThan(100_000);
      expect((await post(agent, bomb, { 'Content-Encoding': 'gzip' })).status).toBe(413);
    } else {
      expect(refusal.code).toBe(1009);
    }

    await fleet.deploy('a');
    await other.offerOf('a');
    await eventually(async () => {
      const { files } = await stack.api.get(`/agents/${agent.id}/effective-config`);
      expect(files[0]?.body === large).toBe(true);
    });
  });
});
