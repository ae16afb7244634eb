import { copyFileSync, readFileSync, renameSync } from 'node:fs';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { uidToText } from '../../src/opamp/uid.js';
import { startServer as startHttpServer } from '../support/loopback.js';
import { packageOf, packageOffer, sha256, startMirror } from '../support/packages.js';
import { eventually, until } from '../support/until.js';
import { offerUntilEnd } from '../support/updater.js';
import { startServer } from '../unit/opamp/loopback-server.js';
import { buildInteropBinaries } from './build.js';
import { COLD_BUILD_MS, findBinaries } from './host.js';
import { aHostWithUpdater } from './updater-host.js';

const [OLD, NEW] = ['0.165.0', '0.166.0'];

let binaries;
let newer;
beforeAll(async () => {
  const { collector } = await buildInteropBinaries(OLD);
  binaries = { ...(await findBinaries()), collector };
  newer = (await buildInteropBinaries(NEW)).collector;
}, COLD_BUILD_MS);

/** A real collector under the supervisor, and an updater. Each has a server of its own. */
async function aScene(flags = {}) {
  const [fleet, server, mirror] = [await startServer(), await startServer(), await startMirror()];
  const host = await aHostWithUpdater(binaries);
  const snippet = `server: { endpoint: '${fleet.url}', headers: { Authorization: Bearer token } }
agent:
  executable: collector
  # config_files: [local]
storage:
  directory: storage
`;
  await host.start(snippet, host.config('local'));
  expect(await host.stamp()).toBe('local');
  // With it, a collector that is slow to fail cannot outlast the short settle time.
  const health = await startHttpServer({
    answer: () => (fleet.reported('health').at(-1).healthy ? 200 : 503),
  });
  onTestFinished(health.stop);
  host.startUpdater({ server: server.url, 'health-url': health.origin, ...flags });
  const reported = () => fleet.reported('description').at(-1).identifying['service.version'];

  return {
    host,
    fleet,
    server,
    offerOf: (binary) => packageOffer(NEW, mirror.publish('otelcol.tar.gz', packageOf(binary))),
    install: (offer) => offerUntilEnd(server, offer),
    async runs(version) {
      await eventually(() => expect(reported()).toBe(version));
      expect(await host.stamp()).toBe('local');
    },
  };
}

/** The newer collector, with one more argument when its first is `first`. */
function newerWith(first, argument) {
  return Buffer.from(`#!/bin/sh
[ "$1" = ${first} ] && set -- "$@" ${argument}
exec '${newer}' "$@"
`);
}

describe.runIf(process.platform === 'linux')('an updater beside the supervisor', () => {
  test('upgrades a real collector, and rolls it back from its own copy', async () => {
    const { host, fleet, server, offerOf, install, runs } = await aScene();
    const { description } = await until(() => server.messages[0]);
    expect(description.nonIdentifying['tidegate.updater.for']).toBe(
      uidToText(fleet.messages[0].instanceUid),
    );

    expect(await install(offerOf(newer))).toMatchObject({ status: 'installed' });
    await runs(NEW);

    expect(await install(packageOffer(OLD))).toMatchObject({ status: 'installed' });
    await runs(OLD);
    expect(sha256(readFileSync(host.binary))).toEqual(sha256(readFileSync(binaries.collector)));
  });

  test('restarts a collector whose binary someone else has replaced', async () => {
    const { host, install, runs } = await aScene();
    copyFileSync(newer, `${host.binary}.new`);
    renameSync(`${host.binary}.new`, host.binary);

    expect(await install(packageOffer(NEW))).toMatchObject({ status: 'installed' });
    await runs(NEW);
  });

  test("keeps the old collector when the new one's validator refuses the config", async () => {
    const { offerOf, install, runs } = await aScene();
    const lacking = newerWith('validate', '--set=processors::kafka::topic=a');

    expect(await install(offerOf(lacking))).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/refuses the running config.*unknown type: "kafka"/s),
    });
    await runs(OLD);
  });

  test('brings the old collector back when the new one validates but cannot start', async () => {
    const { server, offerOf, install, runs } = await aScene({ 'startup-timeout': '10s' });
    const taken = `--set=receivers::otlp::protocols::http::endpoint=${new URL(server.url).host}`;

    expect(await install(offerOf(newerWith('--config', taken)))).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/the old one runs again.*cannot start pipelines/s),
    });
    await runs(OLD);
  });
});
