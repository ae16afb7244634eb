import { afterAll, beforeAll, expect, test } from 'vitest';
import { removeExpired } from '../../dist/commands/retention.js';
import { runAsSystem } from '../../dist/commands/transaction.js';
import { openDatabase } from '../../dist/store/database.js';
import { pruneBookkeeping } from '../../dist/store/upkeep.js';
import { settingsSchema } from '../../src/server/settings.js';
import { apiClient } from '../support/api.js';
import { aShellFor } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { recordIfAsked } from '../support/histories.js';
import { held } from '../support/proposals.js';
import { inRing, ring } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';
import { eventually, until } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway', 'worker'] });
const temporal = useTemporal();
let database;

beforeAll(async () => {
  database = await openDatabase(stack.databaseUrl);
});
afterAll(() => database?.destroy());

const column = async (sql) => (await stack.sql(sql)).map((row) => Object.values(row)[0]);
const exists = async ({ path }) => (await stack.api.call('GET', path)).status === 200;
const verify = () => stack.api.get('/audit/verify');

/** Returns the sizes of the batches. */
async function expireAll(kind, period = '1ms') {
  const [asOf] = await column(`SELECT now() + '1 ms'`);
  const sizes = [];
  for (;;) {
    const size = await runAsSystem(database, (tx) => removeExpired(tx, kind, period, asOf));
    if (size === 0) return sizes;
    sizes.push(size);
  }
}

async function runSchedule() {
  const schedule = temporal.client.schedule.getHandle(`retention/${stack.taskQueue}`);
  const runs = async () => (await schedule.describe()).info.recentActions;
  const earlier = await until(async () => (await runs()).length);
  await schedule.trigger('ALLOW_ALL');
  const { action } = await until(async () => (await runs())[earlier]);
  const run = temporal.client.workflow.getHandle(action.workflow.workflowId);
  await run.result();
  return run;
}

async function completed(fleet, label) {
  const rollout = await fleet.rollOut(label, { waves: [] });
  await rollout.reaches('completed');
  return rollout;
}

test('by default the Schedule clears working data, and keeps all history', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const rollouts = [await completed(fleet, 'second'), await completed(fleet, 'third')];
  await stack.sql(`UPDATE rollouts SET ended_at = '2000-01-01';
    UPDATE changes SET time = now() - interval '61 minutes' WHERE revision = 1;
    INSERT INTO idempotency_keys VALUES
      ('old', '', '', now() - interval '25 hours'), ('new', '', '', now() - interval '23 hours');
    INSERT INTO notices SELECT key, '', '', '', '', '[]', now() - age::interval, true
      FROM (VALUES ('old', '31 days'), ('owed', '31 days'), ('new', '29 days')) AS each (key, age);
    INSERT INTO deliveries (id, notice_key, channel, state, attempts, created_at, next_attempt_at, gives_up_at)
      SELECT key, key, 'chat', state, 1, now(), now() + '1 hour', now() + '1 day'
      FROM (VALUES ('old', 'failed'), ('owed', 'pending')) AS each (key, state)`);

  const run = await runSchedule();

  expect(await column('SELECT min(revision)::integer FROM changes')).toEqual([2]);
  expect(await column('SELECT id FROM idempotency_keys')).toEqual(['new']);
  expect(await column(`SELECT key FROM notices WHERE event = '' ORDER BY 1`)).toEqual([
    'new',
    'owed',
  ]);
  expect(await column('SELECT id FROM deliveries')).toEqual(['owed']);
  for (const rollout of rollouts) expect(await exists(rollout)).toBe(true);
  expect(await verify()).toMatchObject({ ok: true, pruned: 0, warning: null });
  expect(await auditEvents(stack, { search: '.prune' })).toEqual([]);
  await recordIfAsked('retention', await run.fetchHistory());
});

test('a backlog goes in batches', async () => {
  await stack.sql(`INSERT INTO idempotency_keys
    SELECT n, '', '', '2000-01-01' FROM generate_series(1, 5001) AS n`);

  expect(await expireAll('idempotencyKeys', '1d')).toEqual([5000, 1]);
});

test('upkeep forgets a failed sync once a later one has succeeded', async () => {
  const time = new Date('2030-01-01T00:00:00.123Z');
  const kept = ['config.failed/edge/1', `gitops.sync_failed/${time.getTime()}/source`];
  await stack.sql('UPDATE git_sync SET last_success_at = $1', [time]);
  const keys = [...kept, 'gitops.sync_failed/0/source'];
  await stack.sql('INSERT INTO raised_events SELECT unnest($1::text[])', [keys]);

  await pruneBookkeeping(database.manager);

  expect(await column('SELECT key FROM raised_events ORDER BY 1')).toEqual(kept);
});

test('a dead token goes, unless an agent is still bound to it', async () => {
  const [used, unused, valid] = await Promise.all(
    [1, 0, 0].map((agents) => aFleet(stack, { agents })),
  );
  for (const { tokenId } of [used, unused]) await stack.api.delete(`/enrollment-tokens/${tokenId}`);
  const revoked = await stack.api.post('/users/admin/tokens', { name: 'revoked' });
  await stack.api.delete(`/users/admin/tokens/${revoked.id}`);

  expect(await expireAll('tokens', '1h')).toEqual([]);
  expect(await expireAll('tokens')).toEqual([2]);

  const left = await column('SELECT id FROM enrollment_tokens');
  expect(left).toEqual(expect.arrayContaining([used.tokenId, valid.tokenId]));
  expect(await column('SELECT id FROM api_tokens')).toEqual(['seed']);
  expect(await auditEvents(stack, { action: 'token.prune' })).toMatchObject([
    { after: { api: 1, enrollment: 1 } },
  ]);
});

test('an ended rollout goes, unless something still relies on it', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const rollouts = [];
  for (const label of ['past', 'way-back', 'left', 'default']) {
    rollouts.push(await completed(fleet, label));
  }
  const [past, wayBack, left] = rollouts;
  const other = await aFleet(stack, { approval: { deploy: true } });
  const version = await other.save('held');
  const proposal = await held(stack.api, 'POST', `${other.path}/actions/deploy`, { version });
  await stack.sql(`INSERT INTO package_orders VALUES ($1, $1, '', $2, 0, '', '')`, [
    fleet.agents[0].id,
    wayBack.id,
  ]);
  await stack.sql('UPDATE rollout_targets SET left_with = $1 WHERE rollout_id = $2', [
    proposal.id,
    left.id,
  ]);

  await expireAll('rollouts');

  expect(await Promise.all(rollouts.map(exists))).toEqual([false, true, true, true]);
  expect(await auditEvents(stack, { action: 'rollout.prune', fleet: fleet.name })).toMatchObject([
    { subject: `rollout/${past.id}`, actor: '(tidegate)' },
  ]);
  await proposal.cancel();
  await proposal.reaches('cancelled');
  await expireAll('rollouts');
  expect(await exists(left)).toBe(false);
});

test('the audit log is pruned up to what is live or stored, and still verifies', async () => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}], running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  const other = await aFleet(stack, { rules: [], approval: { deploy: true } });
  const version = await other.save('held');
  const proposal = await held(stack.api, 'POST', `${other.path}/actions/deploy`, { version });
  const trailOf = ({ path }) => auditEvents(stack, { subject: path.slice(1).replace('s/', '/') });
  const trails = [await trailOf(rollout), await trailOf(proposal)];
  const [first] = await column('SELECT id FROM proposals ORDER BY id LIMIT 1');
  const evidence = await stack.api.get(`/proposals/${first}/evidence`);

  await expireAll('audit');
  expect(await stack.api.get(`/proposals/${first}/evidence`)).toEqual(evidence);

  await stack.server('worker').kill();
  const retention = { interval: '1s', audit: '1ms', proposals: '1ms', rollouts: '1ms' };
  const worker = await stack.addServer('worker', { retention });
  const pruned = trails[0].at(-1).seq - 1;
  await eventually(async () => expect(await verify()).toMatchObject({ ok: true, pruned }));

  expect(await column('SELECT id FROM proposals')).toEqual([proposal.id]);
  expect([await trailOf(rollout), await trailOf(proposal)]).toEqual(trails);
  const [pruning] = await auditEvents(stack, { action: 'audit.prune' });
  expect(pruning).toMatchObject({ actor: '(tidegate)', after: { through: { seq: pruned } } });
  expect(await worker.metric('tidegate_retention_removed_total')).toBeGreaterThan(0);
  const { stderr } = await aShellFor(stack.api).run('audit verify');
  expect(stderr).toContain(`after ${pruned} that retention removed`);
  // Only the worker has the setting here.
  expect(stderr).toContain('retention.audit is not set');
  expect(stderr).toContain(`the oldest is of ${trails[0].at(-1).time}, and the head has seq`);
  const api = await stack.addServer('api', { retention });
  const { head, headSeq, warning } = await apiClient(api.origin, stack.api.token).get(
    '/audit/verify',
  );
  expect(warning).toBeNull();
  expect(await column(`SELECT hash FROM audit_events WHERE seq = ${headSeq}`)).toEqual([head]);
  await api.kill();

  await rollout.act('approve', { wave: 2 });
  await rollout.reaches('completed');
  await proposal.cancel();
  await eventually(async () => {
    expect(await column('SELECT DISTINCT action FROM audit_events')).toEqual(['audit.prune']);
  });
  expect(await verify()).toMatchObject({ ok: true });
  await worker.kill();
});

test('a removal that retention did not make still shows', async () => {
  await stack.user('viewer');
  const { pruned } = await verify();

  await expect(stack.sql('DELETE FROM audit_events')).rejects.toThrow('append-only');
  await expect(
    stack.sql(`SET tidegate.retention = 'on'; UPDATE audit_events SET actor = 'x'`),
  ).rejects.toThrow('append-only');
  await stack.sql(
    `SET tidegate.retention = 'on'; DELETE FROM audit_events WHERE seq = ${pruned + 1}`,
  );

  expect(await verify()).toMatchObject({ ok: false, fault: expect.stringContaining('missing') });
});

test.each([{ audit: '90d' }, { audit: '90d', proposals: '91d' }])(
  'audit events cannot be set to go before their proposal: %j',
  (retention) => {
    expect(() => settingsSchema.parse({ retention })).toThrow('Set retention.proposals');
  },
);
