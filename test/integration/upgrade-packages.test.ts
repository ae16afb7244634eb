import { afterAll, beforeAll, expect, test } from 'vitest';
import { PACKAGE_CAPABILITIES, statusesOf } from '../../src/dev/simulation/packages.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aFleet } from '../support/fleet.js';
import { propose } from '../support/proposals.js';
import { aRawAgent, CAPABILITIES, described, TRANSPORTS } from '../support/raw-agent.js';
import { auditTrail, inRing, ring, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { startStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { ALL_AT_ONCE, checksumOf, installing, NEW, OLD, on } from '../support/upgrades.js';
import { packagesOf, useChecksums } from '../support/upgrades.js';

const mirror = useChecksums();
const stack = {};
beforeAll(() => {
  const outbound = { allowedCidrs: ['127.0.0.1/32'] };
  return startStack(
    { settings: { outbound, releases: { downloadBaseUrl: mirror.origin } } },
    stack,
  ).then(() => {});
});
afterAll(() => stack.stop());
const scenario = scenarios(stack);

const UPSTREAM = '/open-telemetry/opentelemetry-collector-releases/releases/download';
const fileOf = (agent) => agent.packages.at(-1).packages[0].file;
const offersTo = (raw) => raw.received.flatMap(({ packages }) => packages ?? []);

scenario(
  'each wave gets the package for its platform, with the checksum that was published',
  async (stack) => {
    const arm = installing({ attributes: { 'host.arch': 'arm32' } });
    const agents = [inRing('a', installing()), arm];
    const fleet = await aFleet(stack, { agents, collector: { executor: 'updater' } });
    const [first, second] = fleet.agents;

    const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
    await rollout.reaches({ state: 'waiting_approval', counts: { succeeded: 1 } });
    expect(fleet.agents.map(packagesOf)).toEqual([[NEW], []]);
    await rollout.act('approve', { wave: 2 });
    await rollout.reaches({ state: 'completed', counts: { succeeded: 2 } });

    for (const [agent, arch] of [
      [first, 'amd64'],
      [second, 'armv7'],
    ]) {
      const asset = `otelcol-contrib_${NEW}_linux_${arch}.tar.gz`;
      expect(fileOf(agent).url).toBe(`${mirror.origin}${UPSTREAM}/v${NEW}/${asset}`);
      expect(fileOf(agent).contentHash.toString('hex')).toBe(checksumOf(asset));
    }
    const found = (await auditTrail(stack.api, rollout)).filter(
      ({ action }) => action === 'rollout.package_found',
    );
    expect(found.map(({ after }) => after.file.url)).toContain(fileOf(first).url);
  },
);

scenario(
  'an older release has its checksums in one list, and those for Windows in another',
  async (stack) => {
    const folder = `${UPSTREAM}/v0.150.0`;
    const line = (os) => `${checksumOf(os)}  otelcol_0.150.0_${os}_amd64.tar.gz\n`;
    const other = `${checksumOf('sbom')}  otelcol_0.150.0_linux_amd64.tar.gz.sbom.json\n`;
    const list = `${folder}/opentelemetry-collector-releases_otelcol`;
    mirror.files.set(`${list}_checksums.txt`, other + line('linux'));
    mirror.files.set(`${list}_windows_checksums.txt`, line('windows'));
    const systems = ['linux', 'windows'];
    const agents = systems.map((os) =>
      installing({ ...on('0.149.0'), attributes: { 'os.type': os } }),
    );
    const collector = { executor: 'updater', distribution: 'otelcol' };
    const fleet = await aFleet(stack, { agents, collector });

    await (await fleet.upgrade('0.150.0')).reaches('completed');

    const checksums = fleet.agents.map((agent) => fileOf(agent).contentHash.toString('hex'));
    expect(checksums).toEqual(systems.map(checksumOf));
  },
);

scenario(
  'a package without a checksum is offered to nobody, and a retry looks again',
  async (stack) => {
    const path = `/late/otelcol-contrib_${NEW}_linux_amd64.tar.gz.sha256`;
    mirror.missing.add(path);
    const fleet = await aFleet(stack, {
      agents: [installing()],
      collector: mirror.collector('late'),
    });

    const rollout = await fleet.upgrade(NEW);
    const { failures } = await rollout.reaches('paused');
    expect(failures[0].error).toContain(`No checksum of otelcol-contrib ${NEW} for linux/amd64`);
    expect(fleet.agents[0].packages).toEqual([]);

    mirror.missing.delete(path);
    await rollout.act('retry-failed');
    await rollout.reaches({ state: 'completed', counts: { succeeded: 1 } });
  },
);

scenario(
  'a failed install pauses with its cause, and is offered again only on a retry',
  async (stack) => {
    let outcome = { fail: 'The checksum does not match.' };
    const agents = [inRing('a', installing({ installs: () => outcome })), installing()];
    const fleet = await aFleet(stack, { agents, collector: mirror.collector() });
    const [canary] = fleet.agents;

    const rollout = await fleet.upgrade(NEW, { waves: [ring('a')] });
    await rollout.reaches({ state: 'paused', failures: [{ error: outcome.fail, count: 1 }] });
    await canary.stop();
    await canary.start();
    await fleet.shows(canary, { online: true, healthy: true });
    expect(fleet.agents.map(packagesOf)).toEqual([[NEW], []]);

    outcome = 'install';
    await rollout.act('retry-failed');
    await rollout.reaches({ state: 'completed', counts: { succeeded: 2 } });
    expect(packagesOf(canary)).toEqual([NEW, NEW]);
  },
);

scenario('a rollback sends each collector the version that it had', async (stack) => {
  mirror.missing.add('/back/otelcol-contrib_0.140.0_linux_amd64.tar.gz.sha256');
  const agents = [inRing('a', installing()), inRing('a', installing(on('0.140.0'))), installing()];
  const fleet = await aFleet(stack, { agents, collector: mirror.collector('back') });
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');

  await rollout.act('rollback');

  await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
  expect(fleet.agents.map(packagesOf)).toEqual([[NEW, OLD], [NEW, '0.140.0'], []]);
  expect(fileOf(fleet.agents[0]).url).toContain(`_${OLD}_`);
  // The mirror lacks it, so only the copy that the host has kept can serve.
  expect(fileOf(fleet.agents[1])).toBeUndefined();
});

/** A fleet whose first agent got the new version, and was away when that was rolled back. */
async function aMissedRollback(stack) {
  const agents = [inRing('a', installing()), installing()];
  const fleet = await aFleet(stack, { agents, collector: mirror.collector() });
  const [away] = fleet.agents;
  const policy = { waves: [ring('a'), { approval: true }], offlineGrace: '0s' };
  const rollout = await fleet.upgrade(NEW, policy);
  await rollout.reaches('waiting_approval');
  away.vanish();
  await fleet.shows(away, { online: false });
  await rollout.act('rollback');
  await rollout.reaches('rollback_failed');
  await fleet.shows(away, { package: { version: OLD, rollout: rollout.id } });
  return { fleet, away };
}

scenario(
  'a collector that missed a rollback goes back on its return, whatever came since',
  async (stack) => {
    const { fleet, away } = await aMissedRollback(stack);
    await (await fleet.upgrade('0.161.0', { offlineGrace: '0s' })).reaches('completed');

    await away.resume();

    await fleet.shows(away, { collectorVersion: OLD, package: null });
  },
);

for (const collector of [{ executor: 'manual' }, { version: NEW }]) {
  scenario(
    `a missed rollback lapses once the fleet has ${JSON.stringify(collector)}`,
    async (stack) => {
      const { fleet, away } = await aMissedRollback(stack);

      await stack.api.patch(fleet.path, { collector });
      await away.resume();

      await fleet.shows(away, { online: true, collectorVersion: NEW, package: null });
      expect(packagesOf(away)).toEqual([NEW]);
    },
  );
}

scenario(
  'a collector that cannot take a package is left out, and the plan says why',
  async (stack) => {
    const odd = installing({ attributes: { 'os.type': '../../etc' } });
    const fleet = await aFleet(stack, {
      agents: [installing(), on(OLD), odd],
      collector: mirror.collector(),
    });
    const request = { fleet: fleet.name, collectorVersion: NEW, dryRun: true };
    const plan = await stack.api.post('/rollouts', request);
    expect(plan.warnings.map(({ code }) => code)).toEqual(['no_installer', 'no_platform']);
    expect(plan.platforms).toMatchObject([{ os: 'linux', arch: 'amd64', agents: 1 }]);

    const rollout = await fleet.upgrade(NEW);

    const { reason } = await rollout.reaches({
      state: 'completed',
      counts: { succeeded: 1, skipped: 2 },
    });
    expect(reason).toContain('Still on another version: 2 collectors.');
    expect(fleet.agents.map(packagesOf)).toEqual([[NEW], [], []]);
  },
);

scenario(
  'with onFailure: rollback, an install that never ends sends the others back',
  async (stack) => {
    const stuck = installing({ installs: (version) => (version === NEW ? 'hang' : 'install') });
    const agents = [inRing('a', installing()), stuck];
    const fleet = await aFleet(stack, { agents, collector: mirror.collector() });

    const policy = { waves: [ring('a')], applyTimeout: '5s', onFailure: 'rollback' };
    const rollout = await fleet.upgrade(NEW, policy);

    const { failures } = await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
    expect(failures).toMatchObject([{ error: 'Timed out after 5s: the install did not end.' }]);
    await fleet.shows(fleet.agents[0], { collectorVersion: OLD });
  },
);

async function anUpdater(fleet, collector, options = {}) {
  const capabilities = AgentCapability.ReportsStatus | PACKAGE_CAPABILITIES;
  const attributes = { 'tidegate.updater.for': collector.id };
  const updater = await aRawAgent(fleet, { capabilities, attributes, ...options });
  await fleet.shows(updater, { kind: 'updater' });
  return updater;
}

/** Has the updater report on its first offer, and waits until that is stored. */
async function tell(updater, status, state = status) {
  await updater.send({ packageStatuses: statusesOf(offersTo(updater)[0], status) });
  const query = 'SELECT install FROM agent_status WHERE agent_id = $1';
  await eventually(async () => {
    expect(await stack.sql(query, [updater.id])).toMatchObject([{ install: { state } }]);
  });
}

test.each(TRANSPORTS)(
  "over %s, an updater gets the package, and the collector's version is the proof",
  async (transport) => {
    const fleet = await aFleet(stack, { agents: [on(OLD)], collector: mirror.collector() });
    const [collector] = fleet.agents;
    const updater = await anUpdater(fleet, collector, { transport });

    const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
    await updater.hears(() => offersTo(updater).length > 0);
    await tell(updater, 'installed');
    await updater.heartbeats(3);
    expect(await rollout.get()).toMatchObject({ state: 'running', counts: { applying: 1 } });
    collector.upgrade(NEW);

    await rollout.reaches({ state: 'completed', counts: { succeeded: 1, skipped: 0 } });
    expect(offersTo(updater)).toHaveLength(1);
    expect(collector.packages).toEqual([]);
    await fleet.hasStats({ agents: 1 });
  },
);

test.each([
  ['installed', 'completed'],
  ['failed', 'paused'],
])('an updater that is still at work has the last word: %s', async (verdict, outcome) => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector: mirror.collector() });
  const [collector] = fleet.agents;
  const updater = await anUpdater(fleet, collector);
  const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
  await updater.hears(() => offersTo(updater).length > 0);
  await tell(updater, 'installing', 'busy');

  collector.upgrade(NEW);
  await targetReaches(rollout, collector, 'soaking');
  await tell(updater, verdict);

  await rollout.reaches(outcome);
});

test('a package that was not acknowledged comes again, on a new socket and with the next poll', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD), on(OLD)], collector: mirror.collector() });
  const socket = await anUpdater(fleet, fleet.agents[0]);
  const poller = await anUpdater(fleet, fleet.agents[1], { transport: 'http' });
  await fleet.upgrade(NEW, ALL_AT_ONCE);
  await socket.hears(() => offersTo(socket).length === 1);

  await socket.restart();

  await socket.hears(() => offersTo(socket).length === 2);
  await poller.hears(() => offersTo(poller).length === 2);
  expect(offersTo(socket)[1]).toEqual(offersTo(socket)[0]);
});

test('a Bridge gets no package, not even one that turns out to be a Bridge after its admission', async () => {
  const fleet = await aFleet(stack, { collector: mirror.collector(), bridge: { manage: true } });
  const capabilities = CAPABILITIES | PACKAGE_CAPABILITIES;
  const attributes = { 'service.version': OLD, 'os.type': 'linux', 'host.arch': 'amd64' };
  const asBridge = { ...attributes, 'opentelemetry.io/opamp.bridge.mode': 'standalone' };
  const bridge = await aRawAgent(fleet, { capabilities, attributes: asBridge });
  const turncoat = await aRawAgent(fleet, { capabilities, attributes });
  await fleet.shows(turncoat, { kind: 'collector', healthy: true });
  const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
  await turncoat.hears(() => offersTo(turncoat).length === 1);

  turncoat.attributes = asBridge;
  await turncoat.restart(described(asBridge));
  await rollout.reaches({ state: 'paused', counts: { unverified: 1 } });
  await rollout.act('rollback');
  await rollout.reaches('rolled_back');
  await Promise.all([bridge.heartbeats(2), turncoat.heartbeats(2)]);

  expect([offersTo(bridge).length, offersTo(turncoat).length]).toEqual([0, 1]);
  expect((await rollout.targets()).map(({ agent }) => agent)).toEqual([turncoat.id]);
});

test('a collector that leaves the fleet takes its package away from its updater', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector: mirror.collector() });
  const [collector] = fleet.agents;
  const updater = await anUpdater(fleet, collector);
  const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
  await updater.hears(() => offersTo(updater).length === 1);

  const removal = await propose(stack.api, 'remove', { fleet, agents: [collector] });
  await removal.reaches('completed');
  await targetReaches(rollout, collector, 'departed');
  await (await propose(stack.api, 'add', { fleet, agents: [collector] })).reaches('completed');
  await updater.restart();
  await updater.heartbeats(2);

  expect(offersTo(updater)).toHaveLength(1);
});

test("an updater under another token's labels cannot take a collector's package", async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector: mirror.collector() });
  const stranger = await anUpdater(await aFleet(stack), fleet.agents[0]);
  await expect(fleet.upgrade(NEW)).rejects.toThrow('It takes no packages');
  const own = await anUpdater(fleet, fleet.agents[0]);

  await fleet.upgrade(NEW);

  await own.hears(() => offersTo(own).length === 1);
  expect(offersTo(stranger)).toEqual([]);
});

test('a rollback goes to the updater that is there now, and needs no word from it', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector: mirror.collector() });
  const [collector] = fleet.agents;
  const first = await anUpdater(fleet, collector);
  const rollout = await fleet.upgrade(NEW, { soak: '1h' });
  await first.hears(() => offersTo(first).length === 1);
  collector.upgrade(NEW);
  await targetReaches(rollout, collector, 'soaking');
  first.drop();
  await fleet.shows(first, { online: false });
  const capabilities = AgentCapability.ReportsStatus | AgentCapability.AcceptsPackages;
  const second = await anUpdater(fleet, collector, { capabilities });

  await rollout.act('rollback');
  await second.hears(() => offersTo(second).length === 1);
  collector.upgrade(OLD);

  await rollout.reaches('rolled_back');
  await second.restart();
  await second.heartbeats(2);
  expect(offersTo(second)).toHaveLength(1);
});

test('a template is checked when it is set', async () => {
  const fleet = await aFleet(stack);
  const refusalOf = async (collector) =>
    (await stack.api.call('PATCH', fleet.path, { collector })).body.detail;

  expect(await refusalOf({ packageUrl: 'https://mirror.test/{verison}' })).toContain(
    'placeholders',
  );
  expect(await refusalOf({ packageUrl: 'https://mirror.test/latest' })).toContain('{version}');
  expect(await refusalOf({ packageUrl: 'file:///{version}' })).toContain('https://');
  expect(await refusalOf({ packageUrl: 'https://me:pw@mirror.test/{version}' })).toContain(
    'password',
  );
  expect(await refusalOf({ executor: 'webhook' })).toContain('Name the webhook');
  expect(await refusalOf({ executor: 'webhook', webhook: 'ansible' })).toContain(
    'executors.webhooks',
  );
});
