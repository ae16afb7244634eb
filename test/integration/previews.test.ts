import { expect, test } from 'vitest';
import { UNKNOWN_BUILD, WITH_KAFKA, WITHOUT_KAFKA } from '../support/builds.js';
import { aConfig, aKafkaConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { held, propose } from '../support/proposals.js';
import { successesByWave } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { eventually } from '../support/until.js';

// What the API tells of a change before it is made.

const stack = useStack();

const forecastOf = (rollout) => stack.api.get(`${rollout.path}/forecast`);

test('a forecast counts the waves to come as they then fall', async () => {
  const agents = [...Array(6).fill(WITH_KAFKA), WITHOUT_KAFKA];
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const waves = [{ size: 1 }, { size: 3, approval: true }, { approval: true }];
  const rollout = await fleet.rollOut(aKafkaConfig('new'), { waves });

  await rollout.reaches({ state: 'waiting_approval', wave: 2 });
  expect(await forecastOf(rollout)).toEqual({
    waves: [
      { number: 2, agents: 2 },
      { number: 3, agents: 3 },
    ],
    atPromotion: 1,
  });

  await rollout.act('approve', { wave: 2 });
  await rollout.reaches({ state: 'waiting_approval', wave: 3 });
  expect((await forecastOf(rollout)).waves).toEqual([{ number: 3, agents: 3 }]);

  await rollout.act('approve', { wave: 3 });
  expect(successesByWave(await rollout.reaches('completed'))).toEqual([1, 2, 3]);
  expect(await forecastOf(rollout)).toEqual({ waves: [], atPromotion: 0 });
});

test("a wave's soak counts down while its agents soak, and only then", async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', { soak: '10m', waves: [{ size: 1 }, { soak: '1m' }] });

  const { waves } = await rollout.reaches({
    waves: [
      { soakMs: 600_000, soakLeftMs: expect.any(Number) },
      { soakMs: 60_000, soakLeftMs: null },
    ],
  });

  const [{ soakLeftMs }] = waves;
  expect(soakLeftMs).toBeGreaterThan(540_000);
  expect(soakLeftMs).toBeLessThanOrEqual(600_000);
  await eventually(async () => {
    expect((await rollout.get()).waves[0].soakLeftMs).toBeLessThan(soakLeftMs - 100);
  });
  expect((await rollout.act('rollback')).waves[0].soakLeftMs).toBeNull();
});

test('a check finds what a save would, with the coverage, and leaves no trace', async () => {
  const fleet = await aFleet(stack, { agents: [WITH_KAFKA, WITHOUT_KAFKA, UNKNOWN_BUILD] });
  const check = (body) => stack.api.post(`${fleet.path}/configs/main/actions/check`, { body });
  const broken = aConfig('x').replace('exporters: [debug]', 'exporters: [kafka]');

  const [good, bad] = [await check(aKafkaConfig('x')), await check(broken)];

  expect(good).toMatchObject({
    agentType: 'otelcol',
    errors: [],
    coverage: { total: 3, supported: 1, missing: 1, unknown: 1 },
  });
  expect(bad.errors).toMatchObject([{ line: 16, message: expect.stringContaining('kafka') }]);
  expect((await check('a: [')).errors).not.toEqual([]);
  expect((await stack.api.get(`${fleet.path}/configs`)).items).toEqual([]);
  expect(await auditEvents(stack, { fleet: fleet.name, action: 'config.*' })).toEqual([]);

  const saved = await fleet.save(aKafkaConfig('x'));
  expect(await stack.api.get(`/versions/${saved}/coverage`)).toEqual(good.coverage);
  const refusal = await stack.api.call('POST', `${fleet.path}/configs/main/versions`, {
    body: broken,
  });
  expect(refusal.body.errors).toEqual(bad.errors);
});

test('a proposal names the authority that its reviewer needs', async () => {
  const approval = { membership: true, deploy: true };
  const [from, to] = [await aFleet(stack, { agents: 1 }), await aFleet(stack)];
  await stack.api.patch(from.path, { approval });
  const version = await from.save('new');
  const operator = await stack.user('operator');

  const deploy = await held(stack.api, 'POST', `${from.path}/actions/deploy`, { version });
  const move = await propose(stack.api, 'move', { fleet: from, to, agents: from.agents });

  expect(deploy.filed.needs).toEqual({ authority: 'operate', fleets: [from.name] });
  expect(move.filed.needs.authority).toBe('govern');
  expect(move.filed.needs.fleets.toSorted()).toEqual([from.name, to.name].sort());
  expect((await move.tryApproveAs(operator)).status).toBe(403);
  expect((await deploy.tryApproveAs(operator)).status).toBe(200);
});
