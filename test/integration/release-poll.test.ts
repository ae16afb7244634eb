import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test } from 'vitest';
import { BUILDS } from '../../src/dev/simulation/builds.js';
import { useFixtures } from '../support/changelogs.js';
import { aFleet } from '../support/fleet.js';
import { FAULTS, nightlies, startGitHub } from '../support/github.js';
import { payloadsOf, recordIfAsked } from '../support/histories.js';
import { showLogsOnFailure, useStack } from '../support/stack.js';
import { useTemporal } from '../support/temporal.js';
import { eventually, until } from '../support/until.js';

const TOKEN = 'a-telltale-token';
const BREAKING = '`receiver/otlp`: Drop the old port. (#12)\n  Use the new one.';
const DEPRECATION = '`exporter/kafka`: Deprecate `topic`. (#13)';

const github = await startGitHub();
afterAll(github.stop);
github.publish('0.1.0');
github.publish('0.2.0', { core: { breaking: [BREAKING] } });
github.publish('0.3.0', { contrib: { deprecations: [DEPRECATION] } });

const tokenFile = join(await useFixtures({ token: `${TOKEN}\n` }), 'token');
const stack = useStack({
  settings: {
    // So that the Schedule fires only at the start, whatever the time of day.
    releases: { ...github.settings, tokenFile, pollInterval: '3650d' },
    outbound: { allowedCidrs: ['127.0.0.1/32'] },
  },
});
const temporal = useTemporal();

const status = () => stack.api.get('/releases/status');
const refresh = () => stack.api.post('/releases/actions/refresh');
const show = (version) => stack.api.get(`/releases/otelcol/${version}`);
const audit = async (action) => (await stack.api.get(`/audit?action=${action}`)).items;
const becomesOk = () => eventually(async () => expect((await status()).state).toBe('ok'));

let minor = 3;
function publishNext(options) {
  const version = `0.${++minor}.0`;
  github.publish(version, options);
  return version;
}

function noticesOn(version) {
  const sql = `SELECT event, summary, fields FROM notices WHERE key LIKE $1 ORDER BY event DESC`;
  return stack.sql(sql, [`release.%/${version}`]);
}

async function pollHistories() {
  const query = `TaskQueue = '${stack.taskQueue}' AND WorkflowType = 'releasePollWorkflow'`;
  const runs = [];
  for await (const run of temporal.client.workflow.list({ query })) runs.push(run);
  return Promise.all(
    runs.map(({ workflowId }) => temporal.client.workflow.getHandle(workflowId).fetchHistory()),
  );
}

beforeEach(async () => {
  showLogsOnFailure(stack);
  await until(async () => (await status()).state !== 'pending');
});
afterEach(github.heal);

describe('the first poll', () => {
  test('is started by the Schedule, and announces none of the history', async () => {
    const schedule = temporal.client.schedule.getHandle(`releases/${stack.taskQueue}`);

    expect((await schedule.describe()).action.workflowType).toBe('releasePollWorkflow');
    expect(await status()).toMatchObject({ state: 'ok', source: 'github', newest: '0.3.0' });
    expect(await noticesOn('%')).toEqual([]);
    expect(await audit('release.new')).toEqual([]);
  });

  test('gives the list, the details and comparisons', async () => {
    const { items } = await stack.api.get('/releases?distribution=otelcol-contrib');
    expect(items.slice(-3)).toMatchObject([
      { version: '0.3.0', breakingCount: 0, deprecationCount: 1, acknowledged: false },
      { version: '0.2.0', breakingCount: 1, deprecationCount: 0, newest: false },
      { version: '0.1.0', publishedAt: '2026-03-02T10:00:00.000Z', sample: false },
    ]);

    const { breaking, snippet } = await show('v0.2.0');
    expect(breaking).toMatchObject([
      {
        repo: 'core',
        components: ['receiver/otlp'],
        text: 'Drop the old port.',
        notes: 'Use the new one.',
        links: [`${github.origin}/open-telemetry/opentelemetry-collector/issues/12`],
      },
    ]);
    expect(snippet).toContain('version: 0.2.0');

    expect(await stack.api.get('/releases/compare?from=0.2.0&to=0.3.0')).toMatchObject({
      breaking: [],
      deprecations: [{ version: '0.3.0', repo: 'contrib', components: ['exporter/kafka'] }],
      unknown: [],
    });
  });
});

describe('a later poll', () => {
  test('downloads nothing when nothing has changed', async () => {
    await refresh();
    github.drain();

    expect(await refresh()).toMatchObject({ state: 'ok', finished: true });
    expect(github.drain()).toEqual([
      'page 1: 304',
      'core@main: 304',
      'contrib@main: 304',
      'releases@main: 404',
    ]);
  });

  test('announces a release behind a page of nightlies once, and whom it breaks', async () => {
    const fleet = await aFleet(stack, { running: 'uses-otlp' });
    const version = publishNext({ core: { breaking: [BREAKING] } });
    github.releases.unshift(...nightlies(100));

    await Promise.all([refresh(), refresh()]);

    expect(await refresh()).toMatchObject({ state: 'ok', newest: version });
    expect(await noticesOn(version)).toMatchObject([
      { event: 'release.new', summary: expect.stringContaining('1 breaking change') },
      { event: 'release.breaking', fields: expect.arrayContaining([['fleets', fleet.name]]) },
    ]);
    const events = await audit('release.new');
    expect(events.filter(({ subject }) => subject === `release/${version}`)).toHaveLength(1);
  });

  test('calls a release unknown while its changelogs lag, and warns once they tell', async () => {
    const version = publishNext({ lagging: true });
    await refresh();

    const unknown = [
      { repo: 'core', version },
      { repo: 'contrib', version },
    ];
    expect(await show(version)).toMatchObject({ breakingCount: null, unknown });
    expect(await stack.api.get('/releases/compare?from=0.1.0')).toMatchObject({ unknown });
    expect(await noticesOn(version)).toMatchObject([
      { event: 'release.new', summary: expect.stringContaining('not known yet') },
    ]);

    github.writeUp(version, { contrib: { breaking: [BREAKING] } });
    await refresh();

    expect(await show(version)).toMatchObject({ breakingCount: 1, unknown: [] });
    expect(await noticesOn(version)).toMatchObject([
      { event: 'release.new' },
      { event: 'release.breaking' },
    ]);
  });

  test.each([
    ['the connection drops', FAULTS.dropped],
    ['the text ends above its entries', FAULTS.endsBefore('- `receiver/otlp`')],
  ])('takes no release for harmless when %s', async (_, fault) => {
    const version = publishNext({ core: { breaking: [BREAKING] } });
    github.fail('core@main', fault);

    expect(await refresh()).toMatchObject({
      state: 'failing',
      error: expect.stringContaining('core changelog'),
    });
    expect(await show(version)).toMatchObject({ breakingCount: null, unknown: [{ repo: 'core' }] });
    expect(await show('0.2.0')).toMatchObject({ breakingCount: 1 });

    github.heal();
    expect(await refresh()).toMatchObject({ state: 'ok', error: null });
    expect(await show(version)).toMatchObject({ breakingCount: 1 });
    expect(await noticesOn(version)).toHaveLength(2);
  });

  test.each([403, 429])('waits for the reset after a %i, and then goes on', async (code) => {
    const version = publishNext();
    const resetAt = Math.ceil(Date.now() / 1000) + 2;
    github.fail('page 1', (response) => {
      github.heal();
      FAULTS.rateLimit(code, resetAt)(response);
    });
    github.drain();

    const refused = await refresh();
    expect(refused.error).toContain(`rate limit is used up (${code})`);
    expect(Date.parse(refused.retryAt)).toBeGreaterThanOrEqual(resetAt * 1000);
    await refresh();
    await becomesOk();

    expect(await status()).toMatchObject({ newest: version, retryAt: null });
    expect(github.requests[1].time).toBeGreaterThanOrEqual(resetAt * 1000);
    expect(await noticesOn(version)).toMatchObject([{ event: 'release.new' }]);
  });

  test('tries again when GitHub says to, in the same workflow', async () => {
    github.fail('page 1', (response) => {
      github.heal();
      FAULTS.status(429, { 'retry-after': 1 })(response);
    });
    const { requestedAt } = await refresh();

    const history = await until(async () => {
      const own = (await pollHistories()).find((each) => payloadsOf(each).includes(requestedAt));
      return own?.events.at(-1).workflowExecutionCompletedEventAttributes && own;
    });

    expect(history.events.filter((event) => event.timerFiredEventAttributes)).toHaveLength(1);
    expect((await status()).state).toBe('ok');
    await recordIfAsked('release-poll', history);
  });

  test('that cannot reach GitHub keeps the last success, and disturbs nothing', async () => {
    const { lastSuccessAt, newest } = await refresh();
    await github.stop();
    try {
      const failed = await refresh();
      expect(failed).toMatchObject({ state: 'failing', lastSuccessAt, newest });
      expect(failed.error).toContain('ECONNREFUSED');
      expect(await show('0.2.0')).toMatchObject({ breakingCount: 1 });

      const fleet = await aFleet(stack, { agents: 1, running: 'old' });
      await (await fleet.rollOut('new')).reaches('completed');
    } finally {
      await github.restart();
    }
    expect(await refresh()).toMatchObject({ state: 'ok', error: null });
  });
});

test('the token goes to GitHub, and into no log, event, status or history', async () => {
  github.drain();
  await refresh();
  github.fail('page 1', FAULTS.status(401, {}, `Bad credentials: ${TOKEN}`));
  const refused = await refresh();

  const sent = new Set(github.requests.map(({ headers }) => headers.authorization));
  expect([...sent]).toEqual([`token ${TOKEN}`]);
  expect(refused.error).toContain('Check the token in releases.tokenFile');
  await until(() => stack.logs().includes('GitHub answered 401'));

  const histories = await until(async () => (await pollHistories()).map(payloadsOf).join(''));
  const stored = [refused, await stack.api.get('/audit?limit=1000'), await noticesOn('%')];
  expect(stack.logs() + histories + JSON.stringify(stored)).not.toContain(TOKEN);
});

test('an operator acknowledges a release, and the first review stands', async () => {
  const [viewer, operator] = [await stack.user('viewer'), await stack.user('operator')];
  const path = '/releases/otelcol/0.2.0/actions/acknowledge';
  expect((await viewer.call('POST', path)).status).toBe(403);
  expect((await viewer.call('POST', '/releases/actions/refresh')).status).toBe(403);
  expect((await operator.call('POST', path.replace('0.2.0', '0.2.9'))).status).toBe(404);

  await Promise.all([operator.post(path), operator.post(path)]);

  const review = { acknowledged: true, acknowledgedBy: operator.name };
  expect(await stack.api.post(path)).toMatchObject(review);
  expect((await stack.api.get('/releases?acknowledged=true')).items).toMatchObject([
    { distribution: 'otelcol', version: '0.2.0', ...review },
  ]);
  const done = (await audit('release.acknowledge')).filter(({ outcome }) => outcome !== 'refused');
  expect(done).toMatchObject([{ actor: operator.name, subject: 'release/0.2.0' }]);
});

test('a collector is outdated once a newer release is out', async () => {
  const { newest } = await refresh();
  const agents = [newest, 'custom'].map((version) => ({ build: { ...BUILDS.core, version } }));
  const fleet = await aFleet(stack, { agents });
  const [current, custom] = fleet.agents;
  const listOutdated = () => stack.api.get(`/agents?fleet=${fleet.name}&outdated=true`);
  await fleet.shows(current, { outdated: false });
  expect((await listOutdated()).items).toEqual([]);

  publishNext();
  await refresh();

  await fleet.shows(current, { outdated: true });
  await fleet.shows(custom, { outdated: null });
  expect((await listOutdated()).items).toMatchObject([{ id: current.id }]);
});
