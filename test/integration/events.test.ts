import { expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { aPasswordUser, aSignedInBrowser, PASSWORD } from '../support/browser.js';
import { anEventStream } from '../support/events.js';
import { aFleet } from '../support/fleet.js';
import { held } from '../support/proposals.js';
import { uniqueName, useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack();

const LISTENERS = `FROM pg_stat_activity
  WHERE datname = current_database() AND query = 'LISTEN tidegate_events'`;

test('a viewer hears of changes that other processes make, by name only', async () => {
  const { origin } = await stack.addServer('api');
  const stream = await anEventStream({ origin, token: (await stack.user('viewer')).token });

  const fleet = await aFleet(stack, { agents: 1 });
  await stream.hears('fleet', fleet.name);
  await stream.hears('enrollment_token', fleet.tokenId);
  await stream.hears('audit');

  const rollout = await fleet.rollOut('new');
  await stream.hears('rollout', rollout.id);
  await rollout.reaches('completed');

  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const version = await fleet.save('newer');
  const proposal = await held(stack.api, 'POST', `${fleet.path}/actions/deploy`, { version });
  await stream.hears('proposal', proposal.id);

  stream.forget();
  fleet.agents[0].setHealth(false);
  await stream.hears('agent');
});

test('a deletion is announced, and a dry run is not', async () => {
  const [gone, previewed] = [uniqueName('gone'), uniqueName('previewed')];
  await stack.api.post('/fleets', { name: gone });
  const stream = await anEventStream(stack.api);
  await stream.hears('user', (await stack.user('viewer')).name);
  stream.forget();

  await stack.api.post('/fleets', { name: previewed, dryRun: true });
  await stack.api.delete(`/fleets/${gone}`);

  await stream.hears('fleet', gone);
  expect(stream.text()).not.toContain(previewed);
});

test('after losing its connection to Postgres, a stream says that anything may have changed', async () => {
  const stream = await anEventStream(stack.api);
  await stream.hears('user', (await stack.user('viewer')).name);
  stream.forget();

  await stack.sql(`SELECT pg_terminate_backend(pid) ${LISTENERS}`);

  await stream.hears('all');
  await stream.hears('user', (await stack.user('viewer')).name);
});

test.each([
  ['sign-out', ({ browser }) => browser.call('POST', '/sign-out')],
  ['a new password', ({ name }) => stack.api.patch(`/users/${name}`, { password: 'another-one' })],
  ["the user's deletion", ({ name }) => stack.api.delete(`/users/${name}`)],
])('a stream ends on %s, before any heartbeat', async (_cause, end) => {
  const name = await aPasswordUser(stack);
  const browser = await aSignedInBrowser(stack, { name, password: PASSWORD });
  const stream = await anEventStream(browser);
  // What the sign-in itself announced has passed once this arrives.
  await stream.hears('fleet', (await aFleet(stack)).name);

  await end({ name, browser });

  expect(await stream.outcome).toBe('ended');
  expect(stream.text()).not.toContain('still here');
});

test('a stream ends when its token is revoked, or at the heartbeat after it expires', async () => {
  const tokens = `/users/${(await stack.user('viewer')).name}/tokens`;
  const { origin } = stack.api;
  const revoked = await stack.api.post(tokens, { name: 'revoked' });
  const expiresAt = new Date(Date.now() + 5000).toISOString();
  const expiring = await stack.api.post(tokens, { name: 'expiring', expiresAt });
  const first = await anEventStream({ origin, token: revoked.token });
  const second = await anEventStream({ origin, token: expiring.token });

  await stack.api.delete(`${tokens}/${revoked.id}`);

  expect([await first.outcome, await second.outcome]).toEqual(['ended', 'ended']);
  expect(first.text()).not.toContain('still here');
  expect(second.text()).toContain('still here');
});

test('HEAD gets an answer', async () => {
  expect((await stack.api.call('HEAD', '/events')).status).toBe(200);
});

test('the streams of a process share one connection to Postgres, and end when it stops', async () => {
  const count = async () => (await stack.sql(`SELECT pid ${LISTENERS}`)).length;
  const before = await count();
  const server = await stack.addServer('api');
  const client = apiClient(server.origin, stack.api.token);
  const streams = await Promise.all([1, 2, 3].map(() => anEventStream(client)));
  await until(async () => (await count()) === before + 1);

  await server.kill('SIGTERM');

  // A server that had to wait for them would have cut them off.
  for (const { outcome } of streams) expect(await outcome).toBe('ended');
  expect(server.log).not.toContain('"level":50');
});
