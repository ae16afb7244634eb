import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { WITH_KAFKA, WITHOUT_KAFKA } from '../support/builds.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, described, effective } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { until } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway'] });

const KAFKA = 'exporters:\n  kafka:\nservice:\n  pipelines:\n    logs:\n      exporters: [kafka]\n';
const BASE_AND_KAFKA = { '20-kafka.yaml': 'kafka', '10-base.yaml': 'main' };

const save = (fleet, name, body, fields = {}) =>
  stack.api.post(`${fleet.path}/configs/${name}/versions`, { body, ...fields });
const deploy = (fleet, { id }) =>
  stack.api.call('POST', `${fleet.path}/actions/deploy`, { version: id });
const filesOf = ({ files }) => files.map(({ key, body }) => [key, body.toString()]);

function bundle(fleet, configsByKey, fields = {}) {
  const entries = Object.entries(configsByKey).map(([key, config]) => ({ key, config }));
  return stack.api.call('POST', `${fleet.path}/bundles/main/versions`, { entries, ...fields });
}

async function aFleetWithParts(options) {
  const fleet = await aFleet(stack, options);
  await fleet.save('base');
  await save(fleet, 'kafka', KAFKA, { fragment: true });
  return fleet;
}

describe('a bundle', () => {
  test('ships the versions that were current when it was saved, in one offer', async () => {
    const fleet = await aFleetWithParts();
    const agent = await aRawAgent(fleet);
    const { body: first } = await bundle(fleet, BASE_AND_KAFKA);
    const edited = await fleet.save('edited');

    await deploy(fleet, first);
    expect(filesOf(await agent.offerOf('base'))).toEqual([
      ['10-base.yaml', aConfig('base')],
      ['20-kafka.yaml', KAFKA],
    ]);

    const { body: second } = await bundle(fleet, BASE_AND_KAFKA, { message: 'Take the edit' });
    expect(second.entries[0]).toEqual({ key: '10-base.yaml', config: 'main', version: edited });
    expect(await stack.api.get(`${fleet.path}/bundles/main`)).toMatchObject({
      current: second.id,
      deployed: first.id,
    });
    expect(await stack.api.get(`${fleet.path}/configs/main`)).toMatchObject({
      current: edited,
      deployed: null,
    });
    expect((await stack.api.get(`/versions/${second.id}/diff`)).files).toMatchObject([
      { change: 'changed' },
      { change: 'unchanged' },
    ]);
    expect(await auditEvents(stack, { fleet: fleet.name, action: 'bundle.save' })).toHaveLength(2);
    expect(agent.offers).toHaveLength(1);
  });

  test('says which entry requires each component, and can be the target of a flag', async () => {
    const fleet = await aFleetWithParts({ agents: [WITH_KAFKA, WITHOUT_KAFKA] });
    const { id, requirements } = (await bundle(fleet, BASE_AND_KAFKA)).body;

    expect(requirements).toMatchObject({
      state: 'derived',
      requiredBy: { 'exporter/kafka': ['20-kafka.yaml'], 'receiver/otlp': ['10-base.yaml'] },
    });
    const flag = await stack.api.put(`${fleet.path}/flags/trial`, {
      enabled: true,
      variants: [{ name: 'on', version: id }],
    });
    expect(flag.preview).toMatchObject([{ reached: 1, missing: 1 }]);
    await until(() => fleet.agents[0].offers[0]?.files.length === 2);
  });

  test('is checked as it merges, unless it is partial', async () => {
    const fleet = await aFleetWithParts();
    await save(fleet, 'typo', KAFKA.replace('[kafka]', '[kafak]'), { fragment: true });
    const alone = { 'kafka.yaml': 'kafka' };

    expect(await bundle(fleet, { 'a.yaml': 'main', 'b.yaml': 'typo' })).toMatchObject({
      status: 422,
      body: {
        code: 'invalid_config',
        errors: [
          {
            file: 'b.yaml',
            line: 6,
            column: 19,
            message: expect.stringContaining('Did you mean "kafka"'),
          },
        ],
      },
    });
    expect((await bundle(fleet, alone)).status).toBe(422);
    const partial = await bundle(fleet, alone, { partial: true });
    expect((await deploy(fleet, partial.body)).status).toBe(200);
  });

  test('is refused with a reason if its entries do not go together', async () => {
    const fleet = await aFleetWithParts();
    await save(fleet, 'rules', 'RulesVersion: 2\n', { agentType: 'refinery' });
    const detailFor = async (entries) => (await bundle(fleet, entries)).body.detail;

    expect(await detailFor({})).toContain('needs an entry');
    expect(await detailFor({ '../a.yaml': 'main' })).toContain('never a path');
    expect(await detailFor({ 'a.yaml': 'main', 'A.yaml': 'kafka' })).toContain('a key of its own');
    expect(await detailFor({ 'a.yaml': 'kafak' })).toContain('Did you mean "kafka"');
    expect(await detailFor({ 'a.yaml': 'main', 'b.yaml': 'rules' })).toContain('one agent type');
    expect((await stack.api.get(`${fleet.path}/bundles`)).total).toBe(0);
  });

  test('reaches a managed Bridge as one merged entry, with the export tap in it', async () => {
    const fleet = await aFleetWithParts({
      bridge: { manage: true, configKey: 'relay' },
      exportTap: { endpoint: 'http://127.0.0.1:4318' },
    });
    const bridge = await aRawAgent(fleet, {
      state: described({ 'opentelemetry.io/opamp.bridge.mode': 'standalone' }),
    });

    await deploy(fleet, (await bundle(fleet, BASE_AND_KAFKA)).body);
    await bridge.hears(() => bridge.offers.length === 1);

    const [[key, text], ...others] = filesOf(bridge.offers[0]);
    expect([key, others]).toEqual(['relay', []]);
    expect(parse(text).service.pipelines.logs).toMatchObject({
      receivers: ['otlp'],
      exporters: ['kafka', 'otlphttp/tidegate_tap'],
    });
    await deploy(fleet, (await bundle(fleet, { 'kafka.yaml': 'kafka' }, { partial: true })).body);
    expect((await stack.api.get(`/agents/${bridge.id}/explain`)).version).toBeNull();
  });

  test('is saved, saved again, deployed and downloaded from the command line', async () => {
    const fleet = await aFleetWithParts();
    const shell = aShellFor(stack.api);

    await shell.output(`bundles save ${fleet.name} edge 10.yaml=main 20.yaml=kafka`);
    await fleet.save('edited');
    const id = (await shell.output(`bundles save ${fleet.name} edge`)).trim();
    await shell.output(`deploy ${fleet.name} edge`);
    await shell.output(`bundles download ${fleet.name} edge -o files`);

    expect((await fleet.get()).defaults).toEqual({ otelcol: id });
    expect(readFileSync(join(shell.folder, 'files/10.yaml'), 'utf8')).toBe(aConfig('edited'));
  });

  test('stays partial in a new snapshot, unless told otherwise', async () => {
    const fleet = await aFleetWithParts();
    const shell = aShellFor(stack.api);
    const again = `bundles save ${fleet.name} edge`;

    await shell.output(`${again} 10.yaml=main --partial`);

    expect((await shell.json(again)).partial).toBe(true);
    expect((await shell.json(`${again} --no-partial`)).partial).toBe(false);
  });

  test('is refused once a config has changed to a format that its key does not name', async () => {
    const fleet = await aFleet(stack);
    const entries = { 'in.yaml': 'in' };
    await save(fleet, 'in', 'sources: {a: {type: stdin}}\n', { agentType: 'vector' });
    expect((await bundle(fleet, entries)).status).toBe(201);

    await save(fleet, 'in', '[sources.a]\ntype = "stdin"\n');

    expect(await bundle(fleet, entries)).toMatchObject({
      status: 422,
      body: { errors: [{ code: 'key_format_mismatch', file: 'in.yaml' }] },
    });
  });

  test('is suggested when a command misspells its name', async () => {
    const fleet = await aFleetWithParts();
    const shell = aShellFor(stack.api);
    await shell.output(`bundles save ${fleet.name} full 10.yaml=main`);

    const [typo, unknown, elsewhere] = await Promise.all([
      shell.run(`deploy ${fleet.name} ful`),
      shell.run(`deploy ${fleet.name} nothing`),
      shell.run('deploy nowhere full'),
    ]);

    expect(typo).toMatchObject({
      code: 1,
      stderr: `✗ Fleet "${fleet.name}" has no config or bundle "ful". Did you mean "full"?\n`,
    });
    expect(unknown.stderr).toMatch(/configs list.*\n.*bundles list/);
    expect(elsewhere.stderr).toContain('There is no fleet "nowhere"');
  });
});

test('a fragment is listed as one, and a save that forgets to say so is reminded', async () => {
  const fleet = await aFleetWithParts();
  const shell = aShellFor(stack.api);
  const again = `configs save ${fleet.name} kafka -`;

  expect((await shell.json(`${again} --fragment`, { input: KAFKA })).fragment).toBe(true);
  expect(rowsOf(await shell.output(`configs list ${fleet.name}`))).toMatchObject([
    { NAME: 'kafka', FRAGMENT: 'yes' },
    { NAME: 'main', FRAGMENT: 'no' },
  ]);

  const forgetful = await shell.run(again, { input: KAFKA });
  expect(forgetful.stderr).toContain('save this as a fragment');
  expect((await save(fleet, 'kafka', aConfig('whole'))).fragment).toBe(false);
});

test('the builder manifest of a fleet whose needs are not all known says so itself', async () => {
  const fleet = await aFleet(stack);
  await deploy(fleet, await save(fleet, 'main', `${aConfig('a')}connectors: \${file:more.yaml}\n`));

  const { manifest } = await stack.api.get(`${fleet.path}/requirements/builder-manifest`);

  expect(manifest).toMatch(/^# This union is incomplete.*\n# {3}main: .*connectors/);
});

test('a config reaches its agent under the key of its format, and as the agent can read it', async () => {
  const fleet = await aFleet(stack, { token: { agentType: 'fluent-bit' } });
  const agent = await aRawAgent(fleet);
  const classic = '[INPUT]\r\n    Name cpu\r\n[OUTPUT]\r\n    Name stdout\r\n';

  const version = await save(fleet, 'logs', `\uFEFF${classic}`, { agentType: 'fluent-bit' });
  await deploy(fleet, version);
  await agent.hears(() => agent.offers.length === 1);

  expect(version).toMatchObject({
    notes: [],
    requirements: { components: ['input/cpu', 'output/stdout'] },
  });
  expect(filesOf(agent.offers[0])).toEqual([['tidegate.conf', classic]]);
});

describe("an import of an agent's effective config", () => {
  const importFrom = (fleet, agent, fields = {}) =>
    stack.api.call('POST', `${fleet.path}/configs/main/actions/import`, {
      agent: agent.id,
      ...fields,
    });
  const reported = (agent) =>
    until(async () => (await stack.api.get(`/agents/${agent.id}/effective-config`)).reportedAt);

  test("becomes a version without the supervisor's additions", async () => {
    const fleet = await aFleet(stack, {
      agents: [{ localConfig: aConfig('local'), hostName: 'edge-7' }],
    });
    await reported(fleet.agents[0]);

    const version = await aShellFor(stack.api).json(`configs import ${fleet.name} main edge-7`);

    expect(parse(version.files[0].body)).toEqual(parse(aConfig('local')));
    expect(version).toMatchObject({ parent: null, message: expect.stringContaining('edge-7') });
  });

  test('is refused if secrets were masked in it, and a dry run gives the text to complete', async () => {
    const fleet = await aFleet(stack);
    const body = aConfig('local').replace('  debug:\n', '  debug:\n    password: hunter2\n');
    const agent = await aRawAgent(fleet, { state: effective({ '': body }) });
    await reported(agent);

    expect(await importFrom(fleet, agent)).toMatchObject({
      status: 422,
      body: { detail: expect.stringContaining('dry run'), errors: [{ line: 11 }] },
    });
    expect((await importFrom(fleet, agent, { dryRun: true })).body.body).toContain('[REDACTED]');
    expect((await stack.api.get(`${fleet.path}/configs`)).total).toBe(0);
  });

  test('asks for --key if the agent reports several files', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, {
      state: effective({ a: aConfig('a'), b: aConfig('b') }),
    });
    await reported(agent);
    const shell = aShellFor(stack.api);
    const line = `configs import ${fleet.name} main ${agent.id}`;

    expect((await shell.run(line)).stderr).toMatch(/reports the files "a", "b".*--key/);
    expect((await shell.json(`${line} --key b`)).files[0].body).toBe(aConfig('b'));
  });

  test('says why there is nothing to take from a Bridge, or from an agent that reports none', async () => {
    const fleet = await aFleet(stack);
    const bridge = await aRawAgent(fleet, {
      state: described({ 'opentelemetry.io/opamp.bridge.mode': 'operator' }),
    });
    const silent = await aRawAgent(fleet, { state: effective({}) });

    expect((await importFrom(fleet, bridge)).body.code).toBe('bridge_locked');
    expect((await importFrom(fleet, silent)).body.code).toBe('no_effective_config');
  });
});
