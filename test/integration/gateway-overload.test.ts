import { describe, expect, onTestFinished, test } from 'vitest';
import { frame } from '../../src/opamp/codec.js';
import { AgentFlag } from '../../src/opamp/protocol.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, configStatus, effective, health } from '../support/raw-agent.js';
import { openSocket, RawAgent } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { eventually, until } from '../support/until.js';

const CROWD = 1100;
const limits = { opampMessage: '256KiB', messagesPerSecond: 100, agentsPerSocket: CROWD };
/** So that a missed ping is not what ends a socket. */
const gateway = { pingInterval: '1h', pingTimeout: '1h' };
const stack = useStack({ processes: ['api,gateway'], settings: { limits, gateway } });

const metric = (name) => stack.server('gateway').metric(`tidegate_gateway_${name}`);

describe('an agent that never reads', () => {
  /** Deploys large configs until the system's buffers are full, and its offer is held back. */
  async function aDeafAgent() {
    const fleet = await aFleet(stack);
    const [deaf, other] = [await aRawAgent(fleet), await aRawAgent(fleet)];
    deaf.line.socket.pause();
    const padding = `# ${'x'.repeat(240_000)}\n`;
    let round = 0;
    await until(async () => {
      const offersBefore = await metric('offers_total');
      await fleet.deploy(aConfig(`round-${++round}`) + padding);
      await other.applies(`round-${round}`);
      return (await metric('offers_total')) === offersBefore + 1;
    });
    return { fleet, deaf, other };
  }

  test('holds up nobody, and gets only the latest config once it reads again', async () => {
    const { fleet, deaf, other } = await aDeafAgent();

    for (const label of ['missed', 'latest']) {
      await fleet.deploy(label);
      await other.applies(label);
    }
    deaf.line.socket.resume();

    await deaf.offerOf('latest');
    expect(deaf.offered).not.toContain('missed');
  });

  test('is cut off before the answers to its own messages fill the gateway', async () => {
    const { fleet, deaf } = await aDeafAgent();

    for (let sent = 0; sent < 1100; sent++) deaf.line.socket.send(frame(deaf.encode()));

    await fleet.hasStats({ online: 1, inSync: 1 });
  });
});

describe('an agent that floods', () => {
  test('is read slowly and loses nothing, while the others are served', async () => {
    const fleet = await aFleet(stack);
    const [flooder, other] = [await aRawAgent(fleet), await aRawAgent(fleet)];
    const throttlesBefore = await metric('throttles_total');

    for (let sent = 0; sent < 1300; sent++) flooder.line.socket.send(frame(flooder.encode()));
    await until(async () => (await metric('throttles_total')) > throttlesBefore);
    flooder.line.socket.send(frame(flooder.encode(health(false, 'the last word'))));

    await other.heartbeats(3);
    await fleet.shows(flooder, { online: true, error: 'the last word' });
    await until(() => flooder.received.length === 1302);
    expect(flooder.fullStateRequests).toBe(0);
  });

  test.each([
    ['heartbeats', (agent) => agent.line.socket.send(frame(agent.encode()))],
    ['pings', (agent) => agent.line.socket.ping(Buffer.alloc(30))],
  ])('with %s gets no more than its share of the gateway', async (_name, send) => {
    const fleet = await aFleet(stack);
    const [flooder, other] = [await aRawAgent(fleet), await aRawAgent(fleet)];
    let answers = 0;
    flooder.line.socket.on('message', () => answers++).on('pong', () => answers++);
    const throttlesBefore = await metric('throttles_total');

    for (let sent = 0; sent < 60_000; sent++) send(flooder);
    await until(async () => (await metric('throttles_total')) > throttlesBefore);
    await fleet.deploy('a');
    await other.applies('a');
    await fleet.hasStats({ inSync: 1 });

    // At its rate, these would take longer than a test may.
    expect(answers).toBeLessThan(30_000);
  });

  test('is cut off if it keeps that up, and over HTTP is told to wait', async () => {
    const strict = { limits: { messagesPerSecond: 1 }, gateway: { pingTimeout: '1s' } };
    const server = await stack.addServer('gateway', strict);
    onTestFinished(() => server.kill());
    const fleet = await aFleet(stack);
    const flooder = await aRawAgent(fleet, { url: server.opampUrl });
    const poller = await aRawAgent(fleet, { url: server.opampUrl, transport: 'http' });

    for (let sent = 0; sent < 2000; sent++) flooder.line.socket.send(frame(flooder.encode()));
    const refusal = await poller.heartbeats(2000).catch((error) => error);

    await flooder.line.closed;
    expect([refusal.status, refusal.headers.get('retry-after')]).toEqual([429, '1']);
    await fleet.shows(poller, { online: true });
  });
});

test('a crowd on one socket is served up to the limit, and all that it is sent and says is stored', async () => {
  const fleet = await aFleet(stack);
  const line = await openSocket(fleet.connection);
  const agents = Array.from({ length: CROWD }, () => new RawAgent(fleet, { line }));
  const allSay = (partsOf) => {
    for (const agent of agents) line.socket.send(frame(agent.encode(partsOf(agent))));
  };
  const countOf = async (sql) => Number((await stack.sql(sql, [fleet.name]))[0].count);
  allSay((agent) => agent.fullState());
  await fleet.hasStats({ healthy: CROWD });
  await until(() => line.received.length === CROWD);

  const latecomer = new RawAgent(fleet, { line });
  const { error } = await latecomer.send(latecomer.fullState());
  const renamed = await agents[0].send(
    agents[0].fullState({ flags: AgentFlag.RequestInstanceUid }),
  );
  expect(error.message).toContain('raise limits.agentsPerSocket');
  expect(renamed.error).toEqual(error);
  agents[0].sequence--;

  // Far more than a socket may hold. Nobody answers, so the offers have to be written by themselves.
  await fleet.deploy(`${aConfig('a')}# ${'x'.repeat(20_000)}\n`);
  const offered = `SELECT count(offered_hash) FROM agent_status JOIN agents ON id = agent_id WHERE fleet = $1`;
  await eventually(async () => expect(await countOf(offered)).toBe(CROWD));

  const offer = await agents[0].offerOf('a');
  const reportOf = ({ id }) => `${aConfig('a')}uid: ${id}\npassword: secret-of-${id}\n`;
  allSay((agent) => ({ ...configStatus('applied', offer), ...effective({ '': reportOf(agent) }) }));
  await fleet.hasStats({ inSync: CROWD });
  const stored = `SELECT count(*) FROM agent_documents d JOIN agents ON id = agent_id
    WHERE fleet = $1 AND d.kind = 'effective_config'
      AND content -> 0 ->> 'body' LIKE '%uid: ' || id || '_password: "[REDACTED]"_'`;
  await eventually(async () => expect(await countOf(stored)).toBe(CROWD));
});
