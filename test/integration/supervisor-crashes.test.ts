import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packageOf, startMirror } from '../support/packages.js';
import { aSupervisedHost } from '../support/supervised/host.js';
import { standIn } from '../support/supervised/stand-in.js';
import { until } from '../support/until.js';

const PRELOAD = new URL('../support/supervised/kill-at.js', import.meta.url);
const MOST_STEPS = 150;
const SLOW = { timeout: 600_000 };

/**
 * Kills the supervisor before its first step, then before its second, and so on, until `isDone`.
 * `check` sees the host after each recovery. Returns how often it was killed.
 */
async function killAtEveryStep(host, { begin, isDone, check }) {
  for (let step = 1; step <= MOST_STEPS; step++) {
    await host.start([], { NODE_OPTIONS: `--import=${PRELOAD}`, KILL_AT: String(step) });
    await check(await host.running());
    begin();
    await until(() => host.job.code !== undefined || isDone());
    if (host.job.code !== undefined) continue;

    const events = host.events().map((event) => event.split(' ')[0]);
    expect(events.join(' '), 'two agents ran at once').toMatch(/^start( stop start)*$/);
    return step - 1;
  }
  throw new Error('The work never came to an end.');
}

const hasStatus = (host, status) => host.last('remoteConfigStatus').status === status;

test('killed at any step of an apply, it returns on the whole earlier bundle', SLOW, async () => {
  const host = await aSupervisedHost({ files: { 'main.yaml': 'local', 'site.txt': 'site' } });
  await host.start();
  await host.apply({ 'a.yaml': 'a1', 'b.yaml': 'b1' });
  await host.end('SIGTERM');
  const before = host.files();

  // It changes a file, drops one, and takes over the host's.
  const kills = await killAtEveryStep(host, {
    begin: () => host.offer({ 'a.yaml': 'a2', 'main.yaml': 'main2' }, 'next'),
    isDone: () =>
      hasStatus(host, 'applied') && `${host.last('remoteConfigStatus').hash}` === 'next',
    check(running) {
      expect(running).toBe('1.0.0 local a1 b1');
      expect(host.files()).toEqual(before);
    },
  });

  expect(kills).toBeGreaterThan(20);
  expect(new Set(host.events())).toEqual(
    new Set(['start 1.0.0 local', 'start 1.0.0 local a1 b1', 'start 1.0.0 a2 main2', 'stop']),
  );
  // The run that got through is still due to be killed at its next step.
  await host.end('SIGKILL');
  await host.start();
  await host.apply('');
  expect(host.files()).toEqual({ 'main.yaml': 'local', 'site.txt': 'site' });
});

test('killed at any step of undoing a bad config, it returns on the local one', SLOW, async () => {
  const host = await aSupervisedHost({ files: { 'main.yaml': 'local' } });

  const kills = await killAtEveryStep(host, {
    begin: () => host.offer({ 'tidegate.yaml': 'crash' }),
    isDone: () => hasStatus(host, 'failed'),
    check(running) {
      expect(running).toBe('1.0.0 local');
      expect(host.files()).toEqual({ 'main.yaml': 'local' });
    },
  });

  expect(kills).toBeGreaterThan(20);
});

test('killed at any step of an install, it returns on a whole binary', SLOW, async () => {
  const host = await aSupervisedHost({ files: { 'main.yaml': 'local' } });
  const mirror = await startMirror();
  const file = mirror.publish('next.tar.gz', packageOf(Buffer.from(standIn('2.0.0'))));
  const kept = () => readdirSync(host.at('state'), { recursive: true }).filter(isInstall);
  const isInstall = (path) => /^binaries\/[^/]+$/.test(path);

  const kills = await killAtEveryStep(host, {
    begin: () => host.offerVersion('2.0.0', file),
    isDone: () => host.last('packageStatuses')?.packages[0].status === 'installed',
    check(running) {
      expect(running).toBe(`${host.version()} local`);
      expect(kept()).toHaveLength(host.version() === '2.0.0' ? 1 : 0);
    },
  });

  expect(kills).toBeGreaterThan(20);
  expect(await host.running()).toBe('2.0.0 local');
});
