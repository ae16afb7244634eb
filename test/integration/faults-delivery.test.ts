import { describe, expect, test } from 'vitest';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, configStatus, described, health, TRANSPORTS } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { membersOf } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({ settings: { upkeepInterval: '1s' } });

describe.each(TRANSPORTS)('over %s', (transport) => {
  test('a config that failed is offered once, shows its error, and does not block the next', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, { transport });
    await fleet.deploy('b');

    const offer = await agent.offerOf('b');
    await agent.send(configStatus('applying', offer));
    await agent.heartbeats(3);
    await agent.send(configStatus('failed', offer, 'boom'));
    await agent.heartbeats(10);
    await fleet.shows(agent, { config: { status: 'failed', error: 'boom' } });

    await fleet.deploy('c');
    await agent.applies('c');
    expect(agent.offered).toEqual(['b', 'c']);
    await fleet.shows(agent, { config: { status: 'applied', error: null } });
  });

  test('a config that is never acknowledged is resent sparingly, and its rollout times out', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, { transport });
    const running = await fleet.deploy('a');
    const first = await agent.applies('a');
    await fleet.hasStats({ inSync: 1 });
    const [, receivers, rest] = /^(receivers:.*?)(processors:.*)$/s.exec(aConfig('a'));

    const policy = { applyTimeout: '500ms', onFailure: 'pause' };
    const rollout = await fleet.rollOut(rest + receivers, { ...policy, allowUnknown: true });
    await agent.hears(() => !agent.offers.at(-1).hash.equals(first.hash));
    await agent.heartbeats(50);

    expect(agent.offers.length - 1).toBe(transport === 'http' ? 18 : 1);
    const { counts, failures } = await rollout.reaches('paused');
    expect(counts).toMatchObject({ succeeded: 0, failed: 1 });
    expect(failures[0].error).toContain('500ms');
    await fleet.shows(agent, { config: { running, status: 'pending' } });
  });
});

test('a canary that says APPLIED and then crashes is no success, and the config goes no further', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'a' });
  const canary = await aRawAgent(fleet, { attributes: { ring: 'canary' } });
  await canary.applies('a');
  await fleet.hasStats({ inSync: 3 });

  const waves = [{ match: { ring: 'canary' } }];
  const rollout = await fleet.rollOut('b', {
    waves,
    soak: '1m',
    onFailure: 'pause',
    allowUnknown: true,
  });
  await canary.applies('b');
  await canary.send(health(false, 'exit code=1'));

  await fleet.shows(canary, { healthy: false, error: 'exit code=1' });
  const { counts, failures } = await rollout.reaches('paused');
  expect(counts).toMatchObject({ succeeded: 0, failed: 1 });
  expect(failures).toMatchObject([{ error: 'exit code=1' }]);
  expect(fleet.everOffered('b')).toEqual([]);
});

describe('when a config changes the attribute that chose it', () => {
  const TYPE_AFTER = { a: 'vector', b: 'otelcol' };

  test.each([
    ['on one connection', () => {}],
    ['and reconnects each time', (agent) => agent.drop()],
  ])('an agent that keeps flipping %s is held still, until a retry', async (_how, between) => {
    const fleet = await aFleet(stack);
    const body = 'sources: {}\n# key: config, value: b\n';
    const path = `${fleet.path}/configs/other/versions`;
    const { id: version } = await stack.api.post(path, { body, agentType: 'vector' });
    await stack.api.post(`${fleet.path}/actions/deploy`, { version });
    await fleet.deploy('a');
    const agent = await aRawAgent(fleet);

    for (let answered = 0; answered < Math.min(agent.offers.length, 20); answered++) {
      const type = TYPE_AFTER[agent.offered[answered]];
      await agent.send(configStatus('applied', agent.offers[answered]));
      between(agent);
      if (!agent.line) await fleet.shows(agent, { online: false });
      await agent.send(described({ 'tidegate.agent.type': type }));
    }

    expect(agent.offered).toEqual(['a', 'b', 'a', 'b']);
    await fleet.shows(agent, { config: { flapping: true } });
    const { steps } = await stack.api.get(`/agents/${agent.id}/explain`);
    expect(steps.at(-1)).toMatchObject({ step: 'hold', reason: expect.stringMatching(/flapping/) });

    await stack.api.post(`/agents/${agent.id}/actions/retry-config`, {});
    await agent.applies('a');
    await fleet.shows(agent, { config: { flapping: false, status: 'applied' } });
  });

  test("an agent stays in its fleet, although another fleet's rules now match it", async () => {
    const [x, y] = [await aFleet(stack), await aFleet(stack)];
    for (const fleet of [x, y]) {
      await stack.api.put(`${fleet.path}/rules`, { rules: [{ match: { tier: fleet.name } }] });
    }
    await x.deploy('a');
    await y.deploy('b');
    const agent = await aRawAgent(x, { attributes: { tier: x.name } });
    await agent.applies('a');

    await agent.send(described({ tier: y.name }));
    await x.shows(agent, { fleet: x.name, attributes: { tier: y.name } });
    await x.deploy('c');
    await agent.applies('c');

    expect(agent.offered).toEqual(['a', 'c']);
  });
});

test('a config that was read back masked cannot be saved, so no agent gets the mask', async () => {
  const fleet = await aFleet(stack, { agents: 1 });
  const withPassword = `${aConfig('a')}extensions:\n  basicauth:\n    password: hunter2-real\n`;
  const version = await fleet.deploy(withPassword);
  const viewer = await stack.user('viewer');
  const [{ body: masked }] = (await viewer.get(`/versions/${version}`)).files;
  expect(masked).not.toContain('hunter2-real');

  const refusal = await stack.api.call('POST', `${fleet.path}/configs/main/versions`, {
    body: masked.replace('value: a', 'value: b'),
  });
  expect(refusal).toMatchObject({ status: 422, body: { code: 'invalid_config' } });

  const [agent] = fleet.agents;
  const [{ body: whole }] = (await stack.api.get(`/versions/${version}`)).files;
  await fleet.deploy(whole.replace('value: a', 'value: b'));
  await until(() => offersOf(agent).includes('b'));
  for (const { text } of agent.offers) expect(text).toContain('password: hunter2-real');
});

test('a config is delivered byte for byte, whatever a round trip through YAML would change', async () => {
  const body = `# Nothing here may be tidied: größe ✓\r
receivers:
  zipkin:
  jaeger: null
  otlp: {protocols: {http: }}\x20\x20
  prometheus:
    config:
      scrape_configs:
        - job_name: 'pods'
          relabel_configs: [{action: labelmap, regex: "pod_(.+)"}, {target_label: a, replacement: "$$1"}]
exporters: {debug: }
service:
  telemetry: {metrics: {address: "\${env:NODE_IP}:9464"}}
  pipelines:
    logs: {receivers: [otlp], exporters: [debug]}
    metrics: {receivers: [prometheus], processors: , exporters: [debug]}
    traces: {receivers: [zipkin], processors: [], exporters: [debug]}`;
  const fleet = await aFleet(stack);
  await fleet.deploy(body);

  for (const transport of TRANSPORTS) {
    const { offers } = await aRawAgent(fleet, { transport });
    expect(offers.map(({ files }) => files)).toEqual([
      [{ key: 'tidegate.yaml', body: Buffer.from(body), contentType: 'text/yaml' }],
    ]);
  }
});

// Here because it needs a worker, which the other gateway tests leave out.
test("an agent is removed after its token's retention, unless online or an explicit member", async () => {
  const fleet = await aFleet(stack, { token: { retention: '500ms' } });
  const patient = await aFleet(stack);
  const loose = await aFleet(stack, { token: { retention: '500ms', labels: {} } });
  const [online, gone] = [await aRawAgent(fleet), await aRawAgent(fleet)];
  const [kept, chosen] = [await aRawAgent(patient), await aRawAgent(loose)];
  await stack.api.post('/fleets', { name: `${loose.name}-chosen`, members: [chosen.id] });

  for (const agent of [kept, chosen, gone]) {
    agent.drop();
    await fleet.shows(agent, { online: false });
  }

  await eventually(async () =>
    expect(await membersOf(stack, fleet)).toMatchObject([{ id: online.id }]),
  );
  await fleet.shows(kept, { fleet: patient.name });
  await fleet.shows(chosen, { fleet: `${loose.name}-chosen` });
});
