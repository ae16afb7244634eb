import { describe, expect, test } from 'vitest';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, asksForFullState, configStatus, described } from '../support/raw-agent.js';
import { effective, health, OURS, RawAgent, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents, databaseText, membersOf, showsFiles } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({ processes: ['api', 'gateway'], settings: { logLevel: 'debug' } });

async function aToken(settings) {
  return (await stack.api.post('/enrollment-tokens', { name: 'another', ...settings })).token;
}

describe('enrollment', () => {
  test('labels and type come from the token, and no attribute can stand in for them', async () => {
    const fleet = await aFleet(stack, { token: { agentType: 'vector' } });
    const other = await aFleet(stack);
    const attributes = { 'labels.fleet': other.name, 'tidegate.agent.type': 'telegraf' };

    const agent = await aRawAgent(fleet, { attributes });

    await fleet.shows(agent, { fleet: fleet.name, labels: { fleet: fleet.name }, type: 'vector' });
    await other.shows(await aRawAgent(other, { attributes }), { type: 'telegraf' });
  });

  test('a new uid inherits the offline record with its identity, but never an online one', async () => {
    const fleet = await aFleet(stack, { token: { identity: ['host.name'] } });
    await fleet.deploy('a');
    const attributes = { 'host.name': fleet.name };
    const first = await aRawAgent(fleet, { attributes });
    await first.applies('a');
    await stack.api.patch(`/agents/${first.id}`, { tags: { ring: 'early' } });
    await first.send({ disconnect: true });

    const stranger = await aFleet(stack, { token: { identity: ['host.name'] } });
    await stranger.shows(await aRawAgent(stranger, { attributes }), { tags: {} });
    const heir = await aRawAgent(fleet, { attributes });
    await fleet.shows(first, { instanceUid: heir.id, online: true, tags: { ring: 'early' } });
    expect(heir.offered).toEqual(['a']);

    const twin = await aRawAgent(fleet, { attributes });
    const ids = (await membersOf(stack, fleet)).map(({ id }) => id);
    expect(ids.sort()).toEqual([first.id, twin.id].sort());
  });

  test.each(TRANSPORTS)(
    'another token takes over an agent only after revocation, with the same labels, over %s',
    async (transport) => {
      const fleet = await aFleet(stack);
      await fleet.deploy('a');
      const agent = await aRawAgent(fleet, { transport });
      const offer = await agent.applies('a');
      const successor = await aToken({ labels: { fleet: fleet.name } });
      const foreign = await aToken({ labels: { fleet: 'elsewhere' } });
      async function presents(token) {
        const caller = new RawAgent(fleet, { transport, token, uid: agent.uid });
        return caller.send(caller.fullState(configStatus('applied', offer)));
      }

      expect(await presents(successor)).toEqual({
        instanceUid: agent.uid,
        error: { type: 'bad_request', message: expect.stringMatching(/still valid/) },
      });
      await stack.api.delete(`/enrollment-tokens/${fleet.tokenId}`);
      await fleet.shows(agent, { online: false });
      expect((await presents(foreign)).error.message).toMatch(/other labels/);

      expect(await presents(successor)).toEqual({ instanceUid: agent.uid, capabilities: OURS });
      const shown = await fleet.shows(agent, { online: true, config: { status: 'applied' } });
      expect(shown.enrollmentToken).not.toBe(fleet.tokenId);
    },
  );

  test('an agent that is deleted while connected enrolls anew with its next message', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet);
    await stack.api.patch(`/agents/${agent.id}`, { name: 'named' });
    await stack.api.delete(`/agents/${agent.id}`);

    await until(async () => asksForFullState(await agent.send()));
    await agent.send(agent.fullState());

    await fleet.shows(agent, { fleet: fleet.name, name: agent.id, online: true });
  });
});

test('each agent shows its kind, and only a collector is offered a config', async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('a');
  const cases = [
    ['collector', {}, ['a']],
    ['collector', { capabilities: AgentCapability.ReportsEffectiveConfig }, []],
    ['updater', { attributes: { 'tidegate.updater.for': 'host-1' } }, []],
    ['unknown', { attributes: { 'telemetry.sdk.language': 'nodejs' } }, []],
    ['unknown', { capabilities: AgentCapability.ReportsHealth }, []],
  ];

  for (const [kind, options, offered] of cases) {
    const agent = await aRawAgent(fleet, options);
    await fleet.shows(agent, { kind, fleet: fleet.name });
    expect(agent.offered).toEqual(offered);
  }
});

test.each(TRANSPORTS)(
  'a heartbeat or a repeated report costs no write, over %s',
  async (transport) => {
    const fleet = await aFleet(stack);
    await fleet.deploy('a');
    const agent = await aRawAgent(fleet, { transport, attributes: { a: 1, b: 2 } });
    const witness = await aRawAgent(fleet);
    const state = {
      ...configStatus('applied', agent.offers[0]),
      ...health(true, '', { pipeline: health(true).health }),
    };
    await agent.send(state);
    await fleet.shows(agent, { config: { status: 'applied' } });
    await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);
    const rowVersions = () =>
      stack.sql(
        `SELECT xmin::text FROM agents WHERE id = $1
       UNION ALL SELECT xmin::text FROM agent_status WHERE agent_id = $1
       UNION ALL (SELECT xmin::text FROM agent_documents WHERE agent_id = $1 ORDER BY kind)`,
        [agent.id],
      );
    const before = await rowVersions();

    await agent.heartbeats(20);
    await agent.send(agent.fullState({ ...state, ...described({ b: 2, a: 1 }) }));
    await witness.send(effective({ '': 'later: true' }));
    await showsFiles(stack, witness, [{ key: '', body: 'later: true' }]);

    expect(await rowVersions()).toEqual(before);
  },
);

test('no secret that an agent reports reaches the database or the logs', async () => {
  const fleet = await aFleet(stack);
  await fleet.deploy('a');
  const config = `exporters:
  otlp_http:
    endpoint: https://user:hunter2-url@backend.example
    headers: { Authorization: Bearer hunter2-header }
    api_key: \${env:API_KEY}
    password: hunter2-key
`;
  const error = 'cannot reach postgres://app:hunter2-error@db.example/app';
  const ill = { ...health(false, error).health, status: error };
  const agent = await aRawAgent(fleet, {
    state: effective({ '': config, broken: 'password: [hunter2-broken' }),
  });
  await agent.send({
    health: { ...ill, components: { exporter: ill } },
    ...configStatus('failed', agent.offers[0], error),
  });

  await fleet.shows(agent, { error: expect.stringContaining('@db.example') });
  await showsFiles(stack, agent, [
    { key: '', body: expect.stringContaining('api_key: ${env:API_KEY}') },
    { key: 'broken', body: null },
  ]);
  const kept = (await databaseText(stack)) + stack.logs();
  expect(kept).toContain('backend.example');
  expect(kept.match(/hunter2-\w+/g)).toBeNull();
  expect(kept).not.toContain(fleet.token);
});

test('a restart reaches an online agent, and is refused for one that is offline', async () => {
  const fleet = await aFleet(stack, { agents: 1 });
  const [agent] = fleet.agents;
  const restart = () => stack.api.call('POST', `/agents/${agent.id}/actions/restart`);

  await restart();
  await fleet.shows(agent, { restarts: 1, healthy: true });
  await agent.stop();
  await fleet.shows(agent, { online: false, healthy: null, error: null });

  expect(await restart()).toMatchObject({ status: 409, body: { code: 'agent_offline' } });
  expect(agent.restartCommands).toBe(1);
});

test('a failed config stays held through restarts, until a retry or a new deploy', async () => {
  const fleet = await aFleet(stack, { agents: [{}, { transport: 'http' }], running: 'good' });
  const bad = await fleet.deploy(aConfig('bad', 'fail boom'));
  const config = { desired: bad, running: fleet.version, status: 'degraded', error: 'boom' };
  const offersAre = (agent, labels) => eventually(() => expect(offersOf(agent)).toEqual(labels));
  const once = ['good', 'bad', 'good'];
  for (const agent of fleet.agents) {
    await offersAre(agent, once);
    await fleet.shows(agent, { config });
    await agent.stop();
    await agent.start();
  }

  await stack.server('gateway').kill();
  await stack.server('gateway').start();
  for (const agent of fleet.agents) {
    agent.setAttributes({ back: true });
    await fleet.shows(agent, { attributes: { back: true }, config });
    expect(offersOf(agent)).toEqual(once);
  }

  const [retried, other] = fleet.agents;
  await stack.api.post(`/agents/${retried.id}/actions/retry-config`, {});
  await offersAre(retried, [...once, 'bad', 'good']);
  await stack.api.post(`${fleet.path}/actions/deploy`, { version: bad });
  await offersAre(other, [...once, 'bad', 'good']);
  await fleet.hasStats({ failing: 2 });
  expect(await auditEvents(stack, { fleet: fleet.name, action: 'config.failed' })).toMatchObject([
    { after: { version: bad } },
  ]);
});

test('an effective config that a gateway died before storing is asked for again', async () => {
  const fleet = await aFleet(stack);
  const agent = await aRawAgent(fleet);
  const files = await showsFiles(stack, agent, [{ key: '', body: 'receivers: {}\n' }]);
  agent.drop();
  await fleet.shows(agent, { online: false });
  // What a crash leaves between the write of the status and that of the document.
  await stack.sql('DELETE FROM agent_documents WHERE agent_id = $1', [agent.id]);

  expect(asksForFullState(await agent.send())).toBe(true);
  await agent.send(agent.fullState());

  await showsFiles(stack, agent, files);
  expect(agent.fullStateRequests).toBe(1);
});
