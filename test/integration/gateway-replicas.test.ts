import pg from 'pg';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { uidToText } from '../../src/opamp/uid.js';
import { aFleet } from '../support/fleet.js';
import { aProxy } from '../support/proxy.js';
import { aRawAgent, asksForFullState, configStatus, effective } from '../support/raw-agent.js';
import { health, openSocket, OURS, RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { membersOf, showsFiles } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

// Only the second gateway is ever killed or frozen.
const stack = useStack({ processes: ['api,gateway'] });
let first;
let second;

beforeAll(async () => {
  [first] = stack.servers;
  second = await stack.addServer('gateway', { gateway: { lease: '3s' } });
});

const on = (gateway, options) => ({ url: gateway.opampUrl, ...options });
const isReady = async (gateway) => (await fetch(`${gateway.origin}/readyz`)).ok;

function everywhere(fleet) {
  const places = [first, second].flatMap((gateway) =>
    TRANSPORTS.map((transport) => on(gateway, { transport })),
  );
  return Promise.all(places.map((place) => aRawAgent(fleet, place)));
}

/** Once this returns, the gateway has written all that it heard before. */
async function written(fleet, gateway) {
  await fleet.shows(await aRawAgent(fleet, on(gateway)), { healthy: true });
}

test('a deploy and a restart command reach the agents of both gateways', async () => {
  const fleet = await aFleet(stack);
  const agents = await everywhere(fleet);

  await fleet.deploy('a');
  for (const agent of agents) {
    await agent.applies('a');
    await stack.api.post(`/agents/${agent.id}/actions/restart`, {});
    await agent.hears(() => agent.restartCommands === 1);
  }

  await fleet.hasStats({ online: 4, inSync: 4 });
});

test.each(['revoked', 'expired'])('a token that is %s loses its agents everywhere', async (how) => {
  const fleet = await aFleet(stack);
  const agents = await everywhere(fleet);

  if (how === 'revoked') {
    await stack.api.delete(`/enrollment-tokens/${fleet.tokenId}`);
  } else {
    // Set only now, so that it cannot run out while the agents connect. A new token makes
    // gateways read all tokens, and then they have only their clocks to go by.
    const expire = `UPDATE enrollment_tokens SET expires_at = now() + interval '1 s' WHERE id = $1`;
    await stack.sql(expire, [fleet.tokenId]);
    await stack.api.post('/enrollment-tokens', { name: 'another' });
  }

  await fleet.hasStats({ agents: 4, online: 0 });
  for (const agent of agents) {
    if (agent.line) expect(await agent.abandonSocket().closed).toBe(1008);
    await expect(agent.send()).rejects.toMatchObject({ status: 401 });
  }
});

test('an agent that moves keeps its config, and its old session overwrites nothing', async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('a');
  const agent = await aRawAgent(fleet, on(first));
  await agent.applies('a');
  const late = { uid: agent.uid, sequence: agent.sequence, line: agent.abandonSocket() };

  agent.url = second.opampUrl;
  expect(await agent.send(effective({ '': 'new: true' }))).toEqual({
    instanceUid: agent.uid,
    capabilities: OURS,
  });
  await new RawAgent(fleet, late).send({
    ...health(false, 'stale'),
    ...effective({ '': 'stale: true' }),
    disconnect: true,
  });
  late.line.socket.close();
  await written(fleet, first);

  await showsFiles(stack, agent, [{ key: '', body: 'new: true' }]);
  await fleet.shows(agent, { online: true, healthy: true, config: { status: 'applied' } });
  await fleet.deploy('b');
  await agent.offerOf('b');
  expect(agent.offered).toEqual(['a', 'b']);
});

describe('a poller behind a load balancer', () => {
  test.each([
    ['each poll', 1, 0],
    ['every third poll', 3, 3],
  ])('changes gateway with %s, and is not asked for its state in a loop', async (_, stay, most) => {
    const fleet = await aFleet(stack);
    await fleet.deploy('a');
    const agent = await aRawAgent(fleet, on(first, { transport: 'http' }));
    const status = configStatus('applied', await agent.applies('a'));
    await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);
    await fleet.hasStats({ inSync: 1 });
    let sent = 0;
    // Heartbeats are not written, so a move shows a gap unless the poll before it was a move too.
    const send = (parts) => {
      agent.url = [second, first][Math.floor(sent++ / stay) % 2].opampUrl;
      return agent.send(parts);
    };

    for (let polls = 0; polls < 8; polls++) {
      if (!asksForFullState(await send())) continue;
      expect(asksForFullState(await send(agent.fullState(status)))).toBe(false);
    }

    expect(agent.fullStateRequests).toBeLessThanOrEqual(most);
    expect(agent.offered).toEqual(['a']);
    await fleet.shows(agent, { online: true, config: { status: 'applied' } });
  });

  test('is still heard after it repeats a poll at the gateway that it came from', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, on(first, { transport: 'http' }));
    const lost = on(second, { transport: 'http', uid: agent.uid, sequence: agent.sequence });
    await new RawAgent(fleet, lost).send();

    await eventually(async () => {
      await agent.send(health(false, 'heard'));
      expect(await stack.api.get(`/agents/${agent.id}`)).toMatchObject({ error: 'heard' });
    });
  });
});

test('of two clones on two gateways, one gets a uid of its own', async () => {
  const fleet = await aFleet(stack);
  const original = await aRawAgent(fleet, on(first, { attributes: { 'host.name': 'vm-1' } }));
  const copy = { uid: original.uid, attributes: { 'host.name': 'vm-2' } };

  const [{ newInstanceUid }] = (await aRawAgent(fleet, on(second, copy))).received;

  expect(await original.send()).toEqual({ instanceUid: original.uid, capabilities: OURS });
  expect(await membersOf(stack, fleet)).toMatchObject([
    { id: original.id, name: 'vm-1', online: true },
    { id: uidToText(newInstanceUid), name: 'vm-2', online: true },
  ]);
});

test('clones on two gateways are told apart even if they name the same host', async () => {
  const fleet = await aFleet(stack);
  const attributes = { 'host.name': 'vm' };
  const original = await aRawAgent(fleet, on(first, { attributes }));
  const copy = await aRawAgent(fleet, on(second, { attributes, uid: original.uid }));
  const bystanders = await aFleet(stack);
  async function heartbeat(agent) {
    // Heartbeats are far apart, so each gateway knows of the other's last claim by then.
    for (const gateway of [first, second]) await written(bystanders, gateway);
    const reply = await agent.send();
    agent.uid = reply.newInstanceUid ?? agent.uid;
    if (asksForFullState(reply)) await agent.send(agent.fullState());
    return reply.newInstanceUid;
  }

  expect(await heartbeat(original)).toBeUndefined();
  expect(await heartbeat(copy)).toHaveLength(16);
  await fleet.hasStats({ agents: 2, online: 2 });
});

test('an agent that a proxy moves to another gateway and back is no clone', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet, on(first));
  const home = agent.abandonSocket();
  agent.line = await openSocket({ ...agent, url: second.opampUrl });
  await agent.send(health(false, 'away'));
  await fleet.shows(agent, { error: 'away' });
  await agent.heartbeats(2);

  agent.line = home;
  expect((await agent.send(health(false, 'home'))).newInstanceUid).toBeUndefined();

  await fleet.shows(agent, { error: 'home' });
});

test("a frozen gateway's agents count as offline, and it offers nothing stale on waking", async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('stale');
  // It accepts configs only from the message that waits for the gateway to wake.
  const agent = await aRawAgent(fleet, on(second, { capabilities: 0x805 }));
  const bystander = await aRawAgent(fleet, on(first));
  await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);

  process.kill(second.pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(second.pid, 'SIGCONT'));
  await fleet.shows(agent, { online: false, healthy: null });
  await fleet.deploy('fresh');
  await bystander.offerOf('fresh');
  agent.capabilities = bystander.capabilities;
  const answered = agent.send();
  process.kill(second.pid, 'SIGCONT');
  await answered;

  await agent.applies('fresh');
  expect(agent.offered).toEqual(['fresh']);
  await fleet.shows(agent, { online: true });
});

test('a gateway whose writes are slow keeps its lease a while, and vouches only for what is stored', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet, on(second));
  await fleet.shows(agent, { healthy: true });
  const blocker = new pg.Client(stack.databaseUrl);
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('BEGIN');
  await blocker.query('SELECT FROM agent_status WHERE agent_id = $1 FOR UPDATE', [agent.id]);

  await agent.send(health(false, 'disk full'));
  const [{ now: heardBy }] = await stack.sql('SELECT now()');

  await fleet.shows(agent, { online: false });
  const [lease] = await stack.sql(
    `SELECT g.* FROM gateways g JOIN agent_status s ON s.gateway_id = g.id WHERE s.agent_id = $1`,
    [agent.id],
  );
  // The gateway's clock may be 50 ms ahead.
  expect(lease.renewed_at - heardBy).toBeLessThan(100);
  expect(lease.expires_at - heardBy).toBeGreaterThan(4000);
  await blocker.query('ROLLBACK');
  await fleet.shows(agent, { online: true, error: 'disk full' });
});

test("a killed gateway's agents count as offline, until they reach another", async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('a');
  const agent = await aRawAgent(fleet, on(second));
  await agent.applies('a');
  await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);
  await fleet.hasStats({ inSync: 1 });

  await second.kill();
  await fleet.shows(agent, { online: false, healthy: null });

  agent.drop();
  agent.url = first.opampUrl;
  await agent.send();
  await fleet.shows(agent, { online: true, healthy: true });
  expect(agent.offered).toEqual(['a']);
});

test('without Postgres a gateway serves the agents that it has, and catches up after', async () => {
  const proxy = await aProxy(stack.databaseUrl);
  // A server reads the stack's environment as it starts.
  stack.env.DATABASE_URL = proxy.url;
  const gateway = await stack.addServer('gateway').finally(() => {
    stack.env.DATABASE_URL = stack.databaseUrl;
  });
  const fleet = await aFleet(stack);
  const places = TRANSPORTS.map((transport) => on(gateway, { transport }));
  const agents = await Promise.all(places.map((place) => aRawAgent(fleet, place)));
  const mover = await aRawAgent(fleet, on(gateway));

  proxy.cut();
  await until(async () => !(await isReady(gateway)));
  await fleet.deploy('a');
  for (const agent of agents) {
    await agent.send(health(false, 'earlier'));
    await agent.send({ ...health(false, 'latest'), ...effective({ '': 'buffered: true' }) });
    expect(await agent.send()).toEqual({ instanceUid: agent.uid, capabilities: OURS });
  }
  for (const place of places) {
    const { status, headers } = await aRawAgent(fleet, place).catch((refusal) => refusal);
    expect(status).toBe(503);
    expect(Number(new Headers(headers).get('retry-after'))).toBeGreaterThan(0);
  }
  const passenger = new RawAgent(fleet, { line: agents[0].line });
  expect((await passenger.send()).error).toMatchObject({
    type: 'unavailable',
    retryAfterMs: 30_000,
  });

  // What the gateway has buffered of this one is outdated by the time that it can write it.
  await mover.send({ ...health(false, 'outdated'), ...effective({ '': 'outdated: true' }) });
  mover.url = first.opampUrl;
  await mover.restart(effective({ '': 'moved: true' }));
  await showsFiles(stack, mover, [{ key: '', body: 'moved: true' }]);

  proxy.mend();
  for (const agent of agents) {
    await agent.offerOf('a');
    await fleet.shows(agent, { online: true, error: 'latest' });
    await showsFiles(stack, agent, [{ key: '', body: 'buffered: true' }]);
  }

  await gateway.kill('SIGTERM');
  expect(await agents[0].line.closed).toBe(1001);
  expect((await fleet.get()).stats.online).toBe(1);
  await fleet.shows(mover, { online: true, healthy: true });
  await showsFiles(stack, mover, [{ key: '', body: 'moved: true' }]);
});
