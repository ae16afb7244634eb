import { once } from 'node:events';
import { connect } from 'node:net';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { apiReference } from '../../scripts/reference/api.js';
import { routes } from '../../src/api/routes/index.js';
import { openDatabase } from '../../src/store/database.js';
import { migrate } from '../../src/store/migrate.js';
import { aFleet } from '../support/fleet.js';
import { aCluster, fooCrd } from '../support/operators/cluster.js';
import { addToCatalog, aFoo } from '../support/operators/foo.js';
import { aStoredRelease, REFUSED_CHANNEL, withRelease } from '../support/outside.js';
import { uniqueName, useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack({
  processes: ['api,gateway', 'api'],
  settings: { limits: { apiBody: '32KiB' }, notifications: { channels: [REFUSED_CHANNEL] } },
});

async function sendRaw(path, body) {
  const headers = { Authorization: `Bearer ${stack.api.token}` };
  const response = await fetch(`${stack.api.origin}/api/v1${path}`, {
    method: 'POST',
    headers,
    body,
  });
  return { status: response.status, body: await response.json() };
}

describe('a refusal is a problem document that names cause and remedy', () => {
  test('with a stable code and the place of each fault', async () => {
    const { headers, body } = await stack.api.call('POST', '/fleets', { nmae: 'edge' });

    expect(headers.get('Content-Type')).toMatch(/^application\/problem\+json/);
    expect(body).toMatchObject({
      status: 400,
      code: 'invalid_request',
      errors: [
        { path: 'name', message: 'This field is required.' },
        { path: 'nmae', message: 'Unknown key. Did you mean "name"?' },
      ],
    });
  });

  test.each([
    ['broken JSON', '/fleets', '{"name":', 400, /not valid JSON/],
    ['a list', '/fleets', '[]', 400, /expected object/],
    ['a NUL', '/fleets', '{"name": "a", "reason": "\\u0000"}', 400, /reason holds a NUL/],
    ['a NUL in the path', '/fleets/a%00/actions/revert', '{}', 400, /NUL/],
    ['a broken path', '/fleets/%ff/actions/revert', '{}', 400, /percent-encoded/],
    ['deep nesting', '/fleets', `{"rules":${'['.repeat(9000)}${']'.repeat(9000)}}`, 400, /of 100/],
    ['a large body', '/fleets', `"${'x'.repeat(40_000)}"`, 413, /limits\.apiBody/],
    ['dryRun in the query', '/fleets?dryRun=true', '{"name": "a"}', 400, /dryRun/],
    ['an unknown route', '/fleet', '{}', 404, /openapi\.json/],
    ['an unknown agent', '/agents/nobody/actions/restart', '{}', 404, /no agent "nobody"/],
  ])('for %s', async (_what, path, text, status, detail) => {
    expect(await sendRaw(path, text)).toMatchObject({
      status,
      body: { detail: expect.stringMatching(detail) },
    });
  });

  test.each(['limit=1001', 'limit=0', 'cursor=x', 'online=maybe', 'flet=a', 'match==', 'kind=x'])(
    'for the query %s',
    async (query) => {
      expect((await stack.api.call('GET', `/agents?${query}`)).status).toBe(400);
    },
  );
});

test('OpenAPI and the reference both say that creating a flag answers 201, or 202', async () => {
  const route = '/fleets/{fleet}/flags/{name}';
  const { paths } = await stack.api.get('/openapi.json');
  const rows = apiReference().join('\n').split('\n');

  expect(Object.keys(paths[route].put.responses)).toEqual(['200', '201', '202', 'default']);
  expect(rows.find((row) => row.includes(`PUT ${route}`))).toContain(
    '200, or 201 if it creates, or 202 if it waits',
  );
});

describe('an Idempotency-Key', () => {
  test('makes requests that race count once, and gives all the same answer', async () => {
    const name = uniqueName('token');
    const create = () =>
      stack.api.call('POST', '/enrollment-tokens', { name }, { 'Idempotency-Key': name });

    const [first, ...repeats] = await Promise.all([create(), create(), create()]);

    for (const repeat of repeats) expect(repeat).toMatchObject({ status: 201, body: first.body });
    const { items } = await stack.api.get('/enrollment-tokens');
    expect(items.filter((token) => token.name === name)).toHaveLength(1);
  });

  test("is refused for another request, and says nothing of another user's", async () => {
    const key = { 'Idempotency-Key': uniqueName('key') };
    const request = { name: uniqueName('fleet') };
    await stack.api.post('/fleets', request, key);

    const reused = await stack.api.call('POST', '/fleets', { name: 'other' }, key);
    const stranger = await (await stack.user('viewer')).call('POST', '/fleets', request, key);

    expect([reused.body.code, stranger.body.code]).toEqual(['idempotency_key_reused', 'forbidden']);
  });
});

test('a request whose client has hung up is not carried out without its body', async () => {
  const fleet = await aFleet(stack, { running: 'first' });
  const second = await fleet.deploy('second');
  const path = `${fleet.path}/actions/revert`;
  // Without its body, this would revert the fleet. As it is, it is refused.
  const body = JSON.stringify({ agentType: 'telegraf' });
  const { port, host } = new URL(stack.api.origin);

  // Authentication comes before the body is read, and has to wait for this lock.
  const holder = new pg.Client({ connectionString: stack.databaseUrl });
  await holder.connect();
  onTestFinished(() => holder.end());
  await holder.query('BEGIN; LOCK TABLE api_tokens');
  const socket = connect(Number(port), '127.0.0.1').resume();
  const head = [
    `POST /api/v1${path} HTTP/1.1`,
    `Host: ${host}`,
    `Authorization: Bearer ${stack.api.token}`,
    `Content-Length: ${body.length}`,
  ];
  await once(socket.end(`${head.join('\r\n')}\r\n\r\n${body}`), 'close');
  await holder.query('COMMIT');

  const defaultNow = async () => Object.values((await fleet.get()).defaults)[0];
  const isDropped = () => stack.logs().includes('Dropped a request');
  await until(async () => isDropped() || (await defaultNow()) !== second);
  expect(await defaultNow()).toBe(second);
});

test('answers have the shape that their routes declare', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const rollout = await fleet.rollOut('new');
  const entries = [{ key: 'main.yaml', config: 'main' }];
  const bundle = await stack.api.post(`${fleet.path}/bundles/main/versions`, { entries });
  const variants = [{ name: 'on', version: bundle.id, match: { ring: 'early' }, weight: 5 }];
  await stack.api.put(`${fleet.path}/flags/main`, { enabled: true, variants });
  const [proposal] = (await stack.api.get(`/proposals?fleet=${fleet.name}`)).items;
  const [operatorBundle] = await addToCatalog(stack.api, aFoo('2.0.0'));
  const cluster = await aCluster(stack, { approval: true });
  await cluster.report({ crds: [fooCrd('2.0.0', ['v1'])] });
  await cluster.start('install', { namespace: 'team' });
  const ids = {
    bundles: operatorBundle.id,
    agents: fleet.agents[0].id,
    versions: fleet.version,
    rollouts: rollout.id,
    proposals: proposal.id,
  };
  const release = await aStoredRelease(stack);

  for (const route of routes.filter(({ method }) => method === 'get')) {
    const path = withRelease(route.path, release)
      .replace(/(\w+)\/:id/, (_, noun) => `${noun}/${ids[noun]}`)
      .replace(':fleet', fleet.name)
      .replace(/(?<=(configs|bundles|flags)\/):name/, 'main')
      .replace('/clusters/:name', cluster.path)
      .replace(':name', 'admin');
    const answer = await stack.api.get(path);
    // Parsing drops undeclared fields, so this also shows that none leaks.
    expect(route.response.parse(answer), path).toEqual(answer);
  }
});

test('probes and metrics need no token', async () => {
  const server = stack.server('gateway');

  for (const probe of ['healthz', 'readyz']) {
    expect(await (await fetch(`${server.origin}/${probe}`)).json()).toMatchObject({ ok: true });
  }
  expect(await server.metric('tidegate_gateway_lease_held')).toBe(1);
});

describe('the database', () => {
  async function withDatabase(work) {
    const database = await openDatabase(stack.databaseUrl);
    return work(database).finally(() => database.destroy());
  }

  test('was migrated once by two servers that started together, and matches the entities', () =>
    withDatabase(async (database) => {
      const { upQueries } = await database.driver.createSchemaBuilder().log();

      expect(upQueries.map(({ query }) => query)).toEqual([]);
      expect(await stack.sql('SELECT name FROM migrations')).toHaveLength(
        database.migrations.length,
      );
    }));

  test('would not match them with a column that no entity has', async () => {
    await stack.sql('ALTER TABLE retention_state ADD COLUMN stray text');

    const { upQueries } = await withDatabase(({ driver }) => driver.createSchemaBuilder().log());

    await stack.sql('ALTER TABLE retention_state DROP COLUMN stray');
    expect(upQueries).toMatchObject([{ query: expect.stringContaining('DROP COLUMN "stray"') }]);
  });

  test('is refused after a newer release has migrated it', async () => {
    await stack.sql(`INSERT INTO migrations (timestamp, name) VALUES (9999999999999, 'future')`);

    await expect(withDatabase(migrate)).rejects.toThrow(/newer Tidegate/);
  });
});
