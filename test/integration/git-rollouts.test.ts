import { expect, test } from 'vitest';
import { WITH_KAFKA, WITHOUT_KAFKA } from '../support/builds.js';
import { aConfig, aKafkaConfig, offersOf } from '../support/configs.js';
import { aFleet, rolloutHandle } from '../support/fleet.js';
import { aFleetFile, aGitFleet, sync, useRepository } from '../support/git.js';
import { inRing, ring } from '../support/rollouts.js';
import { uniqueName, useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { ALL_AT_ONCE, installing, NEW, OLD, on } from '../support/upgrades.js';
import { packagesOf, useChecksums } from '../support/upgrades.js';

const repository = useRepository();
const mirror = useChecksums();
const stack = useStack({
  settings: { gitops: repository.settings, outbound: { allowedCidrs: ['127.0.0.1/32'] } },
});

const NEWER = '0.161.0';
const RINGS = ['a', 'b', 'c'].map((name) => inRing(name));
const ONE_BY_ONE = {
  soak: '0s',
  waves: [ring('a'), ring('b', { approval: true }), { approval: true }],
};
const waitingAt = (wave) => ({ state: 'waiting_approval', wave });

/** Agents a and b have been given the commit's change, and c waits for an approval. */
async function twoWavesInto(fleet, changes) {
  await fleet.commit(changes);
  const rollout = await fleet.latestRollout();
  await rollout.reaches(waitingAt(2));
  await rollout.act('approve', { wave: 2 });
  await rollout.reaches(waitingAt(3));
  return rollout;
}

test("a changed config rolls out under the fleet's policy, with no review but a wave's", async () => {
  const rollout = { soak: '0s', waves: [{ size: 1 }, { approval: true }] };
  const fleet = await aGitFleet(stack, repository, {
    agents: 3,
    rollout,
    approval: { deploy: true },
  });

  await fleet.commit({ main: 'new' });

  const started = await fleet.latestRollout();
  expect(await started.reaches(waitingAt(2))).toMatchObject({ requester: '(git)' });
  expect(fleet.everOffered('new')).toHaveLength(1);
  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
  await started.act('approve', { wave: 2 });
  await started.reaches('completed');
  await sync(stack.api);
  expect(await fleet.rollouts()).toHaveLength(1);
  expect(fleet.running('new')).toHaveLength(3);
});

test('agents that a new fleet takes get its config by a rollout', async () => {
  const loose = await aFleet(stack, { agents: 3, rules: [] });
  const name = uniqueName('new');
  const spec = {
    rules: [{ match: { 'labels.fleet': loose.name } }],
    configs: { main: { file: 'main.yaml' } },
    defaults: { otelcol: 'main' },
  };
  repository.commit({
    [`${name}/fleet.yaml`]: aFleetFile(name, spec),
    [`${name}/main.yaml`]: aConfig('bad', 'fail boom'),
  });

  await sync(stack.api);

  const [rollout] = (await stack.api.get(`/rollouts?fleet=${name}`)).items;
  await rolloutHandle(stack.api, rollout).reaches('rolled_back');
  expect(loose.everOffered('bad')).toHaveLength(1);
});

test('a config that was rolled back is not tried again until it changes', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  await fleet.commit({ main: aConfig('bad', 'fail boom') });
  await (await fleet.latestRollout()).reaches('rolled_back');

  await sync(stack.api);
  await fleet.commit({ rollout: { soak: '1ms' } });
  const renamed = { configs: { primary: { file: 'main.yaml' } }, defaults: { otelcol: 'primary' } };
  const status = await fleet.commit(renamed);

  expect(await fleet.rollouts()).toHaveLength(1);
  expect(fleet.warningsIn(status)).toEqual(['not_served']);
  await fleet.commit({ main: 'mended' });
  await (await fleet.latestRollout()).reaches('completed');
  expect(offersOf(fleet.agents[0])).toEqual(['old', 'bad', 'old', 'mended']);
});

test('a revert holds, until a person rolls out what Git names again', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  await fleet.commit({ main: 'new' });
  await (await fleet.latestRollout()).reaches('completed');

  const { version } = await stack.api.post(`${fleet.path}/actions/revert`, {});
  await fleet.commit();

  const { defaults, git } = await fleet.get();
  expect(defaults.otelcol).toBe(version);
  expect(await fleet.rollouts()).toHaveLength(1);
  await stack.api.post('/rollouts', { fleet: fleet.name, version: git.defaults.otelcol });
  await (await fleet.latestRollout()).reaches('completed');
  expect(fleet.running('new')).toHaveLength(1);
});

test('a newer commit replaces a live rollout, and moves no agent back and forth', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: RINGS, rollout: ONE_BY_ONE });
  const first = await twoWavesInto(fleet, { main: 'first' });

  const second = await twoWavesInto(fleet, { main: 'second' });
  await second.act('approve', { wave: 3 });
  const { counts } = await second.reaches('completed');

  expect(await first.get()).toMatchObject({
    state: 'superseded',
    supersededBy: second.version,
    replacedBy: second.id,
  });
  expect(counts).toMatchObject({ succeeded: 3, skipped: 0 });
  expect(fleet.agents.map(offersOf)).toEqual([
    ['old', 'first', 'second'],
    ['old', 'first', 'second'],
    ['old', 'second'],
  ]);
});

test('rolling back the last of several commits returns every agent to its first fallback', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: RINGS, rollout: ONE_BY_ONE });
  await twoWavesInto(fleet, { main: 'first' });
  await fleet.commit({ main: 'second' });
  await (await fleet.latestRollout()).reaches(waitingAt(2));
  await fleet.commit({ main: 'third' });
  const last = await fleet.latestRollout();
  await last.reaches(waitingAt(2));

  await last.act('rollback');

  const { counts } = await last.reaches('rolled_back');
  expect(counts.restored).toBe(2);
  expect(fleet.agents.map(offersOf)).toEqual([
    ['old', 'first', 'second', 'third', 'old'],
    ['old', 'first', 'old'],
    ['old'],
  ]);
  for (const { id } of fleet.agents) {
    expect((await stack.api.get(`/agents/${id}/explain`)).source).toBe('default');
  }
});

test('a commit that goes back to the default rolls the live rollout back', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: RINGS, rollout: ONE_BY_ONE });
  const rollout = await twoWavesInto(fleet, { main: 'new' });

  const status = await fleet.commit({ main: 'old' });

  await rollout.reaches('rolled_back');
  expect(fleet.running('old')).toHaveLength(3);
  expect(await fleet.rollouts()).toHaveLength(1);
  expect(fleet.warningsIn(status)).toEqual([]);
});

test('a rollout waits for an agent to be online, even while a later commit is refused', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  await fleet.agents[0].vanish();
  await fleet.hasStats({ online: 0 });

  expect(fleet.warningsIn(await fleet.commit({ main: 'new' }))).toEqual(['rollout_waiting']);
  expect(await fleet.rollouts()).toEqual([]);

  repository.commit({ 'broken.yaml': 'kind: Fleet\nspec: [' });
  await fleet.addAgent();
  await fleet.hasStats({ inSync: 2 });
  await eventually(async () => {
    expect((await sync(stack.api)).state).toBe('failing');
    expect(await fleet.rollouts()).toHaveLength(1);
  });
  repository.commit({ 'broken.yaml': null });
  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
});

test.each([
  ['reverts', (fleet) => stack.api.post(`${fleet.path}/actions/revert`, {})],
  [
    'tries it and rolls it back',
    async (fleet) => {
      const version = (await fleet.get()).git.defaults.otelcol;
      const request = { fleet: fleet.name, version, policy: { waves: [{ approval: true }] } };
      await rolloutHandle(stack.api, await stack.api.post('/rollouts', request)).act('rollback');
    },
  ],
])('a rollout that waits is given up once a person %s', async (_what, decide) => {
  const fleet = await aGitFleet(stack, repository);
  await fleet.commit({ main: 'served' });
  await (await fleet.addAgent()).vanish();
  await fleet.hasStats({ agents: 1, online: 0 });
  await fleet.commit({ main: 'new' });
  await fleet.addAgent();
  await fleet.hasStats({ healthy: 1 });

  await decide(fleet);

  expect(fleet.warningsIn(await sync(stack.api))).toEqual(['not_served']);
  expect((await fleet.rollouts()).filter(({ requester }) => requester === '(git)')).toEqual([]);
});

test('a revert of a commit that also changed the tap is accepted, and the tap follows', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: RINGS, rollout: ONE_BY_ONE });
  await fleet.commit({ main: 'new', exportTap: { endpoint: 'https://otlp.example.com' } });
  const rollout = await fleet.latestRollout();
  await rollout.reaches(waitingAt(2));

  const status = await fleet.commit({ main: 'old', exportTap: undefined });

  expect(fleet.warningsIn(status)).toEqual(['tap_waiting']);
  await rollout.reaches('rolled_back');
  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
  expect((await fleet.get()).exportTap).toBeNull();
});

test("the gate's pin outlasts a replaced rollout and its rollback", async () => {
  const agents = [inRing('a', WITHOUT_KAFKA), inRing('b', WITH_KAFKA)];
  const fleet = await aGitFleet(stack, repository, { agents });
  await fleet.commit({ main: aKafkaConfig('kafka') });
  await (await fleet.latestRollout()).reaches('completed');
  const pinOf = () =>
    stack.sql('SELECT pin, pin_version, pin_until FROM agents WHERE id = $1', [fleet.agents[0].id]);
  const before = await pinOf();
  for (const main of ['first', 'second']) {
    await fleet.commit({ main, rollout: ONE_BY_ONE });
    await (await fleet.latestRollout()).reaches(waitingAt(2));
  }

  await (await fleet.latestRollout()).act('rollback');

  expect(before).toMatchObject([{ pin_until: 'supported' }]);
  expect(await pinOf()).toEqual(before);
});

test('a revert of the first collector version rolls back, and the next waits for that', async () => {
  const collector = mirror.collector();
  const agents = RINGS.map((options) => installing(options));
  const fleet = await aGitFleet(stack, repository, { agents, collector, rollout: ONE_BY_ONE });
  const first = await twoWavesInto(fleet, { collector: { ...collector, version: NEW } });
  const away = fleet.agents[1];
  await away.vanish();
  await fleet.hasStats({ online: 2 });

  await fleet.commit({ collector });
  const status = await fleet.commit({ collector: { ...collector, version: NEWER } });

  expect((await first.get()).state).toBe('rolling_back');
  expect(fleet.warningsIn(status)).toEqual(['rollout_waiting']);
  await away.start();
  await first.reaches('rolled_back');
  expect(packagesOf(away)).toEqual([NEW, OLD]);
  await sync(stack.api);
  expect(await fleet.rollouts()).toMatchObject([{ collectorVersion: NEWER }, { id: first.id }]);
});

test('raising spec.collector.version starts an upgrade', async () => {
  const collector = { ...mirror.collector(), version: OLD };
  const fleet = await aGitFleet(stack, repository, { agents: [installing()], collector });
  expect((await fleet.get()).collector.version).toBe(OLD);

  await fleet.commit({ collector: { ...collector, version: `v${NEW}` } });

  const upgrade = await (await fleet.latestRollout()).reaches('completed');
  expect(upgrade).toMatchObject({ sort: 'collector', collectorVersion: NEW, requester: '(git)' });
  expect(packagesOf(fleet.agents[0])).toEqual([NEW]);
  expect((await fleet.get()).collector.version).toBe(NEW);
});

test("a collector version that a person chose holds until Git's value changes", async () => {
  const collector = { ...mirror.collector(), version: OLD };
  const fleet = await aGitFleet(stack, repository, { agents: [installing()], collector });
  await (await fleet.upgrade(NEW, ALL_AT_ONCE)).reaches('completed');

  const status = await fleet.commit({ collector: { ...collector, allowDowngrade: true } });

  expect(fleet.warningsIn(status)).toEqual(['not_served']);
  expect((await fleet.get()).collector).toMatchObject({ version: NEW, allowDowngrade: true });
  expect(await fleet.rollouts()).toHaveLength(1);
  await fleet.commit({ collector: { ...collector, version: NEWER } });
  await (await fleet.latestRollout()).reaches({ state: 'completed', collectorVersion: NEWER });
});

test('an upgrade that replaces another rolls back to the version before both', async () => {
  const collector = { ...mirror.collector(), version: OLD };
  const agents = RINGS.map((options) => installing(options));
  const fleet = await aGitFleet(stack, repository, { agents, collector, rollout: ONE_BY_ONE });
  await twoWavesInto(fleet, { collector: { ...collector, version: NEW } });
  await fleet.commit({ collector: { ...collector, version: NEWER } });
  const second = await fleet.latestRollout();
  await second.reaches(waitingAt(2));

  await second.act('rollback');

  await second.reaches('rolled_back');
  expect(fleet.agents.map(packagesOf)).toEqual([[NEW, NEWER, OLD], [NEW, OLD], []]);
});

test('a lower collector version is refused without allowDowngrade', async () => {
  const collector = { version: NEW };
  const fleet = await aGitFleet(stack, repository, { agents: [on(NEW)], collector });
  fleet.write({ collector: { version: OLD } });
  repository.commit();

  const { errors } = await sync(stack.api);

  expect(errors).toMatchObject([{ code: 'downgrade_not_allowed', file: fleet.file, line: 17 }]);
  await fleet.commit({ collector });
});
