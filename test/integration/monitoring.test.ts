import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { freePort } from '../../src/dev/embedded/ports.js';
import { VERSION } from '../../src/server/version.js';
import { apiClient } from '../support/api.js';
import { aShell } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { REFUSED_CHANNEL } from '../support/outside.js';
import { held, propose } from '../support/proposals.js';
import { inRing, ring } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { eventually, until } from '../support/until.js';
import { aFolder } from '../unit/embedded/support.js';

const EXAMPLES = new URL('../../examples/', import.meta.url);
const DOC = new URL('../../docs/monitoring.md', import.meta.url);

const stack = useStack({
  processes: ['api,gateway', 'worker'],
  settings: { logLevel: 'debug', notifications: { channels: [REFUSED_CHANNEL] } },
});

const scrape = async (server) => (await fetch(`${server.origin}/metrics`)).text();
const namesIn = (text) => [...new Set(text.match(/\btidegate_\w+/g))];
const recordsIn = (log) => log.split('\n').slice(0, -1).map(JSON.parse);

/** By name and labels, as they are written. */
async function seriesOf(server) {
  const lines = (await scrape(server)).matchAll(/^tidegate_(\S+) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}

function logged(fields) {
  return eventually(() => {
    expect(recordsIn(stack.logs())).toContainEqual(expect.objectContaining(fields));
  });
}

test('metrics count what waits and who is online, and logs follow each step', async () => {
  const fleet = await aFleet(stack, { agents: [inRing('a'), {}, {}], running: 'old' });
  const other = await aFleet(stack, { agents: 1 });
  fleet.agents[2].vanish();
  const rollout = await fleet.rollOut('new', { waves: [ring('a'), { approval: true }] });
  await rollout.reaches('waiting_approval');
  await stack.api.post(`/notifications/channels/${REFUSED_CHANNEL.name}/actions/test`);
  await stack.api.patch(other.path, { approval: { deploy: true } });
  await held(stack.api, 'POST', `${other.path}/actions/deploy`, { version: await other.save('x') });

  for (const role of ['api', 'worker']) {
    await eventually(async () => {
      const series = await seriesOf(stack.server(role));
      expect(series).toMatchObject({
        [`build_info{version="${VERSION}"}`]: 1,
        [`pool_limit{role="${role}"}`]: 10,
        'agents{health="healthy"}': 3,
        'agents{health="offline"}': 1,
        'rollouts{state="waiting_approval"}': 1,
        'rollouts{state="paused"}': 0,
        'proposals{state="waiting_approval"}': 1,
        'approvals_waiting{kind="wave"}': 1,
        'approvals_waiting{kind="proposal"}': 1,
        outbox_messages: 0,
        outbox_oldest_seconds: 0,
      });
      for (const positive of [
        'approvals_oldest_seconds{kind="wave"}',
        'approvals_oldest_seconds{kind="proposal"}',
        'deliveries{state="failed"}',
        'delivery_last_failure_timestamp_seconds',
        'retention_last_success_timestamp_seconds',
      ]) {
        expect(series[positive], positive).toBeGreaterThan(0);
      }
    });
  }
  const text = await scrape(stack.server('api'));
  expect(text).toContain('_count{method="get",route="/rollouts/:id",status="200"}');
  expect(text).not.toContain(fleet.name);
  expect(text).not.toMatch(/git_sync|release_poll/);

  const step = { role: 'worker', rollout: rollout.id, fleets: [fleet.name] };
  await logged({ ...step, msg: 'rollout.wave_started', wave: 1 });
  await logged({ ...step, msg: 'rollout.waiting_approval', wave: 2, state: 'waiting_approval' });
  await rollout.act('rollback');
  const from = await aFleet(stack, { agents: 1, running: 'old' });
  const to = await aFleet(stack, { running: 'moved' });
  const request = { fleet: from, to, agents: from.agents, configPolicy: 'deploy' };
  const move = await propose(stack.api, 'move', request);
  await move.reaches('completed');
  await logged({ msg: 'proposal.completed', proposal: move.id });
});

test('a request is logged under the id in its answer, without what it carried', async () => {
  const { origin, token } = stack.api;
  const password = 'telltale-password';
  const created = await stack.api.call('POST', '/users', { name: 'ada', role: 'viewer', password });
  const refused = await apiClient(origin, 'telltale').call('GET', '/agents/telltale', undefined, {
    'X-Request-Id': 'from-a-proxy',
    Cookie: 'any=telltale',
  });
  const lost = await fetch(`${origin}/telltale`, { headers: { 'X-Request-Id': 'a "telltale"' } });
  await fetch(`${origin}/sign-in/link?code=telltale`);

  await logged({
    requestId: created.headers.get('X-Request-Id'),
    ...{ method: 'POST', route: '/users', status: 201, actor: 'admin' },
    durationMs: expect.any(Number),
  });
  expect(refused.headers.get('X-Request-Id')).toBe('from-a-proxy');
  await logged({ requestId: 'from-a-proxy', route: '/agents/:id', code: 'unauthenticated' });
  await logged({ requestId: lost.headers.get('X-Request-Id'), route: '(other)', status: 404 });
  await logged({ route: '/sign-in/link', status: 303 });
  await logged({ route: '(page)', status: 200 });
  await logged({ source: 'temporal' });
  const open = stack.logs() + (await scrape(stack.server('api')));
  expect(open).not.toContain('telltale');
  expect(open).not.toContain(token);
});

test('the api tells of an outbox that no worker empties', async () => {
  await stack.server('worker').kill();
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });

  await fleet.rollOut('new');

  await eventually(async () => {
    const series = await seriesOf(stack.server('api'));
    expect(series.outbox_messages).toBeGreaterThan(0);
    expect(series.outbox_oldest_seconds).toBeGreaterThan(0);
  });
});

test('every metric that the example alerts or the manual name is exported', async () => {
  const dir = aFolder();
  const fleet = { apiVersion: 'tidegate/v1', kind: 'Fleet', metadata: { name: 'git' }, spec: {} };
  writeFileSync(join(dir, 'fleet.yaml'), stringify(fleet));
  const worker = await stack.addServer('worker', {
    gitops: { dir },
    releases: { fixtures: fileURLToPath(new URL('releases', EXAMPLES)) },
  });
  const alerts = readFileSync(new URL('prometheus-alerts.yml', EXAMPLES), 'utf8');

  await until(() => worker.metric('tidegate_git_sync_last_success_timestamp_seconds'));
  await until(() => worker.metric('tidegate_release_poll_last_success_timestamp_seconds'));
  const exported = namesIn((await scrape(worker)) + (await scrape(stack.server('api'))));

  const named = namesIn(alerts + readFileSync(DOC, 'utf8'));
  expect(named).toContain('tidegate_ready');
  expect(named.filter((name) => !exported.includes(name))).toEqual([]);
});

test('warnings, what libraries print and an uncaught error are JSON lines too', async () => {
  const shell = aShell({ env: stack.env });
  shell.write(
    'mishaps.mjs',
    `process.on('SIGUSR2', () => {
      process.emitWarning('Going away.', 'DeprecationWarning');
      console.log('two\\nlines');
      setImmediate(() => Promise.reject(new Error('Nobody waits for this.')));
    });`,
  );
  const env = { NODE_OPTIONS: '--import ./mishaps.mjs' };
  const job = shell.start('serve --roles api --port 0', { env });
  await job.says('Tidegate is ready');

  job.child.kill('SIGUSR2');

  const { code, stdout, stderr } = await job.ended;
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(recordsIn(stderr).slice(-3)).toMatchObject([
    { level: 40, source: 'stdout', msg: 'two\nlines' },
    { level: 40, source: 'node', warning: 'DeprecationWarning', msg: 'Going away.' },
    { level: 60, err: { message: 'Nobody waits for this.', stack: expect.any(String) } },
  ]);
});

test('a start that fails says why in a JSON line', async () => {
  const DATABASE_URL = `postgres://ada:telltale@127.0.0.1:${await freePort()}/tidegate`;

  const { code, stderr } = await aShell({ env: { DATABASE_URL } }).run('serve --roles api');

  expect(code).toBe(1);
  expect(JSON.parse(stderr)).toMatchObject({ level: 60, code: 'database_unavailable' });
  expect(stderr).not.toContain('telltale');
});
