import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { createReceiver } from '../../examples/webhook-receiver.js';
import { SimulatedBridge } from '../../src/dev/simulation/index.js';
import { aFleet } from '../support/fleet.js';
import { aCertificate, startServer } from '../support/loopback.js';
import { auditTrail, inRing, ring } from '../support/rollouts.js';
import { startStack } from '../support/stack.js';
import { until } from '../support/until.js';
import { ALL_AT_ONCE, NEW, OLD, on } from '../support/upgrades.js';

const collector = { executor: 'webhook', webhook: 'ansible' };
const secret = randomBytes(32).toString('hex');
const stack = {};
let folder, server, calls, accept;

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'tidegate-executor-'));
  const tls = aCertificate(folder);
  const secretFile = join(folder, 'secret');
  writeFileSync(secretFile, secret);
  server = await startServer({ tls });
  const webhooks = [{ name: 'ansible', url: `${server.origin}/run`, secretFile }];
  const settings = { executors: { webhooks }, outbound: { allowedCidrs: ['127.0.0.1/32'] } };
  await startStack({ settings, env: { NODE_EXTRA_CA_CERTS: tls.file } }, stack);
});
afterAll(async () => {
  await stack.stop();
  await server.stop();
  rmSync(folder, { recursive: true, force: true });
});

// Only calls whose signature holds get into `calls`.
beforeEach(() => {
  calls = [];
  const receive = createReceiver({ secret, handle: (call) => calls.push(call) });
  accept = ({ headers, body }) => receive(headers, body);
  Object.assign(server, { answer: accept, requests: [] });
});

/** Does what the nth call asks, once it has come. */
async function obey(fleet, index) {
  const call = await until(() => calls[index]);
  for (const { id, to } of call.agents) fleet.agents.find((agent) => agent.id === id).upgrade(to);
  return call;
}

test('each batch is one signed call, and a Bridge is in none', async () => {
  const fleet = await aFleet(stack, {
    agents: [inRing('a', on(OLD)), on(OLD), on(OLD)],
    collector,
  });
  const [canary] = fleet.agents;
  const bridge = new SimulatedBridge({
    ...fleet.connection,
    attributes: { 'service.version': OLD },
  });
  onTestFinished(() => bridge.vanish());
  await bridge.start();
  await fleet.shows(bridge, { fleet: fleet.name, kind: 'bridge' });

  const rollout = await fleet.upgrade(NEW, { waves: [ring('a')] });
  const batches = [await obey(fleet, 0), await obey(fleet, 1)];
  await rollout.reaches({ state: 'completed', counts: { succeeded: 3 } });

  expect(batches[0]).toEqual({
    event: 'collector.upgrade',
    rollout: rollout.id,
    fleet: fleet.name,
    distribution: 'otelcol-contrib',
    version: NEW,
    link: expect.stringContaining(rollout.path),
    agents: [
      {
        id: canary.id,
        name: canary.hostName,
        hostName: canary.hostName,
        os: 'linux',
        arch: 'amd64',
        wave: 1,
        from: OLD,
        to: NEW,
      },
    ],
  });
  expect(calls.map(({ agents }) => agents.length)).toEqual([1, 2]);
  const trail = await auditTrail(stack.api, rollout);
  expect(trail.filter(({ action }) => action === 'rollout.executor_called')).toHaveLength(2);
  expect(JSON.stringify(trail) + stack.logs()).not.toContain(secret);
});

test('a batch too large for one call takes several, and names each agent once', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });
  const copy = (table, changes) =>
    `INSERT INTO ${table} SELECT (jsonb_populate_record(original, ${changes})).*
     FROM ${table} original, copies WHERE original.${table === 'agents' ? 'id' : 'agent_id'} = $1`;
  await stack.sql(
    `WITH copies AS (SELECT gen_random_uuid() AS id FROM generate_series(1, 1000)),
       made AS (${copy('agents', "jsonb_build_object('id', copies.id, 'instance_uid', copies.id)")})
     ${copy('agent_status', "jsonb_build_object('agent_id', copies.id)")}`,
    [fleet.agents[0].id],
  );

  const rollout = await fleet.upgrade(NEW, ALL_AT_ONCE);
  await until(() => calls[1]);
  await rollout.act('abandon');

  expect(calls.map(({ agents }) => agents.length)).toEqual([1000, 1]);
  expect(new Set(calls.flatMap(({ agents }) => agents.map(({ id }) => id))).size).toBe(1001);
});

test('a receiver that is down is called again under the same id, and the rollout says so', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });
  server.answer = () => 503;

  const rollout = await fleet.upgrade(NEW);
  await rollout.reaches({ reason: expect.stringContaining('answered 503. Trying again.') });
  server.answer = accept;
  await obey(fleet, 0);

  await rollout.reaches('completed');
  const ids = server.requests.map(({ headers }) => headers['x-tidegate-delivery']);
  expect(ids.length).toBeGreaterThan(1);
  expect(new Set(ids).size).toBe(1);
});

test('a call that is refused fails its batch, and a retry is a new call', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });
  server.answer = () => 422;

  const rollout = await fleet.upgrade(NEW);
  const { failures } = await rollout.reaches('paused');
  expect(failures[0].error).toBe('The executor could not be called. The receiver answered 422.');

  server.answer = accept;
  await rollout.act('retry-failed');
  await obey(fleet, 0);
  await rollout.reaches('completed');
});

test('a rollback is a call that names the version of each collector', async () => {
  const agents = [inRing('a', on(OLD)), inRing('a', on('0.140.0')), on(OLD)];
  const fleet = await aFleet(stack, { agents, collector });
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
  await obey(fleet, 0);
  await rollout.reaches('waiting_approval');

  await rollout.act('rollback');
  const call = await obey(fleet, 1);

  expect(call.event).toBe('collector.rollback');
  expect(call.agents.map(({ to }) => to).sort()).toEqual(['0.140.0', OLD]);
  await rollout.reaches({ state: 'rolled_back', counts: { restored: 2 } });
});

test('an upgrade that was never delivered is not delivered after its rollback', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });
  server.answer = (request) => (request.body.includes('collector.upgrade') ? 503 : accept(request));
  const rollout = await fleet.upgrade(NEW);
  await until(() => server.requests.length > 0);

  await rollout.act('rollback');

  await rollout.reaches('rolled_back');
  expect(JSON.parse(server.requests.at(-1).body).event).toBe('collector.rollback');
  expect(calls).toHaveLength(1);
});

test('a rollback that the executor refuses ends as failed, with the cause', async () => {
  const fleet = await aFleet(stack, { agents: [inRing('a', on(OLD)), on(OLD)], collector });
  const rollout = await fleet.upgrade(NEW, { waves: [ring('a'), { approval: true }] });
  await obey(fleet, 0);
  await rollout.reaches('waiting_approval');
  server.answer = () => 400;

  await rollout.act('rollback');

  const { failures } = await rollout.reaches('rollback_failed');
  expect(failures[0].error).toContain('answered 400');
});

test('an accepted call is no success: the collector has to report the version in time', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });

  const rollout = await fleet.upgrade(NEW, { applyTimeout: '1s' });

  const { failures } = await rollout.reaches('paused');
  expect(failures[0].error).toBe(`Timed out after 1s: the collector reports ${OLD}.`);
});

test('a refused rollback is no success while the job that upgrades may still be running', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], collector });
  const rollout = await fleet.upgrade(NEW);
  await until(() => calls[0]);
  server.answer = () => 400;

  await rollout.act('rollback');

  await rollout.reaches({ state: 'rollback_failed', counts: { restored: 0 } });
});
