import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { RULES_VERSION } from '../../src/domain/config/rules.js';
import { sha256 } from '../../src/domain/hash.js';
import { openDatabase } from '../../src/store/database.js';
import { buildReport } from '../support/builds.js';
import { aKafkaConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { recordIfAsked } from '../support/histories.js';
import { aRawAgent, configStatus } from '../support/raw-agent.js';
import { useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';
import { eventually } from '../support/until.js';

// The rows that a Tidegate with only the first migration wrote: a fleet with a collector default,
// a Vector default, one agent, and a rollout that waits for approval.
const stored = JSON.parse(
  readFileSync(new URL('../fixtures/databases/foundation.json', import.meta.url)),
);
const { tables } = stored;
const TOKEN = 'token-of-the-stored-agent';

async function restore({ databaseUrl, sql }) {
  const database = await openDatabase(databaseUrl);
  database.migrations.splice(stored.migrations);
  await database.runMigrations().finally(() => database.destroy());
  await sql('DELETE FROM ledger');
  for (const [table, rows] of Object.entries(tables)) {
    const insert = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1)`;
    await sql(insert, [JSON.stringify(rows)]);
  }
  await sql(`UPDATE agents SET attributes = attributes || '{"service.version": "0.150.0"}'`);
  for (const sequence of Object.entries(stored.sequences))
    await sql('SELECT setval($1, $2)', sequence);
  await sql('UPDATE enrollment_tokens SET secret_hash = $1', [sha256(TOKEN)]);
}

// The tests run in order: only the last has a worker.
const stack = useStack({ processes: ['api,gateway'], prepare: restore });
const temporal = useTemporal();

const [{ name: fleet }] = tables.fleets;
const [collector, shipper] = ['otelcol', 'vector'].map((type) => {
  const { version } = tables.fleet_defaults.find(({ agent_type }) => agent_type === type);
  return tables.versions.find(({ id }) => id === version);
});
const requirementsOf = async ({ id }) => (await stack.api.get(`/versions/${id}`)).requirements;
const unions = async () => (await stack.api.get(`/fleets/${fleet}/requirements`)).items;

test('the version that a stored agent reported is known before it says anything', async () => {
  expect(await stack.sql('SELECT service_version FROM agents')).toEqual([
    { service_version: '0.150.0' },
  ]);
});

test('a database from before bundles and flags opens whole, and its agent is sent nothing', async () => {
  const agent = await aRawAgent(
    { connection: { url: stack.opampUrl, token: TOKEN } },
    {
      uid: Buffer.from(tables.agents[0].id.replaceAll('-', ''), 'hex'),
      attributes: { 'host.name': 'edge-1' },
      state: configStatus('applied', { hash: Buffer.from(collector.hash, 'hex') }),
    },
  );
  await agent.heartbeats(2);

  const { body, headers } = await stack.api.call('GET', `/fleets/${fleet}`);
  expect(agent.offers).toEqual([]);
  expect(body).toMatchObject({ defaults: { otelcol: collector.id }, stats: { inSync: 1 } });
  expect(headers.get('ETag')).toBe(stored.fleetTag);
  expect(await stack.api.get(`/versions/${shipper.id}`)).toMatchObject({
    kind: 'config',
    files: shipper.files,
  });
  expect(body.collector).toMatchObject({ executor: 'manual', version: null });
  expect(await stack.api.get(`/rollouts/${tables.rollouts[0].id}`)).toMatchObject({
    sort: 'config',
    version: tables.rollouts[0].version,
    state: 'waiting_approval',
  });
  expect(await stack.api.get('/audit/verify')).toMatchObject({ ok: true });
});

test('its default counts as approved, and its member is not made to run a guessed config', async () => {
  const agents = [tables.agents[0].id];
  const approved = await stack.sql('SELECT version FROM past_defaults ORDER BY version');
  const restore = { operation: 'remove', fleet, agents, configPolicy: 'restore', dryRun: true };

  expect(approved).toEqual([{ version: collector.id }, { version: shipper.id }]);
  expect((await stack.api.get(`/fleets/${fleet}`)).approval).toEqual({
    membership: false,
    deploy: false,
  });
  expect((await stack.api.call('POST', '/proposals', restore)).body.code).toBe(
    'nothing_to_restore',
  );
  expect(await stack.api.post('/proposals', { ...restore, configPolicy: 'keep' })).toMatchObject({
    targets: [{ agent: agents[0], owner: fleet }],
  });
});

test('what older rules derived says so until a worker has derived it again', async () => {
  expect(await requirementsOf(collector)).toMatchObject({ state: 'derived', olderRules: true });
  expect(await requirementsOf(shipper)).toMatchObject({ state: 'not_derived' });
  expect(await unions()).toMatchObject([{ complete: true, olderRules: true }, { complete: false }]);

  // This agent has only the new name, and the stored build is the one that shows the rename.
  const other = await aFleet(stack);
  const agent = await aRawAgent(other, {
    state: buildReport('exporter/acme_lake example.com/acmelakeexporter v1.3.0'),
  });
  const renamed = await other.save(aKafkaConfig('lake').replace('kafka', 'acmelake'));
  await stack.api.put(`${other.path}/flags/lake`, {
    enabled: true,
    variants: [{ name: 'on', version: renamed }],
  });
  // The gateway has this version in memory, and must hear that it is derived.
  const unknown = { state: 'not_derived', components: [] };
  const tapPoints = { pipelines: [], complete: false };
  await stack.sql(
    'UPDATE versions SET rules_version = 1, requirements = $2, tap_points = $3 WHERE id = $1',
    [renamed, unknown, tapPoints],
  );
  await stack.api.patch(other.path, { owners: ['admin'] });

  await stack.addServer('worker');

  await agent.offerOf('lake');
  // They are part of what a tapped agent is sent.
  expect(await stack.sql('SELECT tap_points FROM versions WHERE id = $1', [renamed])).toEqual([
    { tap_points: tapPoints },
  ]);
  await eventually(async () =>
    expect(await unions()).toMatchObject([
      { olderRules: false },
      { complete: true, olderRules: false },
    ]),
  );
  expect(await requirementsOf(shipper)).toMatchObject({
    state: 'derived',
    components: ['sink/console', 'source/stdin'],
  });
  expect(await auditEvents(stack, { fleet, action: 'version.rederive' })).toMatchObject([
    { subject: `version/${shipper.id}` },
  ]);

  const workflow = temporal.client.workflow.getHandle(`rederive/${RULES_VERSION}`);
  await workflow.result();
  await recordIfAsked('rederive', await workflow.fetchHistory());
});
