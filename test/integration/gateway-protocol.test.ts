import { ulid, ulidToUUID } from 'ulid';
import { describe, expect, test } from 'vitest';
import { AgentCapability, AgentFlag, ServerFlag } from '../../src/opamp/protocol.js';
import { newUid, uidToText } from '../../src/opamp/uid.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, asksForFullState, CAPABILITIES, configStatus } from '../support/raw-agent.js';
import { described, effective, health } from '../support/raw-agent.js';
import { OURS, RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { membersOf, showsFiles } from '../support/stored.js';

const stack = useStack({ processes: ['api,gateway'] });

const badRequest = (pattern) => ({ type: 'bad_request', message: expect.stringMatching(pattern) });

describe.each(TRANSPORTS)('over %s', (transport) => {
  async function connected(options = {}) {
    const fleet = await aFleet(stack);
    return { fleet, agent: await aRawAgent(fleet, { transport, ...options }) };
  }

  test('every message is answered under its uid, and the first with our capabilities', async () => {
    const { agent } = await connected();
    expect(agent.received).toEqual([{ instanceUid: agent.uid, capabilities: OURS }]);

    agent.sequence -= 1n;
    expect(await agent.send()).toMatchObject({ instanceUid: agent.uid });
  });

  test('a goodbye makes an agent offline without any timeout, and it can come back', async () => {
    const { fleet, agent } = await connected();

    expect(await agent.send({ disconnect: true })).toEqual({ instanceUid: agent.uid });
    await fleet.shows(agent, { online: false, healthy: null });

    expect(asksForFullState(await agent.send())).toBe(false);
    await fleet.shows(agent, { online: true, healthy: true });
  });

  test('a ULID in text is a uid and is echoed as sent, and other lengths are refused', async () => {
    const text = ulid();
    const { fleet, agent } = await connected({ uid: Buffer.from(text) });
    await fleet.deploy('a');
    await agent.applies('a');
    await fleet.shows(agent, { id: ulidToUUID(text).toLowerCase() });
    expect(new Set(agent.received.map(({ instanceUid }) => `${instanceUid}`))).toEqual(
      new Set([text]),
    );

    for (const uid of [Buffer.alloc(15, 1), Buffer.alloc(17, 1), Buffer.alloc(26, '!')]) {
      const reply = await new RawAgent(fleet, { transport, uid }).send();
      expect(reply).toEqual({ instanceUid: uid, error: badRequest(/Send 16 bytes/) });
    }
  });

  test('an agent that asks for a uid gets one, and is listed only under that', async () => {
    const { fleet, agent } = await connected({ state: { flags: AgentFlag.RequestInstanceUid } });
    const [{ instanceUid, newInstanceUid }] = agent.received;
    expect(instanceUid).toEqual(agent.uid);

    agent.uid = newInstanceUid;
    expect(await agent.send()).toEqual({ instanceUid: newInstanceUid, capabilities: OURS });
    expect(await membersOf(stack, fleet)).toMatchObject([{ id: uidToText(newInstanceUid) }]);
  });

  test('a part that is left out stays, and one that is sent replaces the last whole', async () => {
    const components = { a: health(true).health };
    const state = { ...health(true, '', components), ...effective({ a: 'a: 1', b: 'b: 1' }) };
    const { fleet, agent } = await connected({ attributes: { old: 1 }, state });

    await agent.send(described({ new: 2 }));
    const shown = await fleet.shows(agent, {
      attributes: { new: 2 },
      health: { components: { a: {} } },
    });
    expect(shown.attributes).toEqual({ 'service.name': 'otelcol', new: 2 });

    await agent.send({ ...health(false, 'ill'), ...effective({ b: 'b: 2' }) });
    expect((await fleet.shows(agent, { error: 'ill' })).health.components).toEqual({});
    await showsFiles(stack, agent, [{ key: 'b', body: 'b: 2' }]);
  });

  test.each([0n, 2n ** 53n, 2n ** 64n - 9n])(
    'a gap of one after number %s gets one request for the full state',
    async (sequence) => {
      const { agent } = await connected({ sequence });
      await agent.heartbeats(2);
      expect(agent.fullStateRequests).toBe(0);

      agent.sequence += 1n;
      expect(asksForFullState(await agent.send())).toBe(true);
      await agent.send(agent.fullState());
      await agent.heartbeats(2);
      expect(agent.fullStateRequests).toBe(1);
    },
  );

  test('requests for the full state end, even if an agent never counts or describes itself', async () => {
    const { fleet, agent } = await connected();
    await agent.send({ sequenceNum: 0n });
    await agent.send(agent.fullState({ sequenceNum: 0n }));
    expect(agent.fullStateRequests).toBe(1);

    const mute = new RawAgent(fleet, { transport });
    await mute.heartbeats(10);
    expect(mute.fullStateRequests).toBe(3);

    const nameless = new RawAgent(await aFleet(stack, { token: { identity: ['host.name'] } }), {
      transport,
    });
    await nameless.heartbeats(10);
    expect(nameless.fullStateRequests).toBe(3);
  });

  test('only what an agent announces is used, and capabilities of 0 change nothing', async () => {
    const capabilities = AgentCapability.ReportsStatus | AgentCapability.ReportsEffectiveConfig;
    const { fleet, agent } = await connected({ capabilities });
    const witness = await aRawAgent(fleet);
    await fleet.deploy('a');
    await witness.offerOf('a');
    await agent.send();
    expect(agent.offers).toEqual([]);
    expect((await stack.api.call('POST', `/agents/${agent.id}/actions/restart`)).status).toBe(412);

    agent.capabilities = CAPABILITIES;
    await agent.send();
    agent.capabilities = 0;
    await agent.applies('a');
    await fleet.deploy('b');
    await agent.offerOf('b');
  });

  test('a restart command comes once, and alone in its message', async () => {
    const { fleet, agent } = await connected();
    await fleet.deploy('a');
    await stack.api.post(`/agents/${agent.id}/actions/restart`, {});

    await agent.hears(() => agent.restartCommands > 0);
    await agent.applies('a');
    await agent.restart(configStatus('applied', agent.offers[0]));
    await agent.send();

    expect(agent.received.filter(({ restart }) => restart)).toEqual([
      { instanceUid: agent.uid, capabilities: OURS, restart: true },
    ]);
  });

  test('the reported hash decides on an offer, and the effective config never does', async () => {
    const { fleet, agent } = await connected();
    await fleet.deploy('a');
    const offer = await agent.applies('a');

    await agent.send(effective({ '': aConfig('other') }));
    await agent.restart(configStatus('applying', offer));
    await agent.heartbeats(2);
    expect(agent.offered).toEqual(['a']);

    await agent.restart();
    expect(agent.offered).toEqual(['a', 'a']);
  });

  test('an agent that reports no config status gets a config once for each of its runs', async () => {
    const capabilities = CAPABILITIES & ~AgentCapability.ReportsRemoteConfig;
    const state = { remoteConfigStatus: undefined };
    const { fleet, agent } = await connected({ capabilities, state });
    await fleet.deploy('a');
    await agent.offerOf('a');
    await agent.heartbeats(5);
    expect(agent.offered).toEqual(['a']);

    await agent.restart(state);
    await agent.heartbeats(5);
    expect(agent.offered).toEqual(['a', 'a']);
  });

  test('components are asked for once for each build, and empty maps mean unknown', async () => {
    const hash = newUid();
    const components = { receivers: { otlp: 'otlpreceiver v0.159.0' }, exporters: { debug: '' } };
    const capabilities = CAPABILITIES | AgentCapability.ReportsAvailableComponents;
    const options = { transport, capabilities, state: { availableComponents: { hash } } };
    const { fleet, agent } = await connected(options);
    expect(agent.received[0].flags).toBe(ServerFlag.ReportAvailableComponents);
    await fleet.shows(agent, { healthy: true, build: null });

    expect((await agent.send({ availableComponents: { hash, components } })).flags).toBeUndefined();
    const { build } = await fleet.shows(agent, { build: expect.any(String) });
    const twin = await aRawAgent(fleet, options);
    expect(twin.received[0].flags).toBeUndefined();
    await fleet.shows(twin, { build });
    expect(await stack.api.get(`/agents/${twin.id}/components`)).toEqual({ build, components });

    const empty = { hash: newUid(), components: { receivers: {}, exporters: {} } };
    expect((await agent.send({ availableComponents: empty })).flags).toBeUndefined();
    await fleet.shows(agent, { build: null });
  });
});
