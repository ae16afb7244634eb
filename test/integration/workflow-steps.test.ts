import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { promote, verifyRollback } from '../../dist/commands/rollouts/endings.js';
import { openWave, watchAdmitted, watchWave } from '../../dist/commands/rollouts/waves.js';
import { runAsSystem } from '../../dist/commands/transaction.js';
import { expireAgents } from '../../dist/commands/upkeep.js';
import { openDatabase } from '../../dist/store/database.js';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { recordIfAsked } from '../support/histories.js';
import { aScript, auditTrail, hasBeenOffered, inRing, ring } from '../support/rollouts.js';
import { successesByWave } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { useTemporal } from '../support/temporal.js';
import { eventually } from '../support/until.js';

// There is no worker until the last test, so the others take the workflow's steps themselves.
const stack = useStack({ processes: ['api,gateway'] });
const temporal = useTemporal();
let database;

beforeAll(async () => {
  database = await openDatabase(stack.databaseUrl);
});
afterAll(() => database?.destroy());

const take = (step, { id }, epoch) =>
  runAsSystem(database, (tx) => step(tx, { rolloutId: id, epoch }));

const takeUntil = (phase, ...step) =>
  eventually(async () => expect((await take(...step)).phase).toBe(phase));

async function allStoredOf(rollout) {
  const [shown, targets] = [await rollout.get(), await rollout.targets()];
  const { defaults } = await stack.api.get(`/fleets/${shown.fleet}`);
  return { shown, targets, defaults, trail: await auditTrail(stack.api, rollout) };
}

async function expectNothingWritten(rollout, steps, epoch) {
  const before = await allStoredOf(rollout);
  for (const step of steps) await take(step, rollout, epoch);
  expect(await allStoredOf(rollout)).toEqual(before);
}

async function aVanishedCanary(policy, settings) {
  const fleet = await aFleet(stack, { agents: [{ behaviour: () => 'hang' }, {}], ...settings });
  const [canary, bystander] = fleet.agents;
  bystander.vanish();
  await fleet.hasStats({ online: 1 });
  const rollout = await fleet.rollOut('new', policy);
  await takeUntil('watch_wave', openWave, rollout, 1);
  canary.vanish();
  await fleet.hasStats({ online: 0 });
  return { fleet, rollout, canary };
}

test('retention spares an agent that a live rollout has admitted', async () => {
  const { fleet, canary } = await aVanishedCanary({}, { token: { retention: '1ms' } });

  await runAsSystem(database, (tx) => expireAgents(tx, '7d'));

  const { items } = await stack.api.get(`/agents?fleet=${fleet.name}`);
  expect(items.map(({ id }) => id)).toEqual([canary.id]);
});

test("a replica that keeps restarting does not put off other gateways' timeouts", async () => {
  const { rollout } = await aVanishedCanary({ offlineGrace: '100ms' });
  await stack.sql(`INSERT INTO gateways VALUES ('restless', now() + '1h', now(), now())`);
  onTestFinished(() => stack.sql(`DELETE FROM gateways WHERE id = 'restless'`));

  await takeUntil('verify_rollback', watchWave, rollout, 1);
});

test('a step that runs twice, even at once, does its work once', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [] });

  await Promise.all([take(openWave, rollout, 1), take(openWave, rollout, 1)]);
  await expectNothingWritten(rollout, [openWave, promote, verifyRollback], 1);
  await takeUntil('promote', watchWave, rollout, 1);
  await Promise.all([take(promote, rollout, 1), take(promote, rollout, 1)]);
  await expectNothingWritten(rollout, [openWave, watchWave, watchAdmitted, promote], 1);

  expect((await auditTrail(stack.api, rollout)).map(({ action }) => action)).toEqual([
    'rollout.start',
    'rollout.wave_started',
    'rollout.wave_passed',
    'rollout.completed',
  ]);
  for (const agent of fleet.agents) expect(offersOf(agent)).toEqual(['old', 'new']);
});

test('a step that was planned before a decision writes nothing', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [] });
  await rollout.act('pause');
  await rollout.act('resume');
  await expectNothingWritten(rollout, [openWave], 1);

  await take(openWave, rollout, 3);
  await takeUntil('promote', watchWave, rollout, 3);
  await rollout.act('rollback');
  await expectNothingWritten(rollout, [openWave, watchWave, promote, verifyRollback], 3);

  await takeUntil('ended', verifyRollback, rollout, 4);
  expect(offersOf(fleet.agents[0])).toEqual(['old', 'new', 'old']);
});

test('upkeep starts the workflow of a live rollout that has lost its own', async () => {
  const schedule = temporal.client.schedule.getHandle(`upkeep/${stack.taskQueue}`);
  await stack.addServer('worker', { upkeepInterval: '1s' });
  const script = aScript({ new: 'hang' });
  const agents = [inRing('a', { behaviour: script.behaviour }), {}];
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a')] });
  await hasBeenOffered(fleet.agents[0], ['old', 'new']);

  await temporal.client.workflow.getHandle(`rollout/${rollout.id}`).terminate();
  script.finish(fleet.agents[0]);

  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 1]);
  const [{ action }] = (await schedule.describe()).info.recentActions;
  const upkeep = temporal.client.workflow.getHandle(action.workflow.workflowId);
  await upkeep.result();
  await recordIfAsked('upkeep', await upkeep.fetchHistory());
});
