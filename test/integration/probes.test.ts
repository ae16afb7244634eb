import { expect, inject, onTestFinished, test } from 'vitest';
import { aShell } from '../support/cli.js';
import { aProxy } from '../support/proxy.js';
import { showLogsOnFailure, startStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const READY = { status: 200, ok: true, problems: {}, otherRoles: {} };
const NO_POSTGRES = 'It cannot use Postgres.';
const NO_TEMPORAL = 'It cannot use Temporal.';

/** All roles in one process, which reaches Postgres and Temporal through proxies. */
async function behindProxies(beforeStart) {
  const links = {};
  const stack = await startStack({
    settings: { gateway: { lease: '3s' } },
    async prepare({ env, databaseUrl }) {
      links.postgres = await aProxy(databaseUrl);
      links.temporal = await aProxy(`grpc://${inject('services').temporalAddress}`);
      env.DATABASE_URL = links.postgres.url;
      env.TEMPORAL_ADDRESS = new URL(links.temporal.url).host;
      beforeStart?.(links);
    },
  });
  onTestFinished(() => stack.stop());
  showLogsOnFailure(stack);

  const server = stack.server('api');
  const urls = {
    api: `${server.origin}/readyz`,
    gateway: `http://${new URL(server.opampUrl).host}/readyz`,
    worker: `${server.origin}/readyz?roles=worker`,
    all: `${server.origin}/readyz?roles=all`,
  };
  const answers = (role, expected) =>
    eventually(async () => expect(await readiness(urls[role])).toEqual(expected));
  const allReady = () => Promise.all(Object.keys(urls).map((role) => answers(role, READY)));
  return { ...links, stack, server, answers, allReady };
}

async function readiness(url) {
  const response = await fetch(url);
  return { status: response.status, ...(await response.json()) };
}

const unready = (problems) => expect.objectContaining({ status: 503, ok: false, problems });

test('a port tells what is refused or silent, and a lost Temporal fails only those who ask', async () => {
  const { postgres, temporal, stack, server, answers, allReady } = await behindProxies();
  await allReady();

  for (const fault of ['cut', 'stall']) {
    temporal[fault]();
    await answers('worker', unready({ worker: NO_TEMPORAL }));
    await answers('api', { ...READY, otherRoles: { worker: NO_TEMPORAL } });
    await answers('gateway', { ...READY, otherRoles: { worker: NO_TEMPORAL } });
    await answers('all', unready({ worker: NO_TEMPORAL }));
    expect(await aShell().run(`ready --port ${new URL(server.origin).port}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(NO_TEMPORAL),
    });
    expect(await server.metric('tidegate_ready')).toBe(2);
    temporal.mend();
    await allReady();

    postgres[fault]();
    const problems = {
      api: NO_POSTGRES,
      gateway: expect.stringContaining('lease'),
      worker: NO_POSTGRES,
    };
    await answers('api', unready(problems));
    await answers('worker', unready({ worker: NO_POSTGRES }));
    await answers('gateway', unready(problems));
    await eventually(async () => {
      const text = await (await fetch(`${server.origin}/metrics`)).text();
      expect(text).toMatch(/^tidegate_state_readable 0$/m);
      expect(text).not.toMatch(/^tidegate_(agents|outbox_messages)\b/m);
    });
    expect((await fetch(`${server.origin}/healthz`)).status).toBe(200);
    postgres.mend();
    await allReady();
    await eventually(async () => expect(await server.metric('tidegate_state_readable')).toBe(1));
  }

  const records = stack.logs().trimEnd().split('\n').map(JSON.parse);
  expect(records).toContainEqual(
    expect.objectContaining({ check: 'api', msg: NO_POSTGRES, cause: expect.any(String) }),
  );
  expect(await readiness(`${server.origin}/readyz?roles=api,wroker`)).toEqual(
    unready({ roles: 'This process runs only api, gateway, worker.' }),
  );
});

test('a worker that has never reached Temporal keeps both ports unready, though they serve', async () => {
  const { temporal, stack, answers, allReady } = await behindProxies((links) =>
    links.temporal.stall(),
  );

  for (const port of ['api', 'gateway']) {
    await answers(port, unready({ worker: 'It is not polling Temporal.' }));
  }
  expect(await stack.api.get('/me')).toMatchObject({ name: 'admin' });
  temporal.mend();

  await allReady();
});
