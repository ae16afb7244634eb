import { expect, test } from 'vitest';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/index.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { doTheMainJob } from '../support/cli-job.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';

const stack = useStack();

const GATED = { waves: [{ size: 1 }, { approval: true }] };

test('the main job works by commands alone', async () => {
  const shell = aShellFor(stack.api);
  const printed = await shell.output('tokens create job --label env=test');
  const [token] = printed.split('\n');
  expect(printed).toContain(`\nserver:\n  endpoint: ${stack.opampUrl}\n`);
  shell.write('token', `${token}\n`);

  await doTheMainJob(shell, `--server ${stack.opampUrl} --token-file token`);
});

test('a dry run shows the waves, and a broken config ends the wait with its error', async () => {
  const fleet = await aFleet(stack, { agents: 4, running: 'old' });
  const shell = aShellFor(stack.api);
  await fleet.save(aConfig('bad', 'fail no such exporter'));
  shell.write('policy.yaml', 'soak: 1h\nwaves: [{ size: 1 }, { size: 75%, approval: true }]');
  const start = `rollouts start ${fleet.name} main --policy policy.yaml --soak 0s`;

  const plan = await shell.json(`${start} --dry-run`);
  expect(plan.policy.soak).toBe('0s');
  expect(plan.waves.map(({ agents }) => agents)).toEqual([1, 2, 1]);

  const { code, stdout, stderr } = await shell.run(`${start} --wait --json`);
  expect(code).toBe(1);
  expect(JSON.parse(stdout).state).toBe('rolled_back');
  expect(stderr).toContain('✓ 1 agent back on the config from before');
  expect(stderr).toMatch(/1 agent \(.+\): no such exporter\n→ .*rollouts targets/);
});

test('a wait ends on a timeout or a pause, and a rollback can be waited for', async () => {
  const fleet = await aFleet(stack, { agents: 3, running: 'old' });
  const shell = aShellFor(stack.api);
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');

  expect(await shell.run(`rollouts wait ${rollout.id} --timeout 200ms`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Stopped waiting.*last seen as waiting_approval, at wave 2/),
  });
  expect(await shell.run(`rollouts approve ${rollout.id} --wave 1`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Wave 1 is not waiting for approval'),
  });

  await shell.output(`rollouts pause ${fleet.name} --reason lunch`);
  expect(await shell.run(`rollouts wait ${rollout.id}`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/is paused.*lunch.*\n→ .*rollouts resume/),
  });

  await shell.output(`rollouts rollback ${rollout.id} --wait`);
  expect(fleet.running('old')).toHaveLength(3);
  expect(rowsOf(await shell.output(`rollouts list --fleet ${fleet.name}`))).toMatchObject([
    { ID: rollout.id, STATE: 'rolled_back', AGENTS: '1 restored' },
  ]);
});

test('a deploy waits neither for offline nor for read-only members', async () => {
  const capabilities = SUPERVISOR_CAPABILITIES & ~AgentCapability.AcceptsRemoteConfig;
  const fleet = await aFleet(stack, { agents: [{}, {}, {}, { capabilities }] });
  await fleet.agents[0].stop();
  await fleet.hasStats({ online: 3 });
  const version = await fleet.save('new');

  const { code, stderr } = await aShellFor(stack.api).run(`deploy ${fleet.name} main --wait`);

  expect(stderr).toContain(`✓ 2 agents confirmed version ${version}`);
  expect(stderr).toContain('! did not wait for 2 members');
  expect(code).toBe(0);
});

test('a deploy that agents reject, or that nobody can confirm, is no success', async () => {
  const [fleet, empty] = [await aFleet(stack, { agents: 2, running: 'old' }), await aFleet(stack)];
  const shell = aShellFor(stack.api);
  await fleet.save(aConfig('bad', 'fail out of memory'));
  await empty.save('new');

  const [rejected, unheard] = await Promise.all(
    [fleet, empty].map(({ name }) => shell.run(`deploy ${name} main --wait`)),
  );

  expect(rejected.stderr).toMatch(/0 of 2 confirmed, 2 failed\.\n {2}2 agents .*: out of memory/);
  expect(rejected.stderr).toContain(`deploy ${fleet.name} ${fleet.version} --wait`);
  expect(unheard.stderr).toContain(`No member of ${empty.name} is online and able to confirm`);
  expect([rejected.code, unheard.code]).toEqual([1, 1]);
  expect(await shell.json(`fleets revert ${fleet.name}`)).toMatchObject({ version: fleet.version });
});

test('a wait outlasts a restart of the server, and tells when a deploy takes over', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', GATED);
  const watcher = aShellFor(stack.api).start(`rollouts wait ${rollout.id}`);
  await watcher.says('wave 2 of 2 waits for approval');

  await stack.server('api').kill();
  await watcher.says('Still waiting.');
  await stack.server('api').start();
  await fleet.deploy('newer');

  expect(await watcher.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Rollout ${rollout.id} ended as superseded`),
  });
});
