import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { eventually } from '../support/until.js';
import { aCollector, anUpstreamHost, CRASHES } from '../support/upstream-host.js';

const PRELOAD = new URL('../support/supervised/kill-at.js', import.meta.url);
const RECORD = 'updater-state/updater.json';
const MOST_STEPS = 150;
const SLOW = { timeout: 600_000 };

const versionInPlace = (host) => /version ([\d.]+)/.exec(host.read('bin/otelcol'))[1];

/** Without any offer: recovery needs no server. */
function untilRecovered(host) {
  return eventually(async () => {
    const record = existsSync(host.at(RECORD)) ? JSON.parse(host.read(RECORD)) : {};
    expect(record.unfinished).toBeUndefined();
    expect(host.files()).toEqual(record.previous ? ['otelcol', record.previous.file] : ['otelcol']);
    expect(await host.running()).toBe(versionInPlace(host));
  });
}

/**
 * Offers a new version to an updater that is killed before its first step, to one that is killed
 * before its second, and so on, until one comes to the end. Says where each kill left the host.
 */
async function killAtEveryStep(host, behaviour) {
  const fates = [];
  let killed;
  for (let step = 1; step <= MOST_STEPS; step++) {
    const env = { NODE_OPTIONS: `--import=${PRELOAD}`, KILL_AT: String(step) };
    const updater = host.startUpdater({ env });
    await updater.says('installing packages for');
    await untilRecovered(host);
    const old = host.read('bin/otelcol');
    if (killed) fates.push(`${killed.left} then ${old === killed.offered ? 'new' : 'old'}`);

    const version = `2.0.${step}`;
    const offered = aCollector(version, behaviour);
    const outcome = await host.install(
      host.offerOf(version, offered),
      () => updater.child.signalCode,
    );
    if (outcome !== 'SIGKILL') return { fates, outcome };

    const left = host.read('bin/otelcol');
    expect([old, `${offered}`], `the binary after step ${step}`).toContain(left);
    killed = { offered: `${offered}`, left: left === old ? 'old' : 'new' };
  }
  throw new Error('The install never came to an end.');
}

describe.runIf(process.platform === 'linux')('an updater that is killed', () => {
  test('at any step of an install finishes it, or has not begun it', SLOW, async () => {
    const { fates, outcome } = await killAtEveryStep(await anUpstreamHost());

    expect(new Set(fates)).toEqual(new Set(['old then old', 'new then new']));
    expect(fates.length).toBeGreaterThan(15);
    expect(outcome.status).toBe('installed');
  });

  test('at any step of undoing an install ends on the old version', SLOW, async () => {
    const { fates, outcome } = await killAtEveryStep(await anUpstreamHost(), CRASHES);

    expect(new Set(fates)).toEqual(new Set(['old then old', 'new then old']));
    expect(fates.length).toBeGreaterThan(25);
    expect(outcome.status).toBe('failed');
  });

  test('while a restart is owed makes up for it before it reports the version', async () => {
    const host = await anUpstreamHost();
    host.write('before-restart', ': > before-restart; kill -KILL $PPID; exit');
    const offer = host.offerOf('2.0.0');
    const { child } = host.startUpdater();
    expect(await host.install(offer, () => child.signalCode)).toBe('SIGKILL');
    expect([versionInPlace(host), await host.running()]).toEqual(['2.0.0', '1.0.0']);

    host.startUpdater();

    expect(await host.install(offer)).toMatchObject({ status: 'installed' });
    expect(await host.running()).toBe('2.0.0');
    expect(host.mirror.requests()).toBe(1);
  });
});
