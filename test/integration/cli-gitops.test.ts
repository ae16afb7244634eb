import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { WITH_KAFKA, WITHOUT_KAFKA } from '../support/builds.js';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aShell, aShellFor } from '../support/cli.js';
import { aConfig, aKafkaConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aFleetFile, aGitFleet, sync, useRepository, writeFiles } from '../support/git.js';
import { hasBeenOffered } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';
import { NEW, OLD, on } from '../support/upgrades.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/gitops', import.meta.url));

const fixtures = await useFixtures({
  'core-CHANGELOG.md': aChangelog({ [NEW]: {}, [OLD]: {} }, { paired: true }),
  'contrib-CHANGELOG.md': aChangelog({
    [NEW]: { breaking: ['`exporter/kafka`: Drop `topic`. (#33)'] },
    [OLD]: {},
  }),
});
const repository = useRepository();
const gitops = { dir: repository.folder, interval: '1h' };
const stack = useStack({ settings: { gitops, releases: { fixtures } } });
beforeAll(() => until(async () => (await stack.api.get('/releases/status')).state === 'ok'));

const withSecret = (config, secret) =>
  config.replace('  debug:\n', `  debug:\n    password: ${secret}\n`);

/** A copy of the repository's files, as a pull request has them. The server does not see it. */
function aBranchIn(shell, changes = {}) {
  cpSync(repository.folder, join(shell.folder, 'branch'), { recursive: true });
  writeFiles(join(shell.folder, 'branch'), changes);
}

async function storedRows() {
  const tables = ['fleets', 'versions', 'rollouts', 'proposals', 'git_links', 'audit_events'];
  const agents = await stack.sql('SELECT id, fleet, pin FROM agents ORDER BY id');
  const rows = tables.map((table) => stack.sql(`SELECT t::text FROM ${table} t ORDER BY 1`));
  return [agents, ...(await Promise.all(rows))];
}

describe('validate', () => {
  const FAULTY = {
    'a, b/fleet.yml': aFleetFile('a', {
      rules: [{ match: { 'host.name': '*' } }],
      configs: { main: { file: 'main.yaml' } },
    }),
    'a, b/main.yaml': aConfig('main').replace('exporters:\n', 'exporters:\n  otlphttp:\n'),
  };

  test('lists each file with its findings, and fails on a warning only if strict', async () => {
    const shell = aShell();
    writeFiles(shell.folder, FAULTY);

    const { valid, files } = await shell.json('validate .');
    const strict = await shell.run('validate . --strict --github');

    expect(valid).toBe(true);
    expect(files).toMatchObject([
      { path: 'a, b/fleet.yml', agentType: null, warnings: [{ code: 'bridge_selected', line: 7 }] },
      {
        path: 'a, b/main.yaml',
        agentType: 'otelcol',
        warnings: [{ code: 'unused_component' }, { code: 'deprecated_name' }],
        requirements: { state: 'derived' },
      },
    ]);
    expect(strict.code).toBe(1);
    expect(strict.stdout).toContain(
      '::warning file=a%2C b/fleet.yml,line=7,col=7,title=bridge_selected::This rule',
    );
  });

  test('names a file outside the folder by a path that works from here', async () => {
    const shell = aShell();
    aBranchIn(shell, {
      'fleets/a.yaml': aFleetFile('a', { configs: { main: { file: '../shared/main.yaml' } } }),
      'shared/main.yaml': 'receivers: [',
    });
    repository.git('-C', join(shell.folder, 'branch'), 'add', '--all');

    const { code, stderr } = await shell.run('validate branch/fleets');

    expect([code, stderr]).toEqual([1, expect.stringMatching(/^branch\/shared\/main.yaml:1:/)]);
  });
});

describe('plan', () => {
  // First, since the example's rules would match the agents of the others.
  test("the commands of the example's CI job pass on the example", async () => {
    const shell = aShellFor(await stack.user('viewer'));
    cpSync(EXAMPLE, shell.folder, { recursive: true });
    const { jobs } = parse(readFileSync(join(EXAMPLE, '.github/workflows/fleets.yml'), 'utf8'));
    const commands = jobs.check.steps.flatMap(
      ({ run }) => /^tidegate ([^>]*[^> ])/.exec(run)?.[1] ?? [],
    );

    const outputs = await Promise.all(commands.map((command) => shell.output(command)));

    expect(outputs).toEqual([
      expect.stringContaining('fleet payments, valid'),
      expect.stringContaining('### payments: create'),
    ]);
  });

  test('tells a viewer what a branch would do, and changes nothing', async () => {
    const agents = [on(OLD), on(OLD), on(OLD), { build: { ...WITHOUT_KAFKA.build, version: OLD } }];
    const fleet = await aGitFleet(stack, repository, {
      agents,
      main: withSecret(aConfig('old'), 'hunter2'),
    });
    const loose = await aFleet(stack, {
      agents: [on(OLD, { attributes: { 'host.name': '@all' } })],
      rules: [],
    });
    const shell = aShellFor(await stack.user('viewer'));
    aBranchIn(shell, {
      [fleet.file]: aFleetFile(fleet.name, {
        rules: [{ match: { 'labels.fleet': [fleet.name, loose.name] } }],
        rollout: { waves: [{ size: 1 }, { size: '100%', approval: true }] },
        collector: { version: NEW },
        configs: { main: { file: 'main.yaml' } },
        defaults: { otelcol: 'main' },
      }),
      [`${fleet.name}/main.yaml`]: withSecret(aKafkaConfig('new'), 'hunter2'),
    });
    const before = await storedRows();

    const plan = await shell.json('plan branch');
    const [text, markdown] = [
      await shell.output('plan branch'),
      await shell.output('plan branch --markdown'),
    ];

    expect(await storedRows()).toEqual(before);
    const planned = plan.fleets.find(({ name }) => name === fleet.name);
    expect(planned).toMatchObject({
      action: 'update',
      membership: { joining: { total: 1, agents: [{ id: loose.agents[0].id }] } },
      diffs: [{ name: 'main', masked: true, files: [{ added: 2, removed: 1 }] }],
      outlook: [
        { config: 'main', source: 'rollout', agents: 4, changing: 4 },
        { config: 'main', source: 'default', agents: 1, changing: 0 },
      ],
    });
    expect(planned.moves[0].rollout).toMatchObject({
      waves: [{ agents: 1 }, { agents: 3, approval: true }],
      coverage: { total: 5, supported: 4, missing: 1 },
    });
    expect(planned.moves[1].upgrade.impact.affected).toMatchObject([
      { affects: ['exporter/kafka'] },
    ]);
    expect(text).toContain('1 agent would join: @all.');
    expect(text).toContain('Drop `topic`. (exporter/kafka as "kafka" in main (in a rollout), line');
    expect(markdown).toContain('| 2 | 3 | yes |');
    expect(markdown).toMatch(/```diff\n[^`]*\+ {2}kafka:/);
    expect(markdown).not.toContain('@all');
    expect(JSON.stringify(plan) + text + markdown).not.toContain('hunter2');
  });

  test('fails with what only the server knows, and says when nothing would change', async () => {
    const theirs = await aFleet(stack);
    await aGitFleet(stack, repository);
    const shell = aShellFor(stack.api);
    aBranchIn(shell);
    expect(await shell.output('plan branch')).toContain('No changes to');

    shell.write('branch/theirs.yaml', aFleetFile(theirs.name));
    const { code, stdout } = await shell.run('plan branch');

    expect(code).toBe(1);
    expect(stdout).toContain(`branch/theirs.yaml:4: Fleet "${theirs.name}" exists`);
  });
});

describe('export', () => {
  /** It serves versions that are no longer current, by a default, a bundle and a flag. */
  async function aFleetWithHistory() {
    const exportTap = { endpoint: 'https://otlp.example.com', headers: { key: 'tap-secret' } };
    const agents = [WITH_KAFKA, { ...WITH_KAFKA, attributes: { ring: 1.5 } }];
    const settings = { rollout: { soak: '0s' }, collector: { version: '0.900.0' }, exportTap };
    const fleet = await aFleet(stack, { agents, ...settings });
    const { api } = stack;
    await fleet.deploy(`\uFEFF${aConfig('served')}`.replaceAll('\n', '\r\n'));
    await fleet.hasStats({ inSync: 2 });
    await fleet.save('flagged');
    await api.post(`${fleet.path}/configs/Main/versions`, {
      body: 'extensions: {}\n',
      fragment: true,
    });
    const entries = ['main', 'Main'].map((config, at) => ({ key: `${at}.yaml`, config }));
    const bundle = await api.post(`${fleet.path}/bundles/main/versions`, { entries });
    const variants = [{ name: 'on', version: bundle.id, match: { ring: '1.5' } }];
    await api.put(`${fleet.path}/flags/trial`, { enabled: true, variants });
    await hasBeenOffered(fleet.agents[1], ['served', 'flagged']);
    await api.post(`${fleet.path}/configs/tg/versions`, {
      agentType: 'telegraf',
      body: '[[inputs.cpu]]\n[[outputs.file]]\n',
    });
    return fleet;
  }

  test('adopting an export sends no agent an offer, and leaves a live rollout alone', async () => {
    const fleet = await aFleetWithHistory();
    const rollout = await fleet.rollOut('draft', { waves: [{ size: 1, approval: true }] });
    await rollout.reaches('waiting_approval');
    const shell = aShellFor(stack.api);
    const state = async () => {
      const { git, ...rest } = await fleet.get();
      return [rest, await stack.api.get(`${fleet.path}/flags`), fleet.agents.map(offersOf)];
    };
    await fleet.hasStats({ inSync: 2 });
    const before = await state();

    await shell.output(['fleets', 'export', repository.folder, '--fleet', fleet.name]);
    const { fleets } = await shell.json(`plan ${repository.folder}`);
    const revision = repository.commit();
    const synced = await shell.run('gitops sync');

    expect(fleets.find(({ name }) => name === fleet.name)).toMatchObject({
      action: 'adopt',
      definition: [],
      moves: [],
    });
    expect(synced.stderr).toContain(`✓ synced ${revision.slice(0, 12)}`);
    expect(await state()).toEqual(before);
    expect((await rollout.get()).state).toBe('waiting_approval');
    expect(repository.git('log', '--patch')).not.toContain('tap-secret');
    expect(await shell.output(`fleets show ${fleet.name}`)).toContain(`${fleet.name}/fleet.yaml`);
    // An offer of the adoption's would have to arrive before this one.
    await rollout.act('approve', { wave: 1 });
    await rollout.reaches('completed');
    expect(fleet.agents.map(offersOf)).toEqual([
      ['served', 'draft'],
      ['served', 'flagged'],
    ]);
  });

  test('warns of secrets, keeps them from a viewer, and overwrites nothing', async () => {
    const fleet = await aFleet(stack);
    await fleet.deploy(withSecret(aConfig('main'), 'hunter2'));
    const viewer = await stack.user('viewer');
    const [mine, theirs] = [aShellFor(stack.api), aShellFor(viewer)];
    const command = `fleets export out --fleet ${fleet.name}`;

    expect((await mine.run(command)).stderr).toContain('seem to be secrets in main');
    expect(await mine.run(command)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('--force'),
    });
    expect(await theirs.run(command)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('may not see'),
    });
    expect(JSON.stringify(await viewer.get(`${fleet.path}/export`))).not.toContain('hunter2');
  });
});

test('a folder is synced as it is on disk, and a refusal is told with file and line', async () => {
  const shell = aShellFor(await stack.user('operator'));
  repository.write({ 'draft.yaml': aFleetFile('draft') });
  expect(await sync(stack.api)).toMatchObject({
    revision: expect.stringMatching(/^files-/),
    commit: null,
  });

  repository.write({ 'draft.yaml': aFleetFile('draft', { ruels: [] }) });
  const { code, stderr } = await shell.run('gitops sync');

  expect(code).toBe(1);
  expect(stderr).toMatch(/^draft.yaml:6:3: error: spec.ruels: Unknown key. Did you mean "rules"\?/);
  expect(await shell.output('gitops status')).toMatch(/State +failing[^]*\ndraft +draft.yaml/);
});
