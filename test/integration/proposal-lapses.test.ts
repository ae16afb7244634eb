import { expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aPool, held, ownersOf, propose } from '../support/proposals.js';
import { uniqueName, useStack } from '../support/stack.js';

// The tests run in order: the first has one admin only, and the second starts the worker.
const stack = useStack({ processes: ['api,gateway'], settings: { upkeepInterval: '1s' } });

test('turning approval on warns when nobody could review', async () => {
  const approval = { deploy: true };
  const warnings = [{ code: 'no_second_reviewer' }];
  const [lonely, shared] = [await aFleet(stack), await aFleet(stack)];
  const owners = [(await stack.user('viewer')).name];

  expect(await stack.api.post('/fleets', { name: uniqueName('new'), approval })).toMatchObject({
    warnings,
  });
  const dry = { name: uniqueName('dry'), approval, dryRun: true };
  expect(await stack.api.post('/fleets', dry)).toMatchObject({ warnings });
  expect(await stack.api.patch(lonely.path, { approval })).toMatchObject({ warnings });
  expect((await stack.api.patch(shared.path, { approval, owners })).warnings).toEqual([]);
});

test('what went stale while it waited for a worker does not run, and lets its agents go', async () => {
  const { api } = stack;
  const pool = await aPool(stack, 3);
  const [first, second, third] = pool.agents;
  const [redeployed, governed] = [await aFleet(stack, { running: 'old' }), await aFleet(stack)];
  const outdated = await propose(api, 'add', {
    fleet: redeployed,
    agents: [first],
    configPolicy: 'deploy',
  });
  const unreviewed = await propose(api, 'add', { fleet: governed, agents: [second] });
  const withdrawn = await propose(api, 'add', { fleet: governed, agents: [third] });
  expect((await api.call('DELETE', governed.path)).body.code).toBe('proposal_in_progress');

  await redeployed.deploy('new');
  await api.patch(governed.path, { approval: { membership: true } });
  const ruled = await aFleet(stack, { rules: [pool.rule()] });
  expect(await withdrawn.cancel()).toMatchObject({ state: 'cancelled' });
  expect(await ownersOf(api, pool.agents)).toEqual([null, null, ruled.name]);
  await stack.addServer('worker');

  await outdated.reaches({ state: 'stale', counts: { not_started: 1 } });
  await unreviewed.reaches({
    state: 'stale',
    reason: expect.stringMatching(/nobody has reviewed/),
  });
  expect(await ownersOf(api, pool.agents)).toEqual(Array(3).fill(ruled.name));
  expect(pool.agents.flatMap(offersOf)).toEqual([]);
});

test('a waiting proposal ends by itself once it is stale', async () => {
  const fleet = await aFleet(stack, { running: 'first' });
  await fleet.deploy('second');
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const version = await fleet.save('third');
  const proposal = await held(stack.api, 'POST', `${fleet.path}/actions/deploy`, { version });
  const { createdAt, expiresAt } = proposal.filed;

  await stack.api.post(`${fleet.path}/actions/revert`);

  await proposal.reaches('stale');
  expect(Date.parse(expiresAt) - Date.parse(createdAt)).toBe(7 * 24 * 3_600_000);
});

test('a proposal that nobody reviews expires', async () => {
  const fleet = await aFleet(stack, { approval: { deploy: true } });
  const hasty = await stack.addServer('api', { proposals: { expiry: '500ms' } });
  const proposal = await held(apiClient(hasty.origin, stack.api.token), 'DELETE', fleet.path);

  await proposal.reaches('expired');

  expect(await proposal.tryApproveAs(await stack.user('admin'))).toMatchObject({
    status: 409,
    body: { code: 'proposal_expired' },
  });
});
