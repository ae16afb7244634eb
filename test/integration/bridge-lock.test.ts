import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { SimulatedBridge } from '../../src/dev/simulation/index.js';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, described, effective, RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents, databaseText, showsFiles } from '../support/stored.js';
import { until } from '../support/until.js';

const stack = useStack();

const MODE = 'opentelemetry.io/opamp.bridge.mode';
const BY_NAME = {
  description: {
    identifying: { 'service.name': 'io.opentelemetry.operator-opamp-bridge' },
    nonIdentifying: {},
  },
};
const inMode = (mode) => described({ [MODE]: mode });
const OPT_IN = { manage: true, configKey: 'collector.yaml' };

const restart = (agent) => stack.api.call('POST', `/agents/${agent.id}/actions/restart`);

async function aBridge(fleet, options) {
  const bridge = new SimulatedBridge({ ...fleet.connection, hostName: fleet.name, ...options });
  onTestFinished(() => bridge.vanish());
  await bridge.start();
  await fleet.shows(bridge, { kind: 'bridge', fleet: fleet.name, healthy: true });
  return bridge;
}

test('an operator Bridge keeps its resources through a deploy to all and a restart', async () => {
  const fleet = await aFleet(stack, { agents: 1 });
  const bridge = await aBridge(fleet, { resources: { 'ns/a': 'a: 1', 'ns/b': 'b: 1' } });

  await fleet.deploy('a');
  expect(await restart(bridge)).toMatchObject({ status: 412, body: { code: 'bridge_locked' } });
  await until(() => fleet.running('a').length === 1);
  bridge.setAttributes({ later: true });
  await fleet.shows(bridge, { attributes: { later: true } });

  expect(bridge).toMatchObject({ offers: [], restartCommands: 0, deleted: [] });
  await fleet.hasStats({ agents: 1, online: 1, healthy: 1, inSync: 1 });
  await fleet.shows(bridge, { collectorVersion: null, health: { components: { 'ns/a': {} } } });
});

describe.each(TRANSPORTS)('over %s', (transport) => {
  test.each([
    ['known by its service name', BY_NAME, 'unknown', OPT_IN],
    ['in operator mode', inMode('operator'), 'operator', OPT_IN],
    ['in a mode that is not known', inMode(''), 'unknown', OPT_IN],
    ['in standalone mode without the opt-in', inMode('standalone'), 'standalone', {}],
  ])(
    'nothing brings a config or a command to a Bridge %s',
    async (_, state, bridgeMode, bridge) => {
      const fleet = await aFleet(stack, { bridge });
      await fleet.deploy('first-message');
      const agent = await aRawAgent(fleet, { transport, state });
      const collector = await aRawAgent(fleet);
      await fleet.shows(agent, { kind: 'bridge', bridgeMode, fleet: fleet.name });

      expect((await restart(agent)).status).toBe(412);
      await fleet.deploy('push');
      await collector.offerOf('push');
      await agent.heartbeats(2);
      agent.drop();
      await agent.send();
      await agent.restart(state);
      await agent.send();

      expect([agent.offers, agent.restartCommands]).toEqual([[], 0]);
      expect(await auditEvents(stack, { agent: agent.id, action: 'agent.restart' })).toMatchObject([
        { outcome: 'refused', actor: 'admin', after: { code: 'bridge_locked' } },
      ]);
    },
  );
});

test('a rollout and its rollback pass a locked Bridge by', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'a', bridge: OPT_IN });
  const bridge = await aBridge(fleet, { mode: 'operator' });

  const good = await fleet.rollOut('b');
  expect((await good.reaches('completed')).counts.succeeded).toBe(1);
  await (await fleet.rollOut(aConfig('bad', 'fail'))).reaches('rolled_back');

  expect(offersOf(fleet.agents[0])).toEqual(['a', 'b', 'bad', 'b']);
  expect(bridge.offers).toEqual([]);
});

describe('a standalone Bridge', () => {
  test("gets one entry under the fleet's key while the opt-in is on, and never a restart", async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'a' });
    const bridge = await aBridge(fleet, { mode: 'standalone' });
    expect(bridge.offers).toEqual([]);

    await stack.api.patch(fleet.path, { bridge: OPT_IN });
    await fleet.shows(bridge, { config: { status: 'applied', running: fleet.version } });
    expect([...bridge.resources]).toEqual([['collector.yaml', aConfig('a')]]);
    expect((await restart(bridge)).status).toBe(412);
    await showsFiles(stack, bridge, [{ key: 'collector.yaml', body: null }]);
    await fleet.hasStats({ agents: 1, inSync: 1 });

    await stack.api.patch(fleet.path, { bridge: { manage: false } });
    await fleet.deploy('b');
    await fleet.hasStats({ inSync: 1 });
    expect(offersOf(bridge)).toEqual(['a']);
  });

  test('is rolled back to its earlier version, and never to an empty entry', async () => {
    const fleet = await aFleet(stack, { bridge: OPT_IN });
    const bridge = await aBridge(fleet, { mode: 'standalone' });
    async function rollOutAndBack(label) {
      const rollout = await fleet.rollOut(label, { soak: '1m', allowUnknown: true });
      await fleet.shows(bridge, { config: { running: rollout.version } });
      await rollout.act('rollback');
      await rollout.reaches({ state: expect.stringMatching(/^rolled_back|^rollback_failed/) });
    }

    await rollOutAndBack('first');
    await fleet.shows(bridge, { config: { running: await fleet.deploy('stable') } });
    await rollOutAndBack('second');

    expect(offersOf(bridge)).toEqual(['first', 'stable', 'second', 'stable']);
  });
});

test('a collector that comes back as a Bridge is sent nothing while it is being looked up', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet);
  const witness = await aRawAgent(fleet);
  await showsFiles(stack, witness, [{ key: '', body: 'receivers: {}\n' }]);
  await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);
  const blocker = new pg.Client({ connectionString: stack.databaseUrl });
  await blocker.connect();
  onTestFinished(() => blocker.end());
  await blocker.query('BEGIN');
  await blocker.query('SELECT FROM agents WHERE id = $1 FOR SHARE', [agent.id]);

  agent.abandonSocket();
  agent.sequence = 0n;
  const answered = agent.send(agent.fullState(BY_NAME));
  const waiting = `SELECT FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await until(async () => (await stack.sql(waiting)).length > 0);
  await fleet.deploy('a');
  await witness.offerOf('a');
  await blocker.query('COMMIT');
  await answered;

  await fleet.shows(agent, { kind: 'bridge' });
  expect(agent.offers).toEqual([]);
});

test('no body from a Bridge is stored, nor one from an agent not yet described', async () => {
  const fleet = await aFleet(stack);
  const agent = new RawAgent(fleet);

  await agent.send(effective({ 'ns/a': 'spec: before-description' }));
  await agent.send(agent.fullState({ ...BY_NAME, ...effective({ 'ns/a': 'spec: of-a-bridge' }) }));

  await showsFiles(stack, agent, [{ key: 'ns/a', body: null }]);
  expect(await databaseText(stack)).not.toMatch(/before-description|of-a-bridge/);
});

test('recognition purges earlier bodies, and holds until the record is deleted', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet, { state: effective({ a: 'spec: stored-earlier' }) });
  await showsFiles(stack, agent, [{ key: 'a', body: 'spec: stored-earlier' }]);

  await agent.send(inMode('standalone'));
  await fleet.shows(agent, { kind: 'bridge' });
  expect(await databaseText(stack)).not.toContain('stored-earlier');

  await fleet.deploy('a');
  await agent.restart(effective({ b: 'spec: in-disguise' }));
  await showsFiles(stack, agent, [{ key: 'b', body: null }]);
  await fleet.shows(agent, { kind: 'bridge', bridgeMode: 'unknown' });
  expect(await databaseText(stack)).not.toContain('in-disguise');
  expect(agent.offers).toEqual([]);

  await stack.api.delete(`/agents/${agent.id}`);
  await agent.restart();
  await agent.offerOf('a');
});
