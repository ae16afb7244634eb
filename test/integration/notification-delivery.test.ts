import { afterAll, beforeEach, describe, expect, test } from 'vitest';
import { deliveries, deliveryReaches, useStackWithChannels } from '../support/channels.js';
import { aFleet } from '../support/fleet.js';
import { payloadsOf, recordIfAsked } from '../support/histories.js';
import { hang, startHttpProxy } from '../support/loopback.js';
import { inRing, ring } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { showLogsOnFailure } from '../support/stack.js';
import { auditEvents, databaseText } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';
import { eventually, until } from '../support/until.js';

const PUBLIC_URL = 'https://tidegate.example/ops';
/** Nothing here raises this, so such a channel gets only test messages. */
const QUIET = { events: ['gitops.sync_failed'] };
const APPROVALS = { events: ['rollout.waiting_approval'] };

let proxy;
const stack = useStackWithChannels(
  {
    chat: { type: 'slack', ...APPROVALS },
    hook: APPROVALS,
    hanging: { events: ['rollout.completed'] },
    prompt: { events: ['rollout.completed'] },
    plain: QUIET,
    busy: QUIET,
    picky: QUIET,
    aging: QUIET,
    forbidden: { ...QUIET, host: '127.0.0.2' },
    proxied: { ...QUIET, hostname: 'localhost' },
  },
  async (channels) => {
    proxy = await startHttpProxy(channels.proxied);
    const outbound = { proxy: proxy.origin, allowedCidrs: ['127.0.0.1/32', '::1/128'] };
    return {
      processes: ['api,gateway', 'worker'],
      settings: { publicUrl: `${PUBLIC_URL}/`, outbound, upkeepInterval: '1h', logLevel: 'debug' },
      env: { NO_PROXY: '127.0.0.1,127.0.0.2' },
    };
  },
);
afterAll(() => proxy?.stop());
const temporal = useTemporal();
const scenario = scenarios(stack);

const sendTest = (name) => stack.api.post(`/notifications/channels/${name}/actions/test`);
const retry = (api, { id }) => api.call('POST', `/notifications/deliveries/${id}/actions/retry`);
const headerOf = (name) => (request) => request.headers[`x-tidegate-${name}`];
const idsOf = (items) => items.map(({ id }) => id);

async function workflowOf({ id }) {
  const [{ key }] = await stack.sql(
    `SELECT notice_key || '/' || channel AS key FROM deliveries WHERE id = $1`,
    [id],
  );
  return temporal.client.workflow.getHandle(`delivery/${key}`);
}

async function runNow(job) {
  const { taskQueue } = stack;
  const workflowId = `${job}-now/${taskQueue}`;
  await temporal.client.workflow.execute(`${job}Workflow`, { workflowId, taskQueue });
}

describe('with a worker that stays up', () => {
  scenario('a test message passes any filter, and is audited', async ({ api, channels, user }) => {
    const [operator, viewer] = [await user('operator'), await user('viewer')];
    const path = '/notifications/channels/plain/actions/test';
    expect((await viewer.call('POST', path)).status).toBe(403);
    const unknown = await api.call('POST', '/notifications/channels/nowhere/actions/test');
    expect(unknown.status).toBe(404);

    const { id } = await operator.post(path);

    await deliveryReaches(api, id, { state: 'delivered', attempts: 1, status: 204, error: null });
    expect(channels.plain.messages).toMatchObject([
      {
        id,
        event: 'notification.test',
        link: `${PUBLIC_URL}/`,
        fields: { requester: operator.name },
      },
    ]);
    expect(await auditEvents(stack, { subject: 'channel/plain' })).toMatchObject([
      { action: 'channel.test', actor: operator.name, outcome: 'succeeded' },
      { action: 'channel.test', actor: viewer.name, outcome: 'refused' },
    ]);
  });

  scenario('a receiver that asks for time is given it', async ({ api, channels: { busy } }) => {
    const later = { status: 429, headers: { 'retry-after': '3' }, body: 'rate_limited' };
    busy.answer = (request) => (busy.requests.length === 1 ? later : busy.accept(request));

    const delivery = await sendTest('busy');

    const error = 'The receiver answered 429 (rate_limited).';
    expect(delivery).toMatchObject({ state: 'pending', status: 429, error });
    expect(Date.parse(delivery.nextAttemptAt) - Date.parse(delivery.lastAttemptAt)).toBe(3000);
    await deliveryReaches(api, delivery.id, { state: 'delivered', attempts: 2, error: null });
    const [first, second] = busy.requests;
    expect(second.time - first.time).toBeGreaterThanOrEqual(3000);
    const workflow = await workflowOf(delivery);
    await workflow.result();
    await recordIfAsked('delivery-retried', await workflow.fetchHistory());
  });

  scenario('a refusal is final, until a person retries it', async ({ api, channels, user }) => {
    const { picky } = channels;
    picky.answer = () => 422;
    const failed = await sendTest('picky');
    await (await workflowOf(failed)).result();
    expect(failed).toMatchObject({ state: 'failed', status: 422, nextAttemptAt: null });
    expect(picky.requests).toHaveLength(1);
    picky.answer = picky.accept;
    const passed = await sendTest('picky');

    const listed = async (filters) =>
      idsOf(await deliveries(api, { channel: 'picky', ...filters }));
    expect(await listed({ event: 'notification.test' })).toEqual([passed.id, failed.id]);
    expect(await listed({ state: 'failed' })).toEqual([failed.id]);
    expect(await listed({ event: 'rollout.failed' })).toEqual([]);
    expect((await api.call('GET', '/notifications/deliveries?channel=%00')).status).toBe(400);
    const { next } = await api.get('/notifications/deliveries?channel=picky&limit=1');
    expect(await listed({ cursor: next })).toEqual([failed.id]);
    expect((await api.get('/notifications/channels')).items).toContainEqual({
      ...{ name: 'picky', type: 'webhook', ...QUIET, minSeverity: 'info' },
      ...{ pending: 0, failed: 1, lastDeliveredAt: passed.lastAttemptAt },
    });

    // As if the workflow that gave up had not closed yet.
    const { workflowId } = await workflowOf(failed);
    await temporal.client.workflow.start('lingering', { workflowId, taskQueue: 'unserved' });
    expect((await retry(await user('viewer'), failed)).status).toBe(403);
    expect((await retry(api, failed)).body).toMatchObject({ state: 'delivered', attempts: 2 });
    expect(await retry(api, failed)).toMatchObject({ status: 409, body: { code: 'wrong_state' } });
    expect((await retry(api, { id: 'unknown' })).status).toBe(404);
    expect(idsOf(picky.messages)).toEqual([passed.id, failed.id]);
    const trail = await auditEvents(stack, { subject: `delivery/${failed.id}` });
    const done = trail.filter(({ outcome }) => outcome === 'succeeded');
    expect(done.map(({ action }) => action)).toEqual(['delivery.retry', 'delivery.failed']);
  });

  scenario('an address outside allowedCidrs is refused for good', async ({ channels }) => {
    expect(await sendTest('forbidden')).toMatchObject({
      state: 'failed',
      error: expect.stringMatching(/refuses 127\.0\.0\.2.*outbound\.allowedCidrs/),
    });
    expect(channels.forbidden.connections).toBe(0);
  });

  scenario('a message goes through the proxy, unless NO_PROXY names its host', async (stack) => {
    expect(await sendTest('proxied')).toMatchObject({ state: 'delivered' });

    expect(proxy.tunnels).toEqual([`localhost:${stack.channels.proxied.port}`]);
  });

  scenario('a receiver that hangs holds up neither rollouts nor other channels', async (stack) => {
    const { hanging, prompt } = stack.channels;
    hanging.answer = hang;
    // More than the worker has slots for rollouts, or connections to Postgres.
    const stuck = Array.from({ length: 12 }, () => sendTest('hanging'));
    await until(() => hanging.requests.length >= stuck.length);
    const fleet = await aFleet(stack, { agents: 1, running: 'old' });

    await (await fleet.rollOut('new')).reaches('completed');

    await until(() => prompt.messages.length === 1);
    const [{ id }] = await Promise.all(stuck);
    await deliveryReaches(stack.api, id, { state: 'pending', error: 'It did not answer in time.' });
    hanging.answer = hanging.accept;
    const { events } = await (await workflowOf({ id })).fetchHistory();
    const attempt = events.map((event) => event.activityTaskScheduledEventAttributes).find(Boolean);
    expect(attempt.taskQueue.name).toBe(`${stack.taskQueue}-outbound`);
  });

  scenario('a delivery is pruned after 30 days, or revived', async ({ api, channels }) => {
    const { aging } = channels;
    const [old, recent] = [await sendTest('aging'), await sendTest('aging')];
    aging.answer = () => ({ status: 503, headers: { 'retry-after': '3600' } });
    const pending = await sendTest('aging');
    const age = ({ id }, days) =>
      stack.sql(
        `UPDATE notices SET time = now() - $2 * interval '1 day'
         WHERE key = (SELECT notice_key FROM deliveries WHERE id = $1)`,
        [id, days],
      );
    await Promise.all([age(old, 30.1), age(recent, 29.9), age(pending, 31)]);

    await runNow('retention');
    expect(idsOf(await deliveries(api, { channel: 'aging' }))).toEqual([pending.id, recent.id]);

    aging.answer = aging.accept;
    await age(pending, 1);
    await (await workflowOf(pending)).terminate();
    await stack.sql('UPDATE deliveries SET next_attempt_at = now() WHERE id = $1', [pending.id]);
    await runNow('upkeep');
    await deliveryReaches(api, pending.id, { state: 'delivered', attempts: 2 });
  });
});

describe('with a worker that is killed', () => {
  beforeEach(() => showLogsOnFailure(stack));

  test('a message outlasts the receiver and the worker, under one id', async () => {
    const { chat, hook } = stack.channels;
    chat.goDown();
    hook.answer = () => 503;
    const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
    const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
    const queued = await eventually(async () => {
      const found = await deliveries(stack.api, { event: 'rollout.waiting_approval' });
      expect(found.filter(({ attempts }) => attempts > 0)).toHaveLength(2);
      return Object.fromEntries(found.map(({ channel, id }) => [channel, id]));
    });

    await stack.server('worker').kill();
    chat.isDown = false;
    hook.answer = hook.accept;
    await stack.server('worker').start();

    await deliveryReaches(stack.api, queued.chat, { state: 'delivered' });
    await deliveryReaches(stack.api, queued.hook, { state: 'delivered' });
    expect(chat.requests.map(headerOf('delivery'))).toEqual([queued.chat]);
    expect(hook.messages).toMatchObject([{ id: queued.hook, link: PUBLIC_URL + rollout.path }]);
    expect(new Set(hook.requests.map(headerOf('delivery')))).toEqual(new Set([queued.hook]));
    const [first, last] = [hook.requests[0], hook.requests.at(-1)];
    expect(last.body).toEqual(first.body);
    expect(Number(headerOf('timestamp')(last))).toBeGreaterThan(
      Number(headerOf('timestamp')(first)),
    );
    expect(await deliveries(stack.api, { event: 'rollout.waiting_approval' })).toHaveLength(2);
  });

  test('a request that it dies in is repeated, and the receiver drops the repeat', async () => {
    const { hook } = stack.channels;
    hook.requests.length = 0;
    hook.messages.length = 0;
    hook.answer = (request) => hook.accept(request).then(hang);
    const sent = sendTest('hook');
    await until(() => hook.messages.length === 1);

    await stack.server('worker').kill();
    hook.answer = hook.accept;
    await stack.server('worker').start();

    const { id } = await sent;
    await deliveryReaches(stack.api, id, { state: 'delivered' });
    expect(hook.requests.map(headerOf('delivery'))).toEqual([id, id]);
    expect(idsOf(hook.messages)).toEqual([id]);
  });
});

// Last, so that it also searches what the other tests have left.
test('no URL or secret gets into logs, metrics, the API, Postgres or a history', async () => {
  const { chat } = stack.channels;
  chat.answer = ({ url }) => ({ status: 400, body: `Cannot POST ${url}` });
  const { id } = await sendTest('chat');
  const log = await deliveries(stack.api);
  const histories = await Promise.all(
    log.map(async (each) => (await workflowOf(each)).fetchHistory()),
  );

  const places = {
    logs: stack.logs(),
    metrics: await (await fetch(`${stack.server('worker').origin}/metrics`)).text(),
    api: JSON.stringify([log, await stack.api.get('/notifications/channels')]),
    audit: JSON.stringify(await auditEvents(stack, { limit: 1000 })),
    database: await databaseText(stack),
    histories: histories.map(payloadsOf).join('\n'),
  };

  const secrets = Object.values(stack.channels).flatMap(({ token, secret }) => [token, secret]);
  for (const [place, text] of Object.entries(places)) {
    expect(text, place).toContain(place === 'metrics' ? 'channel="chat",outcome="refused"' : id);
    const leaked = secrets.filter((secret) => text.includes(secret));
    expect(leaked, place).toEqual([]);
  }
});
