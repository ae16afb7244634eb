import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { doTheMainJob } from '../support/cli-job.js';
import { aShell } from '../support/cli.js';
import { ANY_PORTS, whenReady } from '../support/dev.js';
import { fetchUiPage } from '../support/ui-page.js';
import { aFolder, stillRunning } from '../unit/embedded/support.js';

// These tests install what is committed, as a user would get it.

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const WITH_INSTALLS = { timeout: 600_000 };

function run(cwd, file, ...args) {
  // The outer `npm run` describes this checkout in these, which would mislead the inner npm.
  const outerRun = /^(npm_(config_local_prefix|package_.*|lifecycle_.*|command)|INIT_CWD)$/;
  const env = Object.entries(process.env).filter(([name]) => !outerRun.test(name));
  return promisify(execFile)(file, args, { cwd, env: Object.fromEntries(env) });
}

async function aFreshClone() {
  const folder = aFolder();
  await run(folder, 'git', 'clone', '--quiet', CHECKOUT, 'tidegate');
  return join(folder, 'tidegate');
}

async function installAndUse(spec) {
  const project = aFolder();
  await run(project, 'npm', 'install', '--prefix', project, '--no-audit', '--no-fund', spec);
  expect(existsSync(join(project, 'node_modules', 'typescript'))).toBe(false);

  const shell = aShell({ launcher: [join(project, 'node_modules', '.bin', 'tidegate')] });
  const job = shell.start(['dev', '--offline', ...ANY_PORTS]);
  const dev = await whenReady(job, join(shell.folder, '.tidegate'));
  const { assets } = await fetchUiPage(dev.info.apiUrl);
  const script = await fetch(assets.find((url) => url.endsWith('.js')));
  expect(script.status).toBe(200);
  expect(script.headers.get('Content-Type')).toContain('javascript');
  await doTheMainJob(shell);
  expect(await dev.pressCtrlC()).toMatchObject({ code: 0 });
  expect(await stillRunning(Object.values(dev.info.pids))).toEqual([]);
}

test('packed from a fresh clone, it runs the main job', WITH_INSTALLS, async () => {
  const clone = await aFreshClone();
  const { stdout } = await run(clone, 'npm', 'pack', '--silent');

  await installAndUse(join(clone, stdout.trim()));
});

test('installed from a git URL, it runs the main job', WITH_INSTALLS, async () => {
  await installAndUse(`git+${pathToFileURL(await aFreshClone())}`);
});

test('npm start sets a fresh clone up once, and npx then works', WITH_INSTALLS, async () => {
  const clone = await aFreshClone();

  const first = await run(clone, 'npm', 'start', '--silent', '--', '--help');
  expect(first.stderr).toMatch(/installing dependencies[^]*building/);
  expect(first.stdout).toMatch(/^Usage: tidegate dev/);

  expect(await run(clone, 'npx', 'tidegate', 'dev', '--help')).toEqual({ ...first, stderr: '' });
  expect((await run(clone, 'git', 'status', '--short')).stdout).toBe('');
});

test('after npm ci, nothing is installed or built again', WITH_INSTALLS, async () => {
  const clone = await aFreshClone();

  const installed = await run(clone, 'npm', 'ci', '--no-audit', '--foreground-scripts');
  expect(installed.stderr).not.toContain('installing dependencies');

  expect((await run(clone, 'npm', 'start', '--silent', '--', '--help')).stderr).toBe('');
});
