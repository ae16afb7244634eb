import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test } from 'vitest';
import { allDelivered, useStackWithChannels } from '../support/channels.js';
import { aConfig, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aFleetFile, aGitFleet, sync, useRepository } from '../support/git.js';
import { uniqueName } from '../support/stack.js';

const repository = useRepository();
const stack = useStackWithChannels({ hook: { events: ['gitops.*'] } }, () => ({
  settings: { gitops: repository.settings },
}));

const NO_EXPORTER = aConfig('bad').replace('exporters: [debug]', 'exporters: [debgu]');

// A commit that one test leaves refused would fail all that follow.
afterEach(async () => {
  const { revision } = await stack.api.get('/gitops');
  repository.git('reset', '--quiet', '--hard', revision);
  repository.git('clean', '--quiet', '-fd');
});

const auditOf = async (fleet) => (await stack.api.get(`/audit?fleet=${fleet.name}`)).items;

async function failuresOf(revision) {
  await allDelivered(stack, { name: revision });
  return stack.channels.hook.messages.filter(({ fields }) => fields.revision === revision);
}

test('a commit makes a fleet, and the audit log names the commit', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 2, approval: { membership: true } });

  const revision = repository.git('rev-parse', 'HEAD');
  expect(await stack.api.get('/gitops')).toMatchObject({
    state: 'ok',
    revision,
    commit: { author: 'author', subject: 'Change the fleets' },
    error: null,
  });
  expect((await fleet.get()).git).toMatchObject({ file: fleet.file, revision, orphaned: false });
  expect(fleet.running('old')).toHaveLength(2);
  expect(await fleet.rollouts()).toEqual([]);
  const byGit = (await auditOf(fleet)).filter(({ actor }) => actor === '(git)');
  expect(byGit.map(({ action }) => action)).toEqual(
    expect.arrayContaining(['fleet.create', 'config.save', 'proposal.completed', 'fleet.deploy']),
  );
  expect(new Set(byGit.map(({ reason }) => reason))).toEqual(new Set([`Git commit ${revision}`]));
});

test('a commit that changes nothing that matters starts nothing', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  const before = await auditOf(fleet);
  const spec = {
    defaults: { otelcol: 'main' },
    configs: { main: { file: 'configs/moved.yml', fragment: false } },
    rollout: { soak: '0s' },
    rules: [{ enabled: true, match: { 'labels.fleet': fleet.name } }],
  };
  const resaved = `\uFEFF# Reviewed.\n${aFleetFile(fleet.name, spec)}`.replaceAll('\n', '\r\n');
  const files = { 'fleet.yaml': resaved, 'main.yaml': null, 'configs/moved.yml': aConfig('old') };

  await fleet.commit({ files });

  expect(await auditOf(fleet)).toEqual(before);
  expect(await fleet.rollouts()).toEqual([]);
  expect(offersOf(fleet.agents[0])).toEqual(['old']);
});

test('one bad file among good ones changes nothing, and is told once with its line', async () => {
  const good = await aGitFleet(stack, repository, { agents: 1 });
  const bad = await aGitFleet(stack, repository);
  const { revision: serving } = await stack.api.get('/gitops');
  const before = await auditOf(good);
  good.write({ main: 'new' });
  bad.write({ main: NO_EXPORTER });
  const revision = repository.commit();

  await sync(stack.api);
  const status = await sync(stack.api);

  const file = `${bad.name}/main.yaml`;
  expect(status).toMatchObject({ state: 'failing', revision: serving, refusedRevision: revision });
  expect(status.error).toMatch(new RegExp(`^${file}:16: .*Did you mean "debug"`));
  expect(await auditOf(good)).toEqual(before);
  expect(await failuresOf(revision)).toMatchObject([
    { event: 'gitops.sync_failed', fields: { file, line: '16', serving } },
  ]);

  await bad.commit({ main: 'mended' });
  await (await good.latestRollout()).reaches('completed');
  expect(offersOf(good.agents[0])).toEqual(['old', 'new']);
});

test('what only the server can refuse undoes the fleets before it too', async () => {
  const good = await aGitFleet(stack, repository, { agents: 1 });
  const theirs = await aFleet(stack);
  const added = uniqueName('added');
  good.write({ main: 'new', approval: { deploy: true } });
  repository.commit({ 'added.yaml': aFleetFile(added), 'theirs.yaml': aFleetFile(theirs.name) });

  const { errors } = await sync(stack.api);

  expect(errors).toMatchObject([{ code: 'fleet_not_adopted', file: 'theirs.yaml', line: 4 }]);
  expect((await stack.api.call('GET', `/fleets/${added}`)).status).toBe(404);
  expect((await good.get()).approval.deploy).toBe(false);
  expect((await stack.api.get(`${good.path}/configs/main/versions`)).total).toBe(1);
  expect((await theirs.get()).git).toBeNull();
});

test('a force push orphans a fleet, which serves on, and is taken back with its file', async () => {
  const base = repository.git('rev-parse', 'HEAD');
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  const withFleet = repository.git('rev-parse', 'HEAD');
  const { defaults } = await fleet.get();
  repository.git('reset', '--quiet', '--hard', base);
  const rewritten = repository.commit({ 'NOTES.md': 'Another history.\n' });

  const status = await sync(stack.api);

  expect(status).toMatchObject({ revision: rewritten, error: null });
  expect(fleet.warningsIn(status)).toEqual(['orphaned']);
  expect(await fleet.get()).toMatchObject({ defaults, git: { orphaned: true } });
  await fleet.addAgent();
  await fleet.hasStats({ inSync: 2 });
  await stack.api.patch(fleet.path, { rollout: { soak: '9s' } });

  repository.git('reset', '--quiet', '--hard', withFleet);
  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
  expect(await fleet.get()).toMatchObject({
    defaults,
    git: { orphaned: false },
    rollout: { soak: '0s' },
  });
  expect(fleet.agents.map(offersOf)).toEqual([['old'], ['old']]);
});

test('an orphan can be kept as an ordinary fleet, and no other', async () => {
  const fleet = await aGitFleet(stack, repository);
  const detach = () => stack.api.call('POST', `${fleet.path}/actions/detach`, {});
  expect((await detach()).body.code).toBe('managed_by_git');
  repository.commit({ [fleet.name]: null });
  await sync(stack.api);

  expect((await detach()).body.git).toBeNull();

  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
});

test('an empty checkout is refused, and orphans nobody', async () => {
  const fleet = await aGitFleet(stack, repository);
  repository.git('rm', '--quiet', '-r', '.');
  repository.commit();

  expect((await sync(stack.api)).errors).toMatchObject([{ code: 'empty_checkout' }]);
  expect((await fleet.get()).git.orphaned).toBe(false);
});

test('a fleet file that is no longer YAML is an error, and not a removal', async () => {
  const fleet = await aGitFleet(stack, repository);
  repository.commit({ [fleet.file]: '<<<<<<< HEAD\n' });

  expect((await sync(stack.api)).errors).toMatchObject([{ file: fleet.file, line: 1 }]);
  expect((await fleet.get()).git.orphaned).toBe(false);
});

test.each([
  ['a reference', (outside) => ({ configs: { main: { file: `../../../../../..${outside}` } } })],
  ['an absolute reference', (outside) => ({ configs: { main: { file: outside } } })],
  ['a symlink', (outside) => ({ files: { 'main.yaml': { link: outside } } })],
  [
    'a relative symlink',
    (outside) => ({ files: { 'main.yaml': { link: `../../../..${outside}` } } }),
  ],
  ["a link to Git's own folder", () => ({ files: { 'main.yaml': { link: '../../git/config' } } })],
])('%s that leaves the repository is refused', async (_what, changesFor) => {
  const fleet = await aGitFleet(stack, repository);
  const outside = join(repository.outer, 'outside.yaml');
  writeFileSync(outside, aConfig('outside'));
  fleet.write(changesFor(outside));
  repository.commit();

  const { errors } = await sync(stack.api);

  expect(errors).toMatchObject([{ code: 'outside_repository', file: fleet.file, line: 13 }]);
  rmSync(outside);
  expect((await stack.api.get(`${fleet.path}/configs/main/versions`)).total).toBe(1);
});

test('one commit can swap the rules of two fleets, and members stay where they are', async () => {
  const left = await aGitFleet(stack, repository, { agents: 1 });
  const right = await aGitFleet(stack, repository, { agents: 1 });
  const rulesOf = ({ name }) => [{ match: { 'labels.fleet': name }, enabled: true }];
  left.write({ rules: rulesOf(right) });

  await right.commit({ rules: rulesOf(left) });

  await left.shows(await left.addAgent(), { fleet: right.name });
  await left.shows(left.agents[0], { fleet: left.name });
  const [proposal] = (await stack.api.get(`/proposals?fleet=${left.name}`)).items;
  expect(proposal).toMatchObject({
    state: 'completed',
    requester: '(git)',
    change: { rules: rulesOf(right), previousRules: rulesOf(left) },
  });
});

test('rules that match an agent of another fleet are refused at their line', async () => {
  const first = await aGitFleet(stack, repository, { agents: 1 });
  const second = await aGitFleet(stack, repository);
  second.write({ rules: [{ match: { 'labels.fleet': first.name } }] });
  repository.commit();

  const { errors } = await sync(stack.api);

  expect(errors).toMatchObject([{ code: 'rules_overlap', file: second.file, line: 6 }]);
  expect((await second.get()).rules).toMatchObject([{ match: { 'labels.fleet': second.name } }]);
});

test('a narrowed rule gives a contested agent to the other fleet', async () => {
  const first = await aGitFleet(stack, repository);
  const second = await aGitFleet(stack, repository, { rules: [{ match: { side: first.name } }] });
  const agent = await first.addAgent({ attributes: { side: first.name } });
  await first.shows(agent, { fleet: null, conflicts: [first.name, second.name].sort() });

  await first.commit({ rules: [] });

  expect((await stack.api.get(`/agents/${agent.id}`)).fleet).toBe(second.name);
});

test('two new fleets cannot both match one agent', async () => {
  const loose = await aFleet(stack, { agents: 1, rules: [] });
  const spec = { rules: [{ match: { 'labels.fleet': loose.name } }] };
  repository.commit({ 'a.yaml': aFleetFile('a', spec), 'b.yaml': aFleetFile('b', spec) });

  const { errors } = await sync(stack.api);

  expect(errors).toMatchObject([
    { code: 'rules_overlap', file: 'a.yaml' },
    { code: 'rules_overlap', file: 'b.yaml' },
  ]);
});

test('a listed member is added once, so that a person can still remove it', async () => {
  const loose = await aFleet(stack, { agents: 1, rules: [] });
  const [agent] = loose.agents;
  const fleet = await aGitFleet(stack, repository);

  await fleet.commit({ members: [agent.id] });
  await fleet.shows(agent, { fleet: fleet.name, config: { status: 'applied' } });
  await stack.api.post('/proposals', {
    operation: 'remove',
    fleet: fleet.name,
    agents: [agent.id],
  });
  await fleet.shows(agent, { fleet: null });
  await fleet.commit({ rollout: { soak: '1s' } });

  expect((await stack.api.get(`/agents/${agent.id}`)).fleet).toBeNull();
});

test('an owner who is not yet a user is left out until there is one', async () => {
  const name = uniqueName('owner');
  const fleet = await aGitFleet(stack, repository, { owners: [name] });
  expect(fleet.warningsIn(await sync(stack.api))).toEqual(['unknown_user']);
  expect((await fleet.get()).owners).toEqual([]);

  await stack.api.post('/users', { name, role: 'viewer' });

  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
  expect((await fleet.get()).owners).toEqual([name]);
});

test('a group is an owner before any of its members has signed in', async () => {
  const fleet = await aGitFleet(stack, repository, { owners: ['group:Edge team'] });

  expect(fleet.warningsIn(await sync(stack.api))).toEqual([]);
  expect((await fleet.get()).owners).toEqual(['group:Edge team']);
});

test('a sync warns of a rule that would take a Bridge', async () => {
  const rules = [{ match: { 'k8s.workload.type': 'deployment' } }];
  const fleet = await aGitFleet(stack, repository, { rules });

  expect(fleet.warningsIn(await sync(stack.api))).toEqual(['bridge_selected']);
  expect(fleet.warningsIn(await fleet.commit({ bridge: { manage: true } }))).toEqual([]);
});
