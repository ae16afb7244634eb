import { afterAll, beforeAll, expect, test } from 'vitest';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aScript, auditTrail, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { successesByWave, targetReaches } from '../support/rollouts.js';
import { startPrivateServices } from '../support/services.js';
import { startStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const SERVICES = ['postgres', 'temporal'];
let services;
let stack;

beforeAll(async () => {
  services = await startPrivateServices();
  const settings = { gateway: { lease: '8s', retryAfter: '1s' } };
  stack = await startStack({ services, settings, processes: ['api', 'gateway', 'worker'] });
});

afterAll(async () => {
  await stack?.stop();
  await services?.stop();
});

function kill(...parts) {
  const killOne = (part) =>
    SERVICES.includes(part) ? services.kill(part) : stack.server(part).kill();
  return Promise.all(parts.map(killOne));
}

/** The services come first, since no role starts without Postgres. */
async function restart(...parts) {
  const [servers, roles] = [true, false].map((isService) =>
    parts.filter((part) => SERVICES.includes(part) === isService),
  );
  await Promise.all(servers.map((name) => services.restart(name)));
  await Promise.all(roles.map((role) => stack.server(role).start()));
}

/** A canary has succeeded, two agents of wave 2 hang in their apply, and one is yet to come. */
async function inTheMiddleOfAWave(policy = {}) {
  const script = aScript({ new: 'hang' });
  const slow = inRing('b', { behaviour: script.behaviour });
  const fleet = await aFleet(stack, { agents: [inRing('a'), slow, slow, {}], running: 'old' });
  const applying = fleet.agents.slice(1, 3);
  const rollout = await fleet.rollOut('new', { waves: [ring('a'), ring('b')], ...policy });
  for (const agent of applying) await hasBeenOffered(agent, ['old', 'new']);
  await rollout.reaches({ wave: 2, counts: { succeeded: 1, applying: 2 } });
  return { fleet, rollout, applying, finish: (agent) => script.finish(agent) };
}

for (const parts of [
  ['gateway'],
  ['worker'],
  ['temporal'],
  ['postgres'],
  ['api', 'gateway', 'worker', 'temporal', 'postgres'],
]) {
  test(`a rollout completes after kill -9 of ${parts.join(', ')} in mid-wave`, async () => {
    const { fleet, rollout, applying, finish } = await inTheMiddleOfAWave();

    await kill(...parts);
    finish(applying[0]);
    await restart(...parts);
    await targetReaches(rollout, applying[0], 'succeeded');
    finish(applying[1]);

    expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 2, 1]);
    for (const agent of fleet.agents) expect(offersOf(agent)).toEqual(['old', 'new']);
    const trail = await auditTrail(stack.api, rollout);
    expect(trail.filter(({ action }) => action === 'rollout.wave_started')).toHaveLength(3);
    expect(await stack.api.get('/audit/verify')).toMatchObject({ ok: true });
  });
}

test('a long outage of the gateway rolls nothing back, and shrinks no wave', async () => {
  const straggling = await aFleet(stack, { agents: [inRing('a'), {}, {}], running: 'old' });
  const [, prompt, straggler] = straggling.agents;
  const gated = await straggling.rollOut('new', { waves: [ring('a'), { approval: true }] });
  await gated.reaches('waiting_approval');
  const script = aScript({ new: 'hang' });
  const fleet = await aFleet(stack, { agents: [{ behaviour: script.behaviour }], running: 'old' });
  const [agent] = fleet.agents;
  const rollout = await fleet.rollOut('new', { applyTimeout: '8s', offlineGrace: '8s' });
  await hasBeenOffered(agent, ['old', 'new']);

  await kill('gateway');
  straggler.vanish();
  await eventually(async () => {
    const silent = `SELECT FROM gateways HAVING max(renewed_at) < now() - interval '9 seconds'`;
    expect(await stack.sql(silent)).toHaveLength(1);
  });
  // A decision makes the workflow judge its agents now, with both deadlines past by the clock.
  await rollout.act('pause');
  await rollout.act('resume');
  await rollout.reaches({ state: 'running', reason: 'Wave 1: 1 applying.' });
  script.finish(agent);
  await restart('gateway');
  await rollout.reaches({ state: 'completed', failures: [] });
  expect(offersOf(agent)).toEqual(['old', 'new']);

  await straggling.shows(prompt, { online: true });
  await gated.act('approve', { wave: 2 });
  await gated.reaches({ reason: expect.stringContaining('1 agent to reconnect') });
  await straggler.resume();
  expect(successesByWave(await gated.reaches('completed'))).toEqual([1, 2]);
});

test('without Temporal a rollback reaches the agents, and other decisions keep', async () => {
  const aPair = () => aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const [undone, approved, started] = await Promise.all([aPair(), aPair(), aPair()]);
  const policy = { waves: [ring('a'), { approval: true }] };
  const waiting = [await undone.rollOut('new', policy), await approved.rollOut('new', policy)];
  for (const rollout of waiting) await rollout.reaches('waiting_approval');

  await kill('temporal');
  await waiting[1].act('approve', { wave: 2 });
  const late = await started.rollOut('new', { waves: [] });
  await waiting[0].act('rollback');

  await hasBeenOffered(undone.agents[0], ['old', 'new', 'old']);
  expect(approved.everOffered('new')).toHaveLength(1);
  await restart('temporal');
  await waiting[0].reaches('rolled_back');
  await waiting[1].reaches('completed');
  await late.reaches('completed');
  expect(approved.running('new')).toHaveLength(2);
});
