import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { anAuthority } from '../support/authority.js';
import { aShell } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { startStack } from '../support/stack.js';
import { aPostgresFront, aTemporalFront } from '../support/tls-fronts.js';
import { eventually, until } from '../support/until.js';
import { aFolder } from '../unit/embedded/support.js';

const API_KEY = 'a-key-for-this-test';
/** Of the gateway's client, the worker's client, and the worker's native connections. */
const CALLS = [
  'SignalWorkflowExecution',
  'StartWorkflowExecution',
  'PollWorkflowTaskQueue',
  'PollActivityTaskQueue',
  'ListSearchAttributes',
];

async function aStack(options) {
  const stack = {};
  onTestFinished(() => stack.stop?.());
  return startStack(options, stack);
}

async function rollsOutThrough(front, stack) {
  const fleet = await aFleet(stack, { agents: 2 });
  // The soak keeps the workflow open for the gateway's signal.
  const rollout = await fleet.rollOut('one', { soak: '1s' });
  await rollout.reaches('completed');
  await eventually(() => expect([...front.passed]).toEqual(expect.arrayContaining(CALLS)));
}

test('a rollout runs with mutual TLS to Temporal, and verified TLS to Postgres', async () => {
  const folder = aFolder();
  const [servers, clients] = [anAuthority(folder), anAuthority(folder)];
  const { pems } = servers.issue({ names: 'DNS:temporal.test' });
  const temporal = await aTemporalFront(inject('services').temporalAddress, {
    pems,
    ca: clients.pem,
  });
  const client = clients.issue();
  const tls = { ...client.files, caFile: servers.file, serverName: 'temporal.test' };
  const urlFile = join(folder, 'database-url');
  let postgres;

  const stack = await aStack({
    settings: { temporal: { tls }, database: { urlFile } },
    env: { TEMPORAL_ADDRESS: temporal.address, DATABASE_URL: undefined },
    async prepare({ databaseUrl }) {
      postgres = await aPostgresFront(databaseUrl, servers.issue().pems);
      writeFileSync(urlFile, `${postgres.url}?sslmode=verify-full&sslrootcert=${servers.file}\n`);
    },
  });
  await rollsOutThrough(temporal, stack);

  const headers = { Authorization: `Bearer ${stack.api.token}` };
  const events = await fetch(`${stack.api.origin}/api/v1/events`, { headers });
  for (const channel of ['changes', 'outbox', 'events']) {
    await until(() => postgres.sent.includes(`LISTEN tidegate_${channel}`));
  }
  await events.body.cancel();
  expect(stack.logs()).not.toContain(client.pems.key.split('\n')[1]);

  const env = { DATABASE_URL: `${postgres.url}?sslmode=verify-full` };
  expect(await aShell({ env }).run('migrate')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Cannot connect to Postgres.*as sslrootcert in the URL/),
  });
  for (const [lacking, cause] of [
    [{ certFile: null, keyFile: null }, /Cannot connect to Temporal/],
    [{ caFile: clients.file }, /Cannot connect to Temporal.*UnknownIssuer/],
  ]) {
    const worker = await stack.addServer('worker', { temporal: { tls: lacking } });
    await eventually(() => expect(worker.log).toMatch(cause));
    expect(await aShell().run(`ready --port ${new URL(worker.origin).port}`)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/not ready.*Temporal/i),
    });
    await worker.kill();
  }
});

test('a rollout runs with an API key, which no log shows, be it right or wrong', async () => {
  const folder = aFolder();
  const servers = anAuthority(folder);
  const { pems } = servers.issue();
  const front = await aTemporalFront(inject('services').temporalAddress, { pems, apiKey: API_KEY });
  const apiKeyFile = join(folder, 'key');
  writeFileSync(apiKeyFile, `${API_KEY}\n`);

  const stack = await aStack({
    settings: { logLevel: 'debug', temporal: { apiKeyFile, tls: { caFile: servers.file } } },
    env: { TEMPORAL_ADDRESS: front.address, TEMPORAL_API_KEY: undefined },
  });
  await rollsOutThrough(front, stack);
  expect([...front.refused]).toEqual([]);

  stack.env.TEMPORAL_API_KEY = `not-${API_KEY}`;
  const worker = await stack.addServer('worker');
  await eventually(() => expect(worker.log).toMatch(/Cannot connect to Temporal.*unauthorized/));
  expect(stack.logs()).not.toContain(API_KEY);
});
