import { expect } from 'vitest';
import { rowsOf } from './cli.js';
import { aConfig } from './configs.js';
import { eventually } from './until.js';

/** The main job, by commands alone: agents connect, and a config reaches them in gated waves. */
export async function doTheMainJob(shell, simulateFlags = '') {
  const simulation = shell.start(`simulate --count 6 --prefix job ${simulateFlags}`.trim());
  await simulation.says('6 simulated agents connected');
  await shell.output('fleets create job --rule host.name=sim-job-*');
  await eventually(async () => {
    expect((await shell.json('fleets show job')).stats).toMatchObject({ agents: 6, healthy: 6 });
  });

  shell.write('collector.yaml', aConfig('from-the-cli'));
  const version = (await shell.output('configs save job main collector.yaml')).trim();
  const watcher = shell.start('rollouts start job main --waves 1,50%:approval --soak 0s --wait');
  await watcher.says('approve it with');
  const id = watcher.stdout.trim();
  expect(watcher.stderr).toContain(`rollouts approve ${id} --wave 2`);
  expect(rowsOf(await shell.output('rollouts targets job'))).toMatchObject([
    { WAVE: '1', STATE: 'succeeded' },
  ]);

  await shell.output(`rollouts approve ${id}`);
  const { code, stderr } = await watcher.ended;
  expect(stderr).toContain('✓ wave 2 of 3: approved by admin');
  expect(stderr).toContain(`✓ rollout ${id} completed: 6 succeeded; job now serves ${version}`);
  expect(code).toBe(0);
  await eventually(async () => {
    expect(await shell.output('agents effective-config sim-job-0006')).toContain('from-the-cli');
  });
  expect(await simulation.pressCtrlC()).toMatchObject({ code: 0 });
}
