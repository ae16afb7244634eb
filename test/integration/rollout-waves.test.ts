import { expect } from 'vitest';
import { BUILDS, SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/index.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aScript, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { successesByWave, targetReaches } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const scenario = scenarios(useStack());

const WITHOUT_STATUS = SUPERVISOR_CAPABILITIES & ~AgentCapability.ReportsRemoteConfig;
const READ_ONLY = WITHOUT_STATUS & ~AgentCapability.AcceptsRemoteConfig;

/** A daily window of two hours, around the time that is so many hours from now. */
function windowIn(hours) {
  const at = (offset) => new Date(Date.now() + offset * 3_600_000).toISOString().slice(11, 16);
  return { from: at(hours - 1), to: at(hours + 1) };
}

scenario('the canary is one agent of each build, OS and architecture', async (stack) => {
  const platforms = [
    {},
    { build: BUILDS.core },
    { attributes: { 'os.type': 'windows' } },
    { attributes: { 'host.arch': 'arm64' } },
  ];
  const fleet = await aFleet(stack, { agents: platforms.flatMap((each) => [each, each]) });

  const rollout = await fleet.rollOut('new', { waves: [{ size: 'canary' }, { approval: true }] });
  await rollout.reaches('waiting_approval');

  const platformOf = (agent) => Math.floor(fleet.agents.indexOf(agent) / 2);
  expect(fleet.everOffered('new').map(platformOf)).toEqual([0, 1, 2, 3]);
});

scenario('a wave takes healthy agents first, and none that is offline', async (stack) => {
  const fleet = await aFleet(stack, { agents: 8, running: 'old' });
  const [gone, first, second, ...ill] = fleet.agents;
  gone.vanish();
  for (const agent of ill) agent.setHealth(false);
  await fleet.hasStats({ online: 7, healthy: 2 });

  const rollout = await fleet.rollOut('new', { waves: [{ size: 2 }, { approval: true }] });
  await rollout.reaches('waiting_approval');

  const targets = await rollout.targets();
  expect(targets.map(({ agent }) => agent).sort()).toEqual([first.id, second.id].sort());
  expect(fleet.running('new')).toHaveLength(2);
});

scenario('sizes are cumulative, a match counts, and a last wave takes the rest', async (stack) => {
  const agents = [inRing('early'), inRing('early'), ...Array(8).fill({})];
  const fleet = await aFleet(stack, { agents, running: 'old' });

  const waves = [ring('early'), { size: 3, approval: true }, { size: '70%' }];
  const rollout = await fleet.rollOut('new', { waves });
  await rollout.reaches('waiting_approval');
  expect(fleet.everOffered('new').map(({ id }) => id)).toEqual(
    fleet.agents.slice(0, 2).map(({ id }) => id),
  );
  await rollout.act('approve', { wave: 2 });

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([2, 1, 4, 3]);
  for (const agent of fleet.agents) expect(offersOf(agent)).toEqual(['old', 'new']);
});

scenario('a newcomer gets the old default until a wave admits it', async (stack) => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [{ size: 1 }, { approval: true }] });
  await rollout.reaches('waiting_approval');

  const newcomer = await fleet.addAgent();
  await fleet.shows(newcomer, { config: { running: fleet.version, status: 'applied' } });
  await rollout.act('approve', { wave: 2 });

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 2]);
  expect(offersOf(newcomer)).toEqual(['old', 'new']);
});

for (const [who, agents, missing] of [
  ['has no member', [], 'no member'],
  ['accepts no config', [{ capabilities: READ_ONLY }], 'accepts_remote_config'],
  ['reports no status', [{ capabilities: WITHOUT_STATUS }], 'reports_remote_config'],
  ['is offline', [{}], '1 agent: offline'],
]) {
  scenario(`a rollout to a fleet that ${who} is refused, naming that`, async (stack) => {
    const fleet = await aFleet(stack, { agents });
    if (who === 'is offline') {
      fleet.agents[0].vanish();
      await fleet.hasStats({ online: 0 });
    }

    const request = { fleet: fleet.name, version: await fleet.save('new') };
    const { status, body } = await stack.api.call('POST', '/rollouts', request);

    expect({ status, code: body.code }).toEqual({ status: 409, code: 'no_reachable_agents' });
    expect(body.detail).toContain(missing);
  });
}

scenario('a dry run shows how the waves would fall, and starts nothing', async (stack) => {
  const fleet = await aFleet(stack, { agents: [{}, {}, {}, {}, { capabilities: READ_ONLY }] });
  const policy = { waves: [{ size: 1 }, ring('nobody', { approval: true }), { size: '75%' }] };

  const request = { fleet: fleet.name, version: await fleet.save('new'), policy, dryRun: true };
  const { status, body } = await stack.api.call('POST', '/rollouts', request);

  expect(status).toBe(200);
  expect(body.waves).toEqual([
    { number: 1, agents: 1, approval: false },
    { number: 2, agents: 0, approval: false },
    { number: 3, agents: 2, approval: true },
    { number: 4, agents: 1, approval: false },
  ]);
  expect(body.reach).toMatchObject({ members: 5, reachable: 4, readOnly: 1 });
  expect((await stack.api.get(`/rollouts?fleet=${fleet.name}`)).total).toBe(0);
});

scenario('a wave that selects nobody is dropped, and hands on its approval', async (stack) => {
  const fleet = await aFleet(stack, { agents: 3, running: 'old' });

  const waves = [{ size: 1 }, ring('nobody', { approval: true }), { size: 1 }];
  const rollout = await fleet.rollOut('new', { waves });
  const waiting = await rollout.reaches({ state: 'waiting_approval', wave: 4 });

  const states = waiting.waves.map(({ state }) => state);
  expect(states).toEqual(['passed', 'dropped', 'dropped', 'waiting_approval']);
  expect(fleet.everOffered('new')).toHaveLength(1);
  await rollout.act('approve', { wave: 4 });
  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 0, 0, 2]);
});

scenario('a rollout whose waves all find nobody is not promoted', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const [agent] = fleet.agents;
  const rollout = await fleet.rollOut('new', { waves: [{ approval: true }] });
  await rollout.reaches('waiting_approval');

  await agent.stop();
  await stack.api.delete(`/agents/${agent.id}`);
  await rollout.act('approve', { wave: 1 });

  expect((await rollout.reaches('paused')).reason).toContain('No success');
  expect((await fleet.get()).defaults).toEqual({ otelcol: fleet.version });
  await rollout.act('resume');
  await rollout.reaches('completed');
});

scenario('a wave that stays offline passes on the success of an earlier one', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('b')], running: 'old' });
  const [, away] = fleet.agents;
  away.vanish();
  await fleet.hasStats({ online: 1 });

  const rollout = await fleet.rollOut('new', { waves: [ring('a')], offlineGrace: '500ms' });
  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 0]);

  await targetReaches(rollout, away, 'skipped');
  await away.resume();
  await hasBeenOffered(away, ['old', 'new']);
});

scenario('a first wave that stays offline pauses, and looks again on resume', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('b')], running: 'old' });
  const [away] = fleet.agents;
  away.vanish();
  await fleet.hasStats({ online: 1 });

  const rollout = await fleet.rollOut('new', { waves: [ring('a')], offlineGrace: '500ms' });
  expect((await rollout.reaches('paused')).reason).toContain('no member was online');
  expect(fleet.everOffered('new')).toHaveLength(0);

  await away.resume();
  await fleet.hasStats({ online: 2 });
  await rollout.act('resume');
  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('a wave starts when its members return within the grace', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), inRing('b')], running: 'old' });
  const [away] = fleet.agents;
  away.vanish();
  await fleet.hasStats({ online: 1 });

  const rollout = await fleet.rollOut('new', { waves: [ring('a')] });
  await rollout.reaches({ reason: 'Wave 1 waits up to 5m for 1 offline member.' });
  await away.resume();

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
});

scenario('an agent that reports no status is never admitted', async (stack) => {
  const fleet = await aFleet(stack, { agents: [{}, {}, { capabilities: WITHOUT_STATUS }] });
  const mute = fleet.agents[2];

  const rollout = await fleet.rollOut('new', { waves: [{ size: 1 }, { approval: true }] });
  await rollout.reaches('waiting_approval');
  expect(offersOf(mute)).toEqual([]);
  await rollout.act('approve', { wave: 2 });
  await rollout.reaches('completed');

  const error = 'It does not report its config status.';
  await targetReaches(rollout, mute, { state: 'skipped', error });
  await hasBeenOffered(mute, ['new']);
});

scenario('no more than maxConcurrent agents apply at a time', async (stack) => {
  const script = aScript({ new: 'hang' });
  const agents = Array(4).fill({ behaviour: script.behaviour });
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [], maxConcurrent: '50%' });

  for (const [succeeded, applying] of [2, 2, 2, 1].entries()) {
    await rollout.reaches({ counts: { succeeded, applying } });
    await eventually(() => expect(fleet.everOffered('new')).toHaveLength(succeeded + applying));
    script.finish(fleet.everOffered('new').find((agent) => !fleet.running('new').includes(agent)));
  }
  await rollout.reaches({ state: 'completed', counts: { succeeded: 4 } });
});

for (const [change, attributes] of [
  ['becomes another type of agent', { 'tidegate.agent.type': 'vector' }],
  ['turns out to be no collector', { 'telemetry.sdk.language': 'go' }],
]) {
  scenario(`an agent that ${change} before its turn is skipped`, async (stack) => {
    const script = aScript({ new: 'hang' });
    const agents = Array(2).fill({ behaviour: script.behaviour });
    const fleet = await aFleet(stack, { agents, running: 'old' });
    const rollout = await fleet.rollOut('new', { waves: [], maxConcurrent: 1 });
    await eventually(() => expect(fleet.everOffered('new')).toHaveLength(1));
    const [first] = fleet.everOffered('new');
    const second = fleet.agents.find((agent) => agent !== first);

    second.setAttributes(attributes);
    await fleet.shows(second, { attributes });
    script.finish(first);

    await rollout.reaches({ state: 'completed', counts: { succeeded: 1, skipped: 1 } });
    expect(offersOf(second)).toEqual(['old']);
  });
}

scenario('no wave starts outside the windows', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });

  const closed = await fleet.rollOut('early', { windows: [windowIn(12)] });
  await closed.reaches({ reason: expect.stringContaining('Wave 1 waits for a window') });
  await closed.act('rollback');
  await closed.reaches('rolled_back');
  const open = await fleet.rollOut('new', { windows: [windowIn(12), windowIn(0)] });
  await open.reaches('completed');

  expect(offersOf(fleet.agents[0])).toEqual(['old', 'new']);
});

scenario('a window that closes holds back an approved wave, but no rollback', async (stack) => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const waves = [ring('a'), { approval: true }];
  const rollout = await fleet.rollOut('new', { waves, windows: [windowIn(0)] });
  await rollout.reaches('waiting_approval');

  // Moving the window stands in for the hours that would have to pass.
  const policy = { windows: [windowIn(12)] };
  await stack.sql('UPDATE rollouts SET policy = policy || $1 WHERE id = $2', [policy, rollout.id]);
  await rollout.act('approve', { wave: 2 });
  await rollout.reaches({ reason: expect.stringContaining('Wave 2 waits for a window') });
  await rollout.act('rollback');

  await rollout.reaches('rolled_back');
  expect(fleet.agents.map(offersOf)).toEqual([['old', 'new', 'old'], ['old']]);
});

scenario('an approval also guards the agents that only promotion reaches', async (stack) => {
  const fleet = await aFleet(stack, { agents: [{}, { capabilities: WITHOUT_STATUS }] });
  const [, unverifiable] = fleet.agents;

  const waves = [{ size: 'canary' }, { size: '50%', approval: true }];
  const rollout = await fleet.rollOut('new', { waves });
  const { wave } = await rollout.reaches('waiting_approval');
  expect(offersOf(unverifiable)).toEqual([]);

  await rollout.act('approve', { wave });
  await rollout.reaches('completed');
  await hasBeenOffered(unverifiable, ['new']);
});
