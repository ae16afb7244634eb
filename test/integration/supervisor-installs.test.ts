import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { aSigner, packageOf, startMirror } from '../support/packages.js';
import { aSupervisedHost } from '../support/supervised/host.js';
import { standIn } from '../support/supervised/stand-in.js';
import { until } from '../support/until.js';

const INSTALLED = { status: 'installed', error: '' };

async function aScene(options) {
  const host = await aSupervisedHost({ files: { 'main.yaml': 'local' }, ...options });
  const mirror = await startMirror();
  const release = (version, { flaw, signer } = {}) =>
    mirror.publish(`${version}.tar.gz`, packageOf(Buffer.from(standIn(version, flaw))), { signer });
  const kept = () => readdirSync(host.at('state/binaries'));
  return { host, mirror, release, kept };
}

test('a new version runs, is reported in one message, and outlasts a restart', async () => {
  const { host, release } = await aScene();
  await host.start();

  expect(await host.install('2.0.0', release('2.0.0'))).toMatchObject(INSTALLED);
  expect(host.server.messages.findLast((message) => message.description)).toMatchObject({
    description: { identifying: { 'service.version': '2.0.0' } },
    health: { healthy: true },
    availableComponents: { hash: expect.any(Buffer) },
  });
  await host.end('SIGTERM');
  await host.start();
  expect(await host.running()).toBe('2.0.0 local');
  expect(readFileSync(host.at('agent'), 'utf8')).toBe(standIn('1.0.0'));
});

test("the running, the previous and the host's version need no file, and others are pruned", async () => {
  const { host, release, kept } = await aScene();
  await host.start();
  expect(await host.install('v1.0.0-acme')).toMatchObject(INSTALLED);
  expect(host.events()).toEqual(['start 1.0.0 local']);
  for (const version of ['2.0.0', '3.0.0', '4.0.0']) await host.install(version, release(version));

  expect(kept()).toHaveLength(2);
  expect((await host.install('2.0.0')).error).toContain('no copy of version 2.0.0');
  for (const version of ['3.0.0', '1.0.0']) {
    expect(await host.install(version)).toMatchObject(INSTALLED);
    expect(await host.running()).toBe(`${version} local`);
  }
});

test.each([
  ['is of another version', '2.1.0', undefined, 'reports version 2.1.0, not 2.0.0', 1],
  ['refuses the config', '2.0.0', 'refuse', 'refuses the running config:\nError: main.yaml', 1],
  ['does not come up', '2.0.0', 'crash', 'old one is back:\nThe agent exited with code 3', 3],
])('a binary that %s leaves the old one running', async (_title, actual, flaw, error, starts) => {
  const { host, release, kept } = await aScene();
  await host.start();

  expect(await host.install('2.0.0', release(actual, { flaw }))).toMatchObject({
    status: 'failed',
    hasVersion: '1.0.0',
    error: expect.stringContaining(error),
  });
  expect(await host.running()).toBe('1.0.0 local');
  expect(host.pids()).toHaveLength(starts);
  expect(host.version()).toBe('1.0.0');
  expect(kept()).toEqual([]);
});

test('with --package-key, only what that key has signed is installed', async () => {
  const { host, release } = await aScene();
  const signer = aSigner();
  host.shell.write('key.pem', signer.publicPem);
  await host.start(['--package-key', 'key.pem']);

  const forged = await host.install('2.0.0', release('2.0.0', { signer: aSigner() }));
  expect(forged).toMatchObject({ status: 'failed', error: expect.stringContaining('signature') });
  expect(await host.install('2.0.0', release('2.0.0', { signer }))).toMatchObject(INSTALLED);
});

test('a download that hangs holds up neither a config nor a shutdown', async () => {
  const { host, mirror, release, kept } = await aScene();
  await host.start();
  mirror.stall('2.0.0.tar.gz');
  host.offerVersion('2.0.0', release('2.0.0'));
  await until(() => mirror.requests() > 0);

  expect(await host.apply('urgent')).toMatchObject({ status: 'applied' });
  expect((await host.end('SIGTERM')).code).toBe(0);
  expect(host.last('packageStatuses').packages[0].status).toBe('downloading');
  expect(kept()).toEqual([]);
});

test("the host's binary takes over at the next start, once its content has changed", async () => {
  const { host, release } = await aScene();
  await host.start();
  await host.install('2.0.0', release('2.0.0'));

  writeFileSync(host.at('agent'), standIn('1.0.0'));
  await host.apply('one');
  expect(await host.running()).toBe('2.0.0 one');
  writeFileSync(host.at('agent'), standIn('1.5.0'));
  await host.apply('two');
  expect(await host.running()).toBe('1.5.0 two');
  expect(host.version()).toBe('1.5.0');
});
