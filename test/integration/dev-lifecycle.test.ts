import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { freePort } from '../../src/dev/embedded/ports.js';
import { aBrowser } from '../support/browser.js';
import { aShell } from '../support/cli.js';
import { ANY_PORTS, familyOf, START_PATIENCE_MS, whenReady } from '../support/dev.js';
import { eventually } from '../support/until.js';
import { occupy, stillRunning, untilGone } from '../unit/embedded/support.js';

vi.setConfig({ testTimeout: 2 * START_PATIENCE_MS });

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const NPM_START = { launcher: ['npm', 'start', '--silent', '--'], cwd: CHECKOUT };

const modeOf = (path) => statSync(path).mode & 0o777;

// Each start takes seconds, so these two stories each check all that happens along their way.

test('npm start brings everything up, keeps it up, and Ctrl-C leaves nothing', async () => {
  const shell = aShell();
  const dataDir = join(shell.folder, 'data');
  const flags = [
    '--data-dir',
    dataDir,
    '--offline',
    '--gitops-dir',
    'examples/gitops',
    ...ANY_PORTS,
  ];
  const dev = await whenReady(shell.start(flags, NPM_START), dataDir);
  const { info } = dev;

  expect([modeOf(dataDir), modeOf(dev.file)]).toEqual([0o700, 0o600]);
  expect(dev.stderr).toMatch(/✓ Postgres \d.*(installed|from)/);
  expect(dev.stderr).not.toContain('"level":30');
  const [, snippet] = dev.stdout.split(/^# -+ \w+ supervisor\.yaml -+$/m);
  expect(parse(snippet).server).toEqual({
    endpoint: info.opampUrl,
    headers: { Authorization: `Bearer ${info.enrollmentToken}` },
  });
  expect((await fetch(info.temporalUiUrl)).status).toBe(200);
  await eventually(async () => {
    const { fleets } = await dev.api.get('/gitops');
    expect(fleets.map(({ name }) => name)).toEqual(['edge', 'payments']);
  });

  const browser = aBrowser(info.apiUrl);
  expect(dev.stdout).toContain(info.signInUrl);
  expect(await browser.follow(`${info.signInUrl}0`)).toBe('/sign-in?link=invalid');
  expect(await browser.user()).toBeNull();
  expect(await browser.follow(info.signInUrl)).toBe('/');
  expect(await browser.user()).toMatchObject({ name: 'admin', role: 'admin' });
  // Cookies ignore ports, so another dev on this host needs another name.
  expect(browser.cookie).toMatch(`tidegate_${new URL(info.apiUrl).port}=`);
  const code = new URL(info.signInUrl).searchParams.get('code');
  browser.cookie = browser.cookie.replace(/=.*/, `=${code}`);
  expect(await browser.user()).toBeNull();

  expect(await shell.run(['dev', ...flags])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Another "tidegate dev" (pid ${info.pids.dev})`),
  });

  const servers = ['gateway', 'postgres', 'temporal'];
  for (const name of servers) process.kill(info.pids[name], 'SIGKILL');
  await eventually(() => {
    for (const name of servers) expect(dev.readInfo().pids[name]).not.toBe(info.pids[name]);
  });
  expect(dev.readInfo()).toEqual({ ...info, pids: expect.anything() });
  await shell.output('simulate --count 2 --transport http --duration 1ms');
  await eventually(async () => expect((await shell.json('agents list')).total).toBe(2));

  const family = familyOf(dev.child.pid);
  expect(family).toEqual(expect.arrayContaining(Object.values(dev.readInfo().pids)));
  await dev.pressCtrlC();
  expect(await stillRunning(family)).toEqual([]);
  expect(existsSync(dev.file)).toBe(false);
});

test('the demo starts again after kill -9, with the same agents and tokens', async () => {
  const shell = aShell();
  const dataDir = join(shell.folder, '.tidegate-demo');
  const start = () => whenReady(shell.start(['dev', '--demo', '--offline', ...ANY_PORTS]), dataDir);
  const first = await start();
  const [waiting] = (await first.api.get('/rollouts')).items;
  expect(waiting).toMatchObject({ state: 'waiting_approval', fleet: 'demo-edge' });
  expect(first.stdout).toContain(`rollouts approve ${waiting.id} --wait`);
  expect(first.stdout).toContain('releases impact demo-edge');
  expect(await shell.output('releases list')).toMatch(/^SAMPLE DATA[^]*^0\.165\.0 \(newest\)/m);
  const impact = await shell.output('releases impact demo-edge');
  expect(impact).toMatch(/^SAMPLE DATA/);
  expect(impact).toMatch(/▸ processor\/batch as "batch" in main, line 7$/m);
  expect(impact).not.toMatch(/https?:/);
  expect(await shell.json('releases impact demo-edge')).toMatchObject({
    from: '0.159.0',
    to: '0.165.0',
    affected: [{ affects: ['receiver/otlp'] }, { affects: ['processor/batch'] }],
    everyone: [{ components: ['service'] }, { components: ['packaging'] }],
    unrecognised: [{ components: ['lighthouse'] }],
    unrelated: 3,
    complete: true,
  });
  await shell.output('tokens revoke dev');

  const family = familyOf(first.child.pid);
  first.child.kill('SIGKILL');
  await untilGone(family);
  expect((await shell.run('whoami')).stderr).toContain('no "tidegate dev" runs');

  const second = await start();
  expect(second.info).toMatchObject({
    adminToken: first.info.adminToken,
    apiUrl: first.info.apiUrl,
    signInUrl: first.info.signInUrl,
  });
  expect(second.info.enrollmentToken).not.toBe(first.info.enrollmentToken);
  const { items: agents } = await second.api.get('/agents?limit=1000');
  expect(agents).toHaveLength(200);
  expect(agents.filter(({ name, fleet }) => !name.startsWith('sim-') || !fleet)).toEqual([]);
  expect(agents.filter(({ kind }) => kind === 'bridge')).toHaveLength(1);
  const { items: rollouts } = await second.api.get('/rollouts');
  expect(rollouts.map(({ state }) => state)).toEqual(['waiting_approval', 'superseded']);

  second.child.kill('SIGHUP');
  expect(await second.ended).toMatchObject({ code: 0 });
  expect(await stillRunning(Object.values(second.info.pids))).toEqual([]);
});

test('SIGTERM during the start leaves nothing running', async () => {
  const shell = aShell();
  const dev = shell.start(['dev', '--offline', ...ANY_PORTS]);
  const family = await eventually(() => {
    const pids = familyOf(dev.child.pid);
    expect(pids.length).toBeGreaterThan(3);
    return pids;
  });

  dev.child.kill('SIGTERM');

  expect(await dev.ended).toMatchObject({ code: 0, stdout: '' });
  await untilGone(family);
});

test('a port in use is refused before any server starts', async () => {
  const shell = aShell();
  const port = await freePort();
  await occupy(port);

  expect(await shell.run(`dev --port 0 --opamp-port ${port}`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(`^✗ Cannot listen on 127.0.0.1:${port} .*--opamp-port`),
  });
  expect(existsSync(join(shell.folder, '.tidegate', 'postgres'))).toBe(false);
});
