import { createHmac, randomBytes } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ScheduleNotFoundError } from '@temporalio/client';
import { beforeEach, describe, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { aFleetFile, sync, useRepository } from '../support/git.js';
import { showLogsOnFailure, startStack, useStack } from '../support/stack.js';
import { auditEvents } from '../support/stored.js';
import { useTemporal } from '../support/temporal.js';
import { eventually } from '../support/until.js';

const repository = useRepository();
const temporal = useTemporal();

const serves = ({ api }, revision) =>
  eventually(async () => expect(await api.get('/gitops')).toMatchObject({ state: 'ok', revision }));

const PUSH = '{ "ref": "refs/heads/main", "pusher": "Zoë" }\n';

function post({ api }, headers, body = PUSH) {
  const all = { 'Content-Type': 'application/json', ...headers };
  return fetch(`${api.origin}/api/v1/gitops/webhook`, { method: 'POST', headers: all, body });
}

function ofGitHub(secret, body = PUSH) {
  const digest = createHmac('sha256', secret).update(body).digest('hex');
  return { 'X-GitHub-Event': 'push', 'X-Hub-Signature-256': `sha256=${digest}` };
}

function ofGitLab(secret, body = PUSH) {
  const [id, timestamp] = ['message-1', String(Math.floor(Date.now() / 1000))];
  const key = Buffer.from(secret.replace('whsec_', ''), 'base64');
  const digest = createHmac('sha256', key).update(`${id}.${timestamp}.${body}`).digest('base64');
  const signatures = `v1,${btoa('by an earlier key')} v1,${digest}`;
  return { 'webhook-id': id, 'webhook-timestamp': timestamp, 'webhook-signature': signatures };
}

test('the Schedule syncs unasked, and goes when Git does, leaving the fleets', async () => {
  const settings = { gitops: { ...repository.settings, interval: '1s' } };
  const stack = await startStack({ processes: ['api,worker'], settings });
  onTestFinished(stack.stop);
  showLogsOnFailure(stack);
  await serves(stack, repository.commit());
  await serves(stack, repository.commit({ 'edge.yaml': aFleetFile('edge') }));
  const schedule = temporal.client.schedule.getHandle(`gitops/${stack.taskQueue}`);
  expect((await schedule.describe()).spec.intervals).toMatchObject([{ every: 1000 }]);

  await stack.server('worker').kill('SIGTERM');
  const { origin } = await stack.addServer('api,worker', { gitops: null });
  stack.api = apiClient(origin, stack.api.token);

  await eventually(() => expect(schedule.describe()).rejects.toThrow(ScheduleNotFoundError));
  expect(await stack.api.get('/gitops')).toMatchObject({ state: 'off' });
  expect(await stack.api.get('/fleets/edge')).toMatchObject({ name: 'edge' });
});

describe('the push webhook', () => {
  const aSecret = () => `whsec_${randomBytes(32).toString('base64')}`;
  const [SECRET, OTHER] = [aSecret(), aSecret()];
  const PLAIN = randomBytes(32).toString('hex');
  const MEGABYTE = JSON.stringify({ commits: 'x'.repeat(2 ** 20) });
  const FORM = { 'Content-Type': 'application/x-www-form-urlencoded' };

  const webhookSecretFile = join(repository.outer, 'secret');
  const keep = (secret) => writeFileSync(webhookSecretFile, `${secret}\n`);
  keep(SECRET);
  const stack = useStack({
    processes: ['api,worker'],
    settings: { gitops: { ...repository.settings, interval: '3650d', webhookSecretFile } },
  });
  const requests = () => auditEvents(stack, { action: 'gitops.request_sync' });

  beforeEach(() => keep(SECRET));

  test.each([
    ["GitHub's signature", PLAIN, ofGitHub(PLAIN), PUSH],
    ["GitHub's, on a form", PLAIN, { ...ofGitHub(PLAIN, 'payload=1'), ...FORM }, 'payload=1'],
    ["GitHub's, on a megabyte", PLAIN, ofGitHub(PLAIN, MEGABYTE), MEGABYTE],
    ["GitLab's secret token", PLAIN, { 'X-Gitlab-Token': PLAIN }, PUSH],
    ["GitLab's secret token, on a megabyte", PLAIN, { 'X-Gitlab-Token': PLAIN }, MEGABYTE],
    ["GitLab's signing token", SECRET, ofGitLab(SECRET), PUSH],
  ])('starts a sync for %s', async (_what, secret, headers, body) => {
    // So that the Schedule's first sync cannot be the one that finds the commit.
    await sync(stack.api);
    keep(secret);
    const revision = repository.commit();

    expect((await post(stack, headers, body)).status).toBe(204);

    await serves(stack, revision);
    expect((await requests())[0]).toMatchObject({ actor: '(git)' });
  });

  test.each([
    ['no signature', 401, {}],
    ["GitHub's signature by another secret", 401, ofGitHub(OTHER)],
    ["GitHub's signature of another body", 401, ofGitHub(SECRET, '{}')],
    ['another secret token', 401, { 'X-Gitlab-Token': OTHER }],
    ["GitLab's signature by another secret", 401, ofGitLab(OTHER)],
    ["GitLab's signature of another body", 401, ofGitLab(SECRET, '{}')],
    ['a ping by another secret', 401, { ...ofGitHub(OTHER), 'X-GitHub-Event': 'ping' }],
    ['a ping', 204, { ...ofGitHub(SECRET), 'X-GitHub-Event': 'ping' }],
  ])('answers %s with %i, and starts nothing', async (_what, status, headers) => {
    const before = await requests();

    expect((await post(stack, headers)).status).toBe(status);

    expect(await requests()).toEqual(before);
  });

  test('does not tell a stranger where its secret should be', async () => {
    rmSync(webhookSecretFile);

    const answer = await post(stack, {});

    expect(answer.status).toBe(500);
    expect(await answer.text()).not.toContain(webhookSecretFile);
  });

  test('refuses everything while it has no secret', async () => {
    const { origin } = await stack.addServer('api', { gitops: { webhookSecretFile: null } });

    for (const headers of [{}, { 'X-Gitlab-Token': '' }, ofGitHub(''), ofGitHub(SECRET)]) {
      const answer = await post({ api: { origin } }, headers);
      expect(answer.status).toBe(401);
      expect(await answer.text()).toContain('gitops.webhookSecretFile');
    }
  });
});
