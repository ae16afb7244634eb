import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { aSigner, packageOf, PATH_OUTSIDE, sha256, startMirror } from '../support/packages.js';
import { ring, targetReaches } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';
import { buildCollectorWithout, buildInteropBinaries } from './build.js';
import { aHost, COLD_BUILD_MS, findBinaries } from './host.js';
import { joinSupervised } from './supervised.js';
import { aHostWithUpdater } from './updater-host.js';

// Real collectors at two versions, rolled out by a real server from a mirror on loopback.

const [OLD, NEW] = ['0.165.0', '0.166.0'];
const ASSET = `otelcol_${NEW}.tar.gz`;

let binaries, newer, trimmed, goodPackage;
beforeAll(async () => {
  binaries = { ...(await findBinaries()), collector: (await buildInteropBinaries(OLD)).collector };
  newer = (await buildInteropBinaries(NEW)).collector;
  trimmed = await buildCollectorWithout('file', NEW);
  goodPackage = packageOf(newer);
}, COLD_BUILD_MS);

const stack = useStack({ settings: { outbound: { allowedCidrs: ['127.0.0.1/32'] } } });

async function aFleetWithMirror() {
  const mirror = await startMirror();
  const packageUrl = `${mirror.origin}/otelcol_{version}.tar.gz`;
  const fleet = await aFleet(stack, { collector: { executor: 'updater', packageUrl } });
  return { fleet, mirror };
}

/** A collector on the old version and a local config, under `tidegate supervise`. */
async function aMember(fleet, flagsOf = () => []) {
  const host = await aHost(binaries);
  const files = { 'collector.yaml': host.config('local') };
  const agent = await joinSupervised(stack, fleet, host, { files, flags: flagsOf(host) });
  return { host, agent };
}

const inRing = (name) => () => ['--attribute', `ring=${name}`];

async function expectToRun(fleet, members, versions) {
  for (const [index, { host, agent }] of members.entries()) {
    await fleet.shows(agent, { collectorVersion: versions[index], healthy: true });
    expect(await host.stamp()).toBe('local');
  }
}

test('three collectors upgrade in waves, with an approval between', async () => {
  const { fleet, mirror } = await aFleetWithMirror();
  mirror.publish(ASSET, goodPackage);
  const members = [await aMember(fleet, inRing('a')), await aMember(fleet), await aMember(fleet)];

  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }], soak: '1s' });
  await rollout.reaches({ state: 'waiting_approval', wave: 2, counts: { succeeded: 1 } });
  await expectToRun(fleet, members, [NEW, OLD, OLD]);
  expect(mirror.requests(ASSET)).toBe(1);
  await rollout.act('approve', { wave: 2 });

  await rollout.reaches({ state: 'completed', counts: { succeeded: 3 } });
  await expectToRun(fleet, members, [NEW, NEW, NEW]);
  expect((await fleet.get()).collector.version).toBe(NEW);
});

test('each kind of bad package leaves the old collector running, and says why', async () => {
  const { fleet, mirror } = await aFleetWithMirror();
  const signer = aSigner();
  const { host, agent } = await aMember(fleet, ({ folder }) => {
    writeFileSync(join(folder, 'package.pub'), signer.publicPem);
    return ['--package-key', 'package.pub'];
  });
  const publish = (bytes, options) => mirror.publish(ASSET, bytes, { signer, ...options });
  const faults = [
    [/SHA-256 does not match/, () => publish(goodPackage, { checksum: sha256('another') })],
    [/download.*(cut|broke)/i, () => (publish(goodPackage), mirror.cutOff(ASSET))],
    [/signature does not match/, () => publish(goodPackage, { signer: aSigner() })],
    [/path outside its folder/, () => publish(packageOf(newer, { extra: [PATH_OUTSIDE] }))],
    [/refuses the running config.*unknown type: "file"/s, () => publish(packageOf(trimmed))],
  ];

  let rollout;
  for (const [cause, spoil] of faults) {
    mirror.cutOff(ASSET, 0);
    spoil();
    if (rollout) await rollout.act('retry-failed');
    else rollout = await fleet.upgrade(NEW);

    await rollout.reaches({
      state: 'paused',
      failures: [{ error: expect.stringMatching(cause) }],
    });
    await fleet.shows(agent, { collectorVersion: OLD, healthy: true, restarts: 0 });
    expect(await host.stamp()).toBe('local');
  }
  const left = readdirSync(host.folder, { recursive: true });
  expect(left.filter((path) => path.endsWith('escaped'))).toEqual([]);
  expect(existsSync(join(host.folder, '..', 'escaped'))).toBe(false);

  publish(goodPackage);
  await rollout.act('retry-failed');
  await rollout.reaches('completed');
  await expectToRun(fleet, [{ host, agent }], [NEW]);
});

test('a rollback reinstalls the old version, which no mirror has', async () => {
  const { fleet, mirror } = await aFleetWithMirror();
  mirror.publish(ASSET, goodPackage);
  const member = await aMember(fleet);
  const rollout = await fleet.upgrade(NEW, { soak: '1h' });
  await targetReaches(rollout, member.agent, { state: 'soaking', collectorVersion: NEW });

  await rollout.act('rollback');

  await rollout.reaches({ state: 'rolled_back', counts: { restored: 1 } });
  await expectToRun(fleet, [member], [OLD]);
});

test('an upgrade during a soaking config rollout does not fail it', async () => {
  const { fleet, mirror } = await aFleetWithMirror();
  mirror.publish(ASSET, goodPackage);
  const { host, agent } = await aMember(fleet, inRing('a'));
  // It only makes the config rollout wait, so that the upgrade falls within it.
  await fleet.addAgent({ attributes: { 'service.version': NEW } });
  const waves = [ring('a', { soak: '8s' }), { approval: true }];
  const config = await fleet.rollOut(host.config('next'), { waves });
  await targetReaches(config, agent, 'soaking');

  const upgrade = await fleet.upgrade(NEW, { soak: '3s' });
  await upgrade.reaches({ state: 'completed', counts: { succeeded: 1 } });

  await config.reaches({ state: 'waiting_approval', failures: [] });
  await config.act('approve', { wave: 2 });
  await config.reaches({ state: 'completed', counts: { succeeded: 2 } });
  await fleet.shows(agent, { collectorVersion: NEW, config: { running: config.version } });
  expect(await host.stamp()).toBe('next');
});

test.runIf(process.platform === 'linux')(
  'an updater upgrades the collector of another supervisor, and takes it back',
  async () => {
    const { fleet, mirror } = await aFleetWithMirror();
    mirror.publish(ASSET, goodPackage);
    const labels = { fleet: fleet.name };
    const { snippet } = await stack.api.post('/enrollment-tokens', { name: 'hosts', labels });
    const host = await aHostWithUpdater(binaries);
    await host.start(snippet, host.config('local'));
    host.startUpdater();
    const memberOf = (kind) =>
      until(async () => (await stack.api.get(`/agents?fleet=${fleet.name}&kind=${kind}`)).items[0]);
    const member = { host, agent: await memberOf('collector') };
    await memberOf('updater');
    await expectToRun(fleet, [member], [OLD]);

    const rollout = await fleet.upgrade(NEW, { soak: '1h' });
    await targetReaches(rollout, member.agent, 'soaking');
    await expectToRun(fleet, [member], [NEW]);

    await rollout.act('rollback');
    await rollout.reaches({ state: 'rolled_back', counts: { restored: 1 }, failures: [] });
    await expectToRun(fleet, [member], [OLD]);
  },
);
