import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { startSimulation } from '../../src/dev/simulation/index.js';
import {
  buildReport,
  hashOnly,
  UNKNOWN_BUILD,
  WITH_KAFKA,
  WITHOUT_KAFKA,
} from '../support/builds.js';
import { aShellFor } from '../support/cli.js';
import { aConfig, aKafkaConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aRawAgent, described } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway'] });

const covers = (version, counts) =>
  eventually(async () => {
    const coverage = await stack.api.get(`/versions/${version}/coverage`);
    expect(coverage).toMatchObject(counts);
    return coverage;
  });
const deploy = (fleet, request) => stack.api.call('POST', `${fleet.path}/actions/deploy`, request);
const save = (fleet, name, request) =>
  stack.api.post(`${fleet.path}/configs/${name}/versions`, request);

describe('coverage', () => {
  test('of 500 agents is 480 supported, 12 missing and 8 unknown', async () => {
    const fleet = await aFleet(stack);
    for (const [count, build] of [
      [480, WITH_KAFKA],
      [12, WITHOUT_KAFKA],
      [8, UNKNOWN_BUILD],
    ]) {
      const { agents } = await startSimulation({ ...fleet.connection, count, ...build });
      onTestFinished(() => agents.forEach((agent) => agent.vanish()));
    }

    const version = await fleet.save(aKafkaConfig('a'));

    const coverage = await covers(version, { total: 500, supported: 480, missing: 12, unknown: 8 });
    expect(coverage.missingByComponent).toEqual({ 'exporter/kafka': 12 });
    expect(coverage.builds).toMatchObject([
      { agents: 480, verdict: 'supported' },
      {
        agents: 12,
        missing: ['exporter/kafka'],
        collectorVersions: ['0.165.0'],
        sample: { length: 5 },
      },
      { agents: 8, build: null },
    ]);
    const panel = await aShellFor(stack.api).output(`configs coverage ${fleet.name} main`);
    expect(panel).toContain('480/500 supported, 12 missing a component, 8 unknown');
    expect(panel).toMatch(/exporter\/kafka +tidegate\.yaml +12/);
  });

  test('counts a bare hash and empty lists as unknown, and leaves out what runs no config', async () => {
    const fleet = await aFleet(stack);
    const empty = {
      availableComponents: { hash: Buffer.from('e'), components: { exporters: {} } },
    };
    const states = [
      hashOnly(buildReport('exporter/unheard')),
      empty,
      { ...buildReport(), ...described({ 'opentelemetry.io/opamp.bridge.mode': 'operator' }) },
      described({ 'telemetry.sdk.language': 'go' }),
      described({ 'tidegate.agent.type': 'vector' }),
      buildReport(),
    ];
    for (const state of states) await aRawAgent(fleet, { state });

    await covers(await fleet.save('a'), { total: 3, supported: 1, missing: 0, unknown: 2 });
  });

  test('forgets the build of an agent that starts again and reports none', async () => {
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, { state: buildReport() });
    const version = await fleet.save('a');
    await covers(version, { supported: 1 });

    await agent.restart();

    await covers(version, { supported: 0, unknown: 1 });
  });

  test("works in another agent type's own vocabulary", async () => {
    const fleet = await aFleet(stack, { token: { agentType: 'telegraf' } });
    await aRawAgent(fleet, { state: buildReport('input/cpu', 'output/file') });
    await aRawAgent(fleet, { state: buildReport('input/cpu') });

    const { id } = await save(fleet, 'metrics', {
      agentType: 'telegraf',
      body: '[[inputs.cpu]]\n[[outputs.file]]\n',
    });

    await covers(id, { supported: 1, missing: 1, missingByComponent: { 'output/file': 1 } });
  });

  test("learns a rename from any fleet's build, and the gate follows", async () => {
    const module = 'example.com/acmelakeexporter v1.2.0';
    const fleet = await aFleet(stack);
    const agent = await aRawAgent(fleet, { state: buildReport(`exporter/acme_lake ${module}`) });
    const version = await fleet.save(aKafkaConfig('lake').replace('kafka', 'acmelake'));
    await stack.api.put(`${fleet.path}/flags/lake`, {
      enabled: true,
      variants: [{ name: 'on', version }],
    });
    await covers(version, { missing: 1 });

    const both = buildReport(`exporter/acme_lake ${module}`, `exporter/acmelake ${module}`);
    await aRawAgent(await aFleet(stack), { state: both });

    await covers(version, { supported: 1 });
    await agent.offerOf('lake');
  });
});

describe('a deploy', () => {
  test('with partial coverage warns, and reaches the builds that lack something too', async () => {
    const fleet = await aFleet(stack, { agents: [WITH_KAFKA, WITHOUT_KAFKA] });

    const { status, body } = await deploy(fleet, { version: await fleet.save(aKafkaConfig('a')) });

    expect(status).toBe(200);
    expect(body.warnings).toMatchObject([{ code: 'partial_coverage', agents: 1 }]);
    await until(() => fleet.everOffered('a').length === 2);
  });

  test('to builds that are all unknown warns, and never blocks', async () => {
    const fleet = await aFleet(stack, { agents: [UNKNOWN_BUILD] });

    expect(await deploy(fleet, { version: await fleet.save(aKafkaConfig('a')) })).toMatchObject({
      status: 200,
      body: {
        warnings: [{ code: 'unknown_coverage', message: expect.stringContaining('1 unknown') }],
      },
    });
  });

  test.each(['config', 'bundle'])(
    'of a %s that no reported build can run takes the phrase',
    async (kind) => {
      const fleet = await aFleet(stack, { agents: [WITHOUT_KAFKA, WITHOUT_KAFKA, UNKNOWN_BUILD] });
      let version = await fleet.save(aKafkaConfig('a'));
      if (kind === 'bundle') {
        const entries = [{ key: 'a.yaml', config: 'main' }];
        version = (await stack.api.post(`${fleet.path}/bundles/all/versions`, { entries })).id;
      }
      const phrase = 'deploy without exporter/kafka';
      const measurement =
        'of 3 agents seen: 2 report manifests, none can run this version; 1 unknown';
      const refusal = {
        code: 'confirmation_required',
        phrase,
        detail: expect.stringContaining(measurement),
      };

      expect(await deploy(fleet, { version })).toMatchObject({ status: 409, body: refusal });
      expect(await deploy(fleet, { version, confirm: 'yes' })).toMatchObject({
        status: 409,
        body: refusal,
      });
      expect((await deploy(fleet, { version, dryRun: true })).body.confirmation).toEqual({
        phrase,
        measurement,
      });
      expect((await fleet.get()).defaults).toEqual({});

      expect((await deploy(fleet, { version, confirm: phrase })).status).toBe(200);
      await until(() => fleet.everOffered('a').length === 3);
      const [event] = await auditEvents(stack, { fleet: fleet.name, action: 'fleet.deploy' });
      expect(event.after).toMatchObject({ version, phrase, measurement });
    },
  );

  test('names the phrase on the command line, and a revert asks for none', async () => {
    const fleet = await aFleet(stack, { agents: [WITHOUT_KAFKA] });
    const version = await fleet.save(aKafkaConfig('a'));
    const shell = aShellFor(stack.api);

    expect(await shell.run(`deploy ${fleet.name} main`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("add --confirm 'deploy without exporter/kafka'"),
    });
    await shell.output([
      'deploy',
      fleet.name,
      'main',
      '--confirm',
      'deploy without exporter/kafka',
    ]);
    await fleet.deploy('b');

    expect(await stack.api.post(`${fleet.path}/actions/revert`, {})).toMatchObject({ version });
  });
});

describe("a fleet's requirements", () => {
  const unionsOf = async (fleet) => (await stack.api.get(`${fleet.path}/requirements`)).items;

  test('grow with an enabled flag, and not with a disabled one', async () => {
    const fleet = await aFleet(stack, { running: 'a' });
    const { id: version } = await save(fleet, 'next', { body: aKafkaConfig('b') });
    const kafka = { name: 'exporter/kafka', requiredBy: ['trial/on'] };

    await stack.api.put(`${fleet.path}/flags/trial`, {
      enabled: false,
      variants: [{ name: 'on', version }],
    });
    expect((await unionsOf(fleet))[0].components).not.toContainEqual(kafka);
    await stack.api.post(`${fleet.path}/flags/trial/actions/enable`, {});
    expect((await unionsOf(fleet))[0].components).toContainEqual(kafka);
  });

  test('have no section for an agent type whose builds lack nothing, and say when they are incomplete', async () => {
    const fleet = await aFleet(stack);
    const rules = await save(fleet, 'rules', { agentType: 'refinery', body: 'RulesVersion: 2\n' });
    const broken = await save(fleet, 'shipper', { agentType: 'vector', body: 'sinks: [\n' });
    await deploy(fleet, { version: rules.id });
    const { warnings } = (await deploy(fleet, { version: broken.id })).body;

    expect(warnings[0].message).toContain(broken.requirements.cause);
    expect(await unionsOf(fleet)).toMatchObject([
      {
        agentType: 'vector',
        complete: false,
        uncounted: [{ name: 'shipper', reason: broken.requirements.cause }],
      },
    ]);
    const { stderr } = await aShellFor(stack.api).run(`fleets requirements ${fleet.name}`);
    expect(stderr).toMatch(/This union is incomplete.*\n +shipper: /);
  });

  test('print as a plain list, and as a builder manifest that names what it lacks', async () => {
    const fleet = await aFleet(stack);
    const modules = ['receiver/otlp', 'processor/attributes', 'exporter/debug'].map(
      (name) => `${name} example.com/${name} v0.165.0`,
    );
    await aRawAgent(fleet, { state: buildReport(...modules) });
    const version = await fleet.save(aConfig('a').replace('  debug:\n', '  debug:\n  inhouse:\n'));
    await covers(version, { missing: 1 });
    await deploy(fleet, { version, confirm: 'deploy without exporter/inhouse' });
    const shell = aShellFor(stack.api);

    expect(await shell.output(`fleets requirements ${fleet.name} --plain`)).toBe(
      'exporter/debug\nexporter/inhouse\nprocessor/attributes\nreceiver/otlp\n',
    );
    const { stdout, stderr } = await shell.run(
      `fleets requirements ${fleet.name} --builder-manifest`,
    );
    expect(parse(stdout).processors).toEqual([
      { gomod: 'example.com/processor/attributes v0.165.0' },
    ]);
    expect(stderr).toContain('no agent has reported a module for exporter/inhouse');
  });
});
