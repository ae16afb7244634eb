import { expect, test } from 'vitest';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';

const stack = useStack();

test('a wave waits for approval, and the rollout completes once it has it', async () => {
  const fleet = await aFleet(stack, { agents: 10, running: 'old' });

  const rollout = await fleet.rollOut('new', {
    waves: [{ size: 1 }, { size: '50%', approval: true }],
    soak: '200ms',
  });
  await rollout.reaches({ state: 'waiting_approval', wave: 2 });
  expect(fleet.everOffered('new')).toHaveLength(1);
  expect((await fleet.get()).defaults).toEqual({ otelcol: fleet.version });

  await rollout.act('approve', { wave: 2 });
  const { waves } = await rollout.reaches('completed');

  expect(waves.map(({ counts }) => counts.succeeded)).toEqual([1, 4, 5]);
  expect((await fleet.get()).defaults).toEqual({ otelcol: rollout.version });
  for (const agent of fleet.agents) expect(offersOf(agent)).toEqual(['old', 'new']);
});

test('a config that crashes the canary never reaches the other agents', async () => {
  const fleet = await aFleet(stack, { agents: 10, running: 'old' });

  const rollout = await fleet.rollOut(aConfig('bad', 'crash exit code=1'), { soak: '1m' });
  const { failures } = await rollout.reaches('rolled_back');

  expect(failures).toMatchObject([{ error: 'exit code=1', count: 1 }]);
  expect(fleet.everOffered('bad')).toHaveLength(1);
  expect(fleet.running('old')).toHaveLength(10);
  await fleet.hasStats({ healthy: 10, inSync: 10 });
});

test('an agent that had only its local config is returned to it', async () => {
  const fleet = await aFleet(stack, { agents: [{ localConfig: aConfig('mine') }] });

  const rollout = await fleet.rollOut(aConfig('bad', 'fail no such exporter'));
  await rollout.reaches('rolled_back');

  expect(offersOf(fleet.agents[0])).toEqual(['bad', 'local']);
  expect(fleet.running('mine')).toHaveLength(1);
});

test('agents on plain HTTP go through a rollout too', async () => {
  const agents = [{ transport: 'http' }, { transport: 'http' }, { transport: 'http' }];
  const fleet = await aFleet(stack, { agents, running: 'old' });

  const rollout = await fleet.rollOut('new', { soak: '300ms' });
  const { counts } = await rollout.reaches('completed');

  expect(counts.succeeded).toBe(3);
  expect(fleet.running('new')).toHaveLength(3);
});
