import { expect, test } from 'vitest';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aFleetFile, aGitFleet, sync, useRepository } from '../support/git.js';
import { hasBeenOffered } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const repository = useRepository();
const stack = useStack({ settings: { gitops: repository.settings } });

const lastOfferTo = ({ agents: [agent] }) =>
  agent.offers
    .at(-1)
    .files.map(({ body }) => body)
    .join('');

const flagged = (weight) => ({
  files: { 'trial.yaml': aConfig('trial') },
  configs: { main: { file: 'main.yaml' }, trial: { file: 'trial.yaml' } },
  flags: { trial: { enabled: true, variants: [{ name: 'on', config: 'trial', weight }] } },
});

test('the API refuses every edit of what Git manages, and names the file', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1, ...flagged(0) });
  const { path, name } = fleet;
  const version = (await fleet.get()).defaults.otelcol;
  const trial = (await stack.api.get(`${path}/configs/trial`)).current;
  const flag = { enabled: true, variants: [{ name: 'on', version: trial }] };
  const joining = { operation: 'add', fleet: name, agents: [fleet.agents[0].id] };
  const edits = [
    ['PATCH', path, { rollout: { soak: '1s' } }],
    ['PATCH', path, { collector: { version: '0.200.0', allowDowngrade: true } }],
    ['PATCH', path, { collector: null }],
    ['DELETE', path],
    ['PUT', `${path}/rules`, { rules: [] }],
    ['PUT', `${path}/rules`, { rules: [], dryRun: true }],
    ['POST', '/proposals', { operation: 'set_rules', fleet: name, rules: [] }],
    ['POST', `${path}/configs/main/versions`, { body: aConfig('mine') }],
    ['POST', `${path}/configs/other/versions`, { body: aConfig('mine') }],
    ['POST', `${path}/bundles/all/versions`, { entries: [{ key: 'a.yaml', config: 'main' }] }],
    ['POST', `${path}/actions/deploy`, { version }],
    ['POST', `${path}/actions/deploy`, { version: trial }],
    ['POST', '/rollouts', { fleet: name, version: trial }],
    ['POST', '/proposals', { ...joining, configPolicy: 'deploy', version: trial }],
    ['PUT', `${path}/flags/trial`, flag],
    ['PUT', `${path}/flags/other`, flag],
    ['DELETE', `${path}/flags/trial`],
  ];

  for (const edit of edits) {
    expect(await stack.api.call(...edit), edit.join(' ')).toMatchObject({
      status: 409,
      body: { code: 'managed_by_git', detail: expect.stringContaining(fleet.file) },
    });
  }
  const chosen = await stack.api.patch(path, { collector: { version: '0.200.0' } });
  expect(chosen.collector.version).toBe('0.200.0');
});

test('a proposal from before the adoption cannot change the fleet after it', async () => {
  const fleet = await aFleet(stack);
  const version = await fleet.save('mine');
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const waiting = [
    await stack.api.post(`${fleet.path}/actions/deploy`, { version }),
    await stack.api.put(`${fleet.path}/rules`, { rules: [] }),
  ];
  const { rules, approval } = await fleet.get();
  repository.commit({ 'adopted.yaml': aFleetFile(fleet.name, { adopt: true, rules, approval }) });
  await sync(stack.api);
  const reviewer = await stack.user('admin');

  for (const { proposal } of waiting) {
    const path = `/proposals/${proposal.id}/actions/approve`;
    const { body } = await reviewer.call('POST', path, { digest: proposal.digest });
    expect(body.code).toBe('managed_by_git');
  }
});

test('a flag that a person disabled stays off until it changes in Git', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  const [agent] = fleet.agents;
  const flag = `${fleet.path}/flags/trial`;
  await fleet.commit(flagged());
  await hasBeenOffered(agent, ['old', 'trial']);

  await stack.api.post(`${flag}/actions/disable`, {});
  const status = await fleet.commit({ rollout: { soak: '1s' } });

  expect(fleet.warningsIn(status)).toEqual(['flag_disabled']);
  expect((await stack.api.get(flag)).enabled).toBe(false);
  await hasBeenOffered(agent, ['old', 'trial', 'old']);
  await fleet.commit(flagged(100));
  await hasBeenOffered(agent, ['old', 'trial', 'old', 'trial']);
  await fleet.commit({ flags: {} });
  expect((await stack.api.call('GET', flag)).status).toBe(404);
});

test('a person can enable a flag only if Git has it on', async () => {
  const fleet = await aGitFleet(stack, repository, flagged());
  const act = (action) => stack.api.call('POST', `${fleet.path}/flags/trial/actions/${action}`, {});
  await act('disable');
  expect((await act('enable')).body.enabled).toBe(true);

  await fleet.commit({ flags: { trial: { ...flagged().flags.trial, enabled: false } } });

  expect((await act('enable')).body.code).toBe('managed_by_git');
});

test('a changed entry of a bundle rolls the bundle out', async () => {
  const extra = (verbosity) => ({
    'extra.yaml': `exporters: { debug: { verbosity: ${verbosity} } }\n`,
  });
  const entries = [
    { key: 'b.yaml', config: 'extra' },
    { key: 'a.yaml', config: 'main' },
  ];
  const fleet = await aGitFleet(stack, repository, {
    agents: 1,
    files: extra('basic'),
    configs: { main: { file: 'main.yaml' }, extra: { file: 'extra.yaml', fragment: true } },
    bundles: { all: { entries } },
    defaults: { otelcol: 'all' },
  });
  await fleet.commit({ rollout: { soak: '1ms' } });
  expect((await stack.api.get(`${fleet.path}/bundles/all/versions`)).total).toBe(1);

  await fleet.commit({ files: extra('detailed') });

  await (await fleet.latestRollout()).reaches('completed');
  expect(offersOf(fleet.agents[0])).toHaveLength(2);
  expect(lastOfferTo(fleet)).toContain('verbosity: detailed');
});

test("the tap's secrets are set through the API, unless Git has them", async () => {
  const endpoint = 'https://otlp.example.com';
  const fleet = await aGitFleet(stack, repository, { agents: 1, exportTap: { endpoint } });
  const setKey = (key) => stack.api.call('PATCH', fleet.path, { exportTap: { headers: { key } } });
  const isSent = (text) => eventually(() => expect(lastOfferTo(fleet)).toMatch(text));

  await setKey('from-the-api');
  await fleet.commit({ exportTap: { endpoint: `${endpoint}/moved` } });
  await isSent(/moved[^]*from-the-api/);

  await fleet.commit({ exportTap: { endpoint, headers: { key: 'first-from-git' } } });
  await fleet.commit({ exportTap: { endpoint, headers: { key: 'second-from-git' } } });
  await isSent('second-from-git');
  expect((await setKey('mine')).body.code).toBe('managed_by_git');
  const audit = JSON.stringify(await stack.api.get(`/audit?fleet=${fleet.name}`));
  const links = JSON.stringify(await stack.sql('SELECT * FROM git_links, git_sync'));
  expect(audit + links + stack.logs()).not.toContain('from-git');
});

test("an orphan's export keeps the tap's headers, and its live rollout", async () => {
  const exportTap = { endpoint: 'https://otlp.example.com', headers: { key: 'secret' } };
  const rollout = { waves: [{ approval: true }] };
  const fleet = await aGitFleet(stack, repository, { agents: 1, exportTap, rollout });
  await fleet.commit({ main: 'new' });
  repository.commit({ [fleet.name]: null });
  await sync(stack.api);
  const { files } = await stack.api.get(`${fleet.path}/export`);
  repository.commit(Object.fromEntries(files.map(({ path, body }) => [`back/${path}`, body])));

  await sync(stack.api);

  expect(await fleet.get()).toMatchObject({
    git: { orphaned: false },
    exportTap: { headers: { key: '[REDACTED]' } },
  });
  await (await fleet.latestRollout()).reaches('waiting_approval');
});
