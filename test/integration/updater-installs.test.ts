import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../support/loopback.js';
import { aSigner, packageOffer, sha256 } from '../support/packages.js';
import { until } from '../support/until.js';
import { outcomeOf } from '../support/updater.js';
import { aCollector, anUpstreamHost, CRASHES } from '../support/upstream-host.js';

const NOBODY = 65534;
const installed = (version) => ({ status: 'installed', hasVersion: version });
const failed = (cause) => ({ status: 'failed', error: expect.stringMatching(cause) });

describe.runIf(process.platform === 'linux')("the updater's installs", () => {
  test('an upgrade keeps the mode, and a rollback needs no download', async () => {
    const host = await anUpstreamHost();
    host.startUpdater();

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(installed('2.0.0'));
    expect(fs.statSync(host.at('bin/otelcol')).mode & 0o7777).toBe(0o750);
    expect(await host.install(packageOffer('1.0.0'))).toMatchObject(installed('1.0.0'));
    expect(await host.install(packageOffer('v1.0.0'))).toMatchObject(installed('v1.0.0'));
    expect(await host.install(packageOffer('0.9.0'))).toMatchObject(failed('kept no copy of 0.9'));

    expect(host.starts()).toEqual(['1.0.0', '2.0.0', '1.0.0']);
    expect(host.mirror.requests()).toBe(1);
    expect(host.files()).toEqual(['otelcol', expect.any(String)]);
  });

  test('a package that fails a check leaves the collector untouched, and says why', async () => {
    const host = await anUpstreamHost();
    const signer = aSigner();
    host.write('key.pub', signer.publicPem);
    host.startUpdater({ 'package-key': host.at('key.pub') });
    const refusing = { validate: `echo 'Error: unknown type: "kafka"' >&2; false` };

    for (const [binary, options, cause] of [
      [aCollector('2.0.0'), { checksum: sha256('another') }, 'does not match the offered checksum'],
      [aCollector('2.0.0'), { signer: aSigner() }, 'does not match the key'],
      [aCollector('2.0.1'), { signer }, 'reports version 2.0.1, not 2.0.0'],
      [Buffer.from('#!/no-such-loader'), { signer }, 'does not run'],
      [aCollector('2.0.0', refusing), { signer }, /refuses the running config.*\n.*"kafka"$/],
    ]) {
      const outcome = await host.install(host.offerOf('2.0.0', binary, options));
      expect(outcome).toMatchObject({ ...failed(cause), hasVersion: '1.0.0' });
    }

    expect(host.starts()).toEqual(['1.0.0']);
    expect(host.read('bin/otelcol')).toBe(`${aCollector('1.0.0')}`);
    expect(host.files()).toEqual(['otelcol']);
  });

  test("the config is validated with the running collector's arguments and variables", async () => {
    const host = await anUpstreamHost();
    host.startUpdater();

    await host.install(
      host.offerOf('2.0.0', aCollector('2.0.0', { validate: 'echo $REGION $@ > seen' })),
    );

    // Without the supervisor's feature gate, which this build does not list.
    expect(host.read('seen')).toBe('eu validate --config storage/effective.yaml --set=a=b\n');
  });

  test.runIf(process.getuid?.() === 0)(
    "as root, it keeps the owner and runs a download only as the collector's user",
    async () => {
      const host = await anUpstreamHost();
      execFileSync('chown', ['-R', `${NOBODY}:${NOBODY}`, host.at('.')]);
      host.write(
        'before-restart',
        `LAUNCHER="setpriv --reuid ${NOBODY} --regid ${NOBODY} --clear-groups"`,
      );
      host.restart();
      host.startUpdater();

      const offer = host.offerOf('2.0.0', aCollector('2.0.0', { validate: 'id -u > seen' }));

      expect(await host.install(offer)).toMatchObject(installed('2.0.0'));
      expect(Number(host.read('seen'))).toBe(NOBODY);
      expect(fs.statSync(host.at('bin/otelcol'))).toMatchObject({ uid: NOBODY, gid: NOBODY });
    },
  );

  test('a version that crashes is reported only once the old one runs again', async () => {
    const host = await anUpstreamHost();
    const first = host.startUpdater();
    const offer = host.offerOf('2.0.0', aCollector('2.0.0', CRASHES));
    const why = failed(
      /the old one runs again.*\n.*did not stay up:\nError: cannot start pipelines$/,
    );

    expect(await host.install(offer)).toMatchObject(why);
    expect(host.starts()).toEqual(['1.0.0', '1.0.0']);

    await first.stop();
    host.server.messages.length = 0;
    host.startUpdater();
    expect(await host.install(offer), 'the same offer, after a restart').toMatchObject(why);
    expect(host.starts()).toHaveLength(2);
    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(installed('2.0.0'));
  });

  test('a version that ends before it has settled is undone', async () => {
    const host = await anUpstreamHost();
    const updater = host.startUpdater({ settle: '1h' });
    host.server.replies.push({ packages: host.offerOf('2.0.0') });
    await until(() => host.starts().includes('2.0.0'));

    process.kill(Number(host.read('pid')));

    await updater.says('putting the old binary back');
    await until(() => host.starts().length === 3);
    expect(await host.running()).toBe('1.0.0');
  });

  test('a version that runs but fails the health check is undone', async () => {
    const host = await anUpstreamHost();
    const health = await startServer({
      answer: () => (host.starts().at(-1) === '1.0.0' ? 200 : 503),
    });
    onTestFinished(health.stop);
    host.startUpdater({ 'health-url': health.origin });

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(failed('status 503'));
    expect(host.starts()).toEqual(['1.0.0', '2.0.0', '1.0.0']);
  });

  test.each([
    [
      'echo Access denied; exit 4',
      /never stopped.*\n.*exited with code 4:\nAccess denied$/,
      '1.0.0',
    ],
    ['exit 0', /never stopped.*\n.*left the collector as it was/, '1.0.0'],
    ['[ -f pid ] && kill $(cat pid) && rm pid; exit 0', 'did not come up either', undefined],
  ])('a restart command that does "%s" brings the old binary back', async (line, cause, runs) => {
    const host = await anUpstreamHost();
    host.write('before-restart', line);
    host.startUpdater();

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(failed(cause));
    expect(host.read('bin/otelcol')).toBe(`${aCollector('1.0.0')}`);
    expect(await host.running()).toBe(runs);
  });

  test('a collector that is down is upgraded too, since that may be the fix', async () => {
    const host = await anUpstreamHost();
    host.write('bin/otelcol', aCollector('1.0.0', CRASHES));
    host.restart();
    host.startUpdater();

    expect(await host.install(packageOffer('1.0.0'))).toMatchObject(failed('did not stay up'));
    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(installed('2.0.0'));
  });

  test('a --binary that the supervisor does not run is left alone', async () => {
    const host = await anUpstreamHost();
    host.write('bin/other', aCollector('1.0.0'));
    host.startUpdater({ binary: host.at('bin/other') });

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(failed('runs another file'));
    expect(host.read('bin/other')).toBe(`${aCollector('1.0.0')}`);
  });

  test('a --binary that is a link stays one', async () => {
    const host = await anUpstreamHost();
    fs.renameSync(host.at('bin/otelcol'), host.at('bin/real'));
    fs.symlinkSync('real', host.at('bin/otelcol'));
    host.startUpdater();

    expect(await host.install(host.offerOf('2.0.0'))).toMatchObject(installed('2.0.0'));
    expect(fs.readlinkSync(host.at('bin/otelcol'))).toBe('real');
  });

  test('a newer offer ends a download that hangs', async () => {
    const host = await anUpstreamHost();
    host.mirror.stall('otelcol_2.0.0.tar.gz');
    host.server.replies.push({ packages: host.offerOf('2.0.0') });
    host.startUpdater();
    await until(() => host.mirror.requests());

    expect(await host.install(host.offerOf('3.0.0'))).toMatchObject(installed('3.0.0'));
    expect(host.starts()).toEqual(['1.0.0', '3.0.0']);
  });

  test('a stop in the middle of a switch waits for its end, and reports it', async () => {
    const host = await anUpstreamHost();
    host.write('before-restart', 'kill -TERM $PPID');
    const offer = host.offerOf('2.0.0');
    host.server.replies.push({ packages: offer });

    expect(await host.startUpdater().ended).toBe(0);
    expect(await until(() => outcomeOf(host.server, offer))).toMatchObject(installed('2.0.0'));
  });
});
