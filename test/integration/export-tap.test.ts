import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { buildReport } from '../support/builds.js';
import { aShellFor } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, configStatus, health } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack();

const filesOf = ({ files }) => files.map(({ key, body }) => [key, body.toString()]);

describe('the export tap', () => {
  const exportTap = {
    endpoint: 'http://127.0.0.1:4318',
    headers: { 'X-Tenant': 'quiet-heron-41' },
  };
  const components = { receivers: ['otlp'], processors: ['attributes'], exporters: ['debug'] };

  test('is one more entry that sorts last, and goes again', async () => {
    const fleet = await aFleet(stack, { running: 'base' });
    const agent = await aRawAgent(fleet);
    const plain = await agent.applies('base');

    await stack.api.patch(fleet.path, { exportTap });
    await agent.hears(() => agent.offers.length === 2);
    const [own, tap] = filesOf(agent.offers[1]);
    expect(own).toEqual(['tidegate.yaml', aConfig('base')]);
    expect(tap[0] > 'zzz').toBe(true);
    expect(parse(tap[1])).toEqual({
      exporters: { 'otlphttp/tidegate_tap': exportTap },
      service: { pipelines: { logs: { exporters: ['debug', 'otlphttp/tidegate_tap'] } } },
    });
    await agent.send(configStatus('applied', agent.offers[1]));
    await fleet.hasStats({ inSync: 1 });

    await stack.api.patch(fleet.path, { exportTap: null });
    await agent.hears(() => agent.offers.length === 3);
    expect(agent.offers[2].hash).toEqual(plain.hash);
  });

  test("never gives its header values back, and keeps them through a client's round trip", async () => {
    const fleet = await aFleet(stack, { agents: 1, running: 'base', exportTap });
    const [agent] = fleet.agents;
    const shown = await fleet.get();
    await stack.api.patch(fleet.path, {
      exportTap: { ...shown.exportTap, endpoint: 'http://127.0.0.1:4319' },
    });
    await until(() => agent.running.includes(':4319'));
    const reported = await eventually(async () => {
      const { files } = await stack.api.get(`/agents/${agent.id}/effective-config`);
      expect(files[0].body).toContain(':4319');
      return files;
    });

    expect(agent.running).toContain('quiet-heron-41');
    const events = await auditEvents(stack, { fleet: fleet.name });
    expect(JSON.stringify([shown, reported, events, stack.logs()])).not.toContain('quiet-heron-41');
    const masked = { exportTap: { headers: { Other: shown.exportTap.headers['X-Tenant'] } } };
    expect((await stack.api.call('PATCH', fleet.path, masked)).body.code).toBe('masked_secret');
  });

  test('counts in coverage and the union, and cannot change during a rollout', async () => {
    const fleet = await aFleet(stack, { agents: [{}, { components }], running: 'base' });
    await stack.api.patch(fleet.path, { exportTap });

    await eventually(async () =>
      expect(await stack.api.get(`/versions/${fleet.version}/coverage`)).toMatchObject({
        supported: 1,
        missingByComponent: { 'exporter/otlphttp': 1 },
      }),
    );
    const [union] = (await stack.api.get(`${fleet.path}/requirements`)).items;
    expect(union.components).toContainEqual({
      name: 'exporter/otlphttp',
      requiredBy: ['export tap'],
    });

    await fleet.rollOut('next', { soak: '1h' });
    const patch = async (body) => (await stack.api.call('PATCH', fleet.path, body)).status;
    expect(await patch({ exportTap: null })).toBe(409);
    expect(await patch({ exportTap: { headers: { 'X-Tenant': 'rotated' } } })).toBe(409);
    expect(await patch({ exportTap })).toBe(200);
    expect(await patch({ rollout: { soak: '1s' } })).toBe(200);
  });

  test('warns of builds that lack its exporter, also in a dry run, and a deploy names it', async () => {
    const fleet = await aFleet(stack, { agents: [{ components }] });
    const version = await fleet.deploy('base');
    const turnOn = `fleets update ${fleet.name} --tap ${exportTap.endpoint}`;
    const shell = aShellFor(stack.api);
    const warning = '1 agent: built without exporter/otlphttp';

    expect((await shell.run(`${turnOn} --dry-run`)).stderr).toContain(warning);
    expect((await fleet.get()).exportTap).toBeNull();
    expect(await auditEvents(stack, { fleet: fleet.name, action: 'fleet.update' })).toEqual([]);

    expect((await shell.run(turnOn)).stderr).toContain(warning);
    const { body } = await stack.api.call('POST', `${fleet.path}/actions/deploy`, { version });
    expect(body.detail).toContain("exporter/otlphttp (for the fleet's export tap) on 1 agent");
  });

  test('shows in the audit log which header was rotated', async () => {
    const fleet = await aFleet(stack, { exportTap });

    await stack.api.patch(fleet.path, { exportTap: { headers: { 'X-Tenant': 'rotated' } } });

    const [event] = await auditEvents(stack, { fleet: fleet.name, action: 'fleet.update' });
    expect(event.after.changedTapHeaders).toEqual(['X-Tenant']);
  });

  test.each(['failed', 'applied'])(
    'that an agent ran without is tried again by a rollback, which succeeds if it is %s',
    async (outcome) => {
      const fleet = await aFleet(stack, { running: 'base' });
      const agent = await aRawAgent(fleet, { state: buildReport('exporter/otlphttp') });
      const answers = async (number, status) => {
        await agent.hears(() => agent.offers.length === number);
        await agent.send({ ...configStatus(status, agent.offers.at(-1), 'boom'), ...health(true) });
      };
      await answers(1, 'applied');
      await stack.api.patch(fleet.path, { exportTap });
      await answers(2, 'failed');
      await answers(3, 'applied');
      await fleet.shows(agent, { config: { status: 'degraded' }, build: expect.any(String) });
      const rollout = await fleet.rollOut('next');
      await agent.offerOf('next');

      await rollout.act('rollback');
      await answers(5, outcome);
      if (outcome === 'failed') await answers(6, 'applied');

      await rollout.reaches('rolled_back');
    },
  );
});
