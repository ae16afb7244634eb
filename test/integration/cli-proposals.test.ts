import { expect, test } from 'vitest';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aPool, held, ownersOf, proposalHandle, propose } from '../support/proposals.js';
import { aScript, hasBeenOffered } from '../support/rollouts.js';
import { uniqueName, useStack } from '../support/stack.js';

const stack = useStack();

async function aGovernedFleet(approval, options = { agents: 2, running: 'old' }) {
  const fleet = await aFleet(stack, options);
  const reviewer = await stack.user('admin');
  await stack.api.patch(fleet.path, { approval });
  return { fleet, reviewer, shell: aShellFor(stack.api) };
}

/** The proposal that a command has said it waits for. */
async function proposalOf(job) {
  await job.says('waits for approval');
  const [, id] = job.stderr.match(/proposal (\w+) waits for approval/);
  return proposalHandle(stack.api, await stack.api.get(`/proposals/${id}`));
}

async function nameOf(agent) {
  return (await stack.api.get(`/agents/${agent.id}`)).name;
}

test('agents are added by selector, moved by name with a config, and removed', async () => {
  const pool = await aPool(stack, 3);
  const [first, to] = [await aFleet(stack), await aFleet(stack, { running: 'served' })];
  const version = await to.save('chosen');
  const shell = aShellFor(stack.api);
  const match = `--match labels.fleet=${pool.name}`;
  const [moved, removed] = pool.agents;

  const plan = await shell.output(`proposals add ${first.name} ${match} --dry-run`);
  expect(plan).toMatch(/Add 3 agents to fleet.*Needs approval +no/s);
  await shell.output(`proposals add ${first.name} ${match} --batch-size 3 --wait`);
  const move = `proposals move ${first.name} ${to.name} ${await nameOf(moved)}`;
  expect(await shell.json(`${move} --version main --wait`)).toMatchObject({
    state: 'completed',
    change: { configPolicy: 'deploy', version },
  });
  await shell.output(`proposals remove ${first.name} ${removed.id} --wait`);

  expect(pool.running('chosen')).toEqual([moved]);
  expect(await ownersOf(stack.api, pool.agents)).toEqual([to.name, null, first.name]);
  expect(rowsOf(await shell.output(`agents list --available ${match}`))).toMatchObject([
    { ID: removed.id },
  ]);
});

test('a choice of agents that is empty, doubled or wrong proposes nothing', async () => {
  const [fleet, other] = [await aFleet(stack, { agents: 1 }), await aFleet(stack, { agents: 1 })];
  const shell = aShellFor(stack.api);
  const refusals = [
    [[], 2, 'Give either agents'],
    [['one', '--match', 'name=*'], 2, 'Give either agents'],
    [['--match', ''], 2, '--match is empty'],
    [['--match', `labels.fleet=${other.name}`], 1, `No member of ${fleet.name} matches`],
    [[await nameOf(other.agents[0])], 1, `belongs to fleet "${other.name}"`],
  ];

  for (const [words, code, text] of refusals) {
    expect(await shell.run(['proposals', 'remove', fleet.name, ...words])).toMatchObject({
      code,
      stderr: expect.stringContaining(text),
    });
  }
  expect((await stack.api.get(`/proposals?fleet=${fleet.name}&operation=remove`)).total).toBe(0);
});

test('a move that fails tells who failed and why, safely, and exports its evidence', async () => {
  const { behaviour } = aScript({ new: { fail: 'no such \x1b[2Jexporter' } });
  const from = await aFleet(stack, { agents: [{}, { behaviour }, {}], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const shell = aShellFor(stack.api);
  const ids = from.agents.map(({ id }) => id).join(' ');

  const { code, stdout, stderr } = await shell.run(
    `proposals move ${from.name} ${to.name} ${ids} --config-policy deploy --wait`,
  );

  const id = stdout.trim();
  expect(code).toBe(1);
  expect(stderr).toMatch(/ended as failed.*\n +1 agent \(.+\): no such \\u001b\[2Jexporter\n→ /);
  const shown = await shell.output(`proposals show ${id}`);
  expect(shown).toMatch(/Outcomes +1 not started, 1 failed, 1 restored.*Failures\n +1 agent/s);
  expect(shown).not.toContain('\x1b');
  expect(rowsOf(await shell.output(`proposals targets ${id} --outcome restored`))).toMatchObject([
    { ID: from.agents[0].id, BATCH: '1' },
  ]);
  expect(JSON.parse(await shell.output(`proposals export ${id}`))).toEqual(
    await stack.api.get(`/proposals/${id}/evidence`),
  );
});

test('a cancel can be followed until the agents are back', async () => {
  const { behaviour } = aScript({ new: 'hang' });
  const from = await aFleet(stack, { agents: [{ behaviour }], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const { agents } = from;
  const shell = aShellFor(stack.api);
  const request = { fleet: from, to, agents, configPolicy: 'deploy' };
  const { id } = await propose(stack.api, 'move', request);
  await hasBeenOffered(agents[0], ['old', 'new']);

  expect(await shell.output(`agents show ${agents[0].id}`)).toMatch(
    new RegExp(`Excluded from +${from.name}\nClaimed by +proposal ${id}`),
  );
  expect(await shell.json(`proposals cancel ${id} --wait`)).toMatchObject({ state: 'cancelled' });
  expect(await ownersOf(stack.api, agents)).toEqual([from.name]);
});

test('no command claims a change that waits for approval', async () => {
  const { fleet, shell } = await aGovernedFleet({ deploy: true });
  const empty = await aFleet(stack, { approval: { deploy: true } });
  const version = await fleet.save('new');
  await stack.api.put(`${fleet.path}/flags/off`, {
    enabled: false,
    variants: [{ name: 'on', version }],
  });
  const [{ id: agent }] = fleet.agents;
  const lines = [
    `deploy ${fleet.name} main`,
    `rollouts start ${fleet.name} main`,
    `flags set ${fleet.name} trial main`,
    `flags enable ${fleet.name} off`,
    `agents tag ${agent} ring=early`,
    `agents delete ${agent}`,
    `fleets update ${fleet.name} --no-deploy-approval`,
    `fleets set-rules ${fleet.name} --none`,
    `fleets delete ${empty.name}`,
  ];

  for (const line of lines) {
    const { code, stdout, stderr } = await shell.run(line);
    expect(stderr, line).toContain(`nothing has changed yet: proposal ${stdout.trim()} waits`);
    expect(stderr, line).toMatch(/proposals approve \w+ --digest [0-9a-f]{64}/);
    expect(stderr, line).not.toContain('✓');
    expect(code, line).toBe(0);
  }
  expect(await shell.json(`agents rename ${agent} other`)).toEqual({
    proposal: expect.objectContaining({ operation: 'update_agent', state: 'waiting_approval' }),
  });
  expect(rowsOf(await shell.output(`proposals list --fleet ${fleet.name} --live`))).toHaveLength(9);
});

test('a reviewer reads the diff, approves its digest, and both follow the deploy', async () => {
  const { fleet, reviewer, shell } = await aGovernedFleet({ deploy: true });
  const version = await fleet.save('new');
  const requester = shell.start(`deploy ${fleet.name} main --wait --json`);
  const { id, digest } = await proposalOf(requester);
  const reviewing = aShellFor(reviewer);

  expect(await reviewing.output(`proposals diff ${id}`)).toMatch(/^-.*old.*\n\+.*new/m);
  expect(await reviewing.run(`proposals approve ${id}`, { input: 'yes\n' })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`proposals approve ${id} --digest ${digest}`),
  });
  expect(fleet.everOffered('new')).toEqual([]);
  const approval = await reviewing.run(`proposals approve ${id} --digest ${digest} --wait`);

  for (const { code, stderr } of [approval, await requester.ended]) {
    expect(stderr).toContain(`✓ 2 agents confirmed version ${version}`);
    expect(code).toBe(0);
  }
  expect(JSON.parse(requester.stdout).proposal).toMatchObject({ reviewer: reviewer.name });
});

test('a wait goes on into the rollout that an approval starts, and fails with it', async () => {
  const { fleet, reviewer, shell } = await aGovernedFleet({ deploy: true });
  await fleet.save(aConfig('bad', 'fail no such exporter'));
  const requester = shell.start(`rollouts start ${fleet.name} main --soak 0s --wait`);

  const { result } = await (await proposalOf(requester)).approveAs(reviewer);

  expect(await requester.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Rollout ${result.rollout} ended as rolled_back`),
  });
});

test('a wait fails when the proposal is rejected or stale, or takes too long', async () => {
  const { fleet, reviewer, shell } = await aGovernedFleet({ deploy: true }, { agents: 1 });
  const [agent] = fleet.agents;
  const requester = shell.start(`agents tag ${agent.id} ring=early --wait`);
  const { id } = await proposalOf(requester);
  await aShellFor(reviewer).output(`proposals reject ${id} --reason freeze`);
  expect(await requester.ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/ended as rejected.*freeze/),
  });

  const tag = (ring) => held(stack.api, 'PATCH', `/agents/${agent.id}`, { tags: { ring } });
  const [winner, loser] = [await tag('one'), await tag('two')];
  expect(await shell.run(`proposals watch ${loser.id} --timeout 200ms`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Stopped waiting.*last seen as waiting_approval/),
  });
  await winner.approveAs(reviewer);
  await loser.tryApproveAs(reviewer);
  expect(await shell.run(`proposals watch ${loser.id}`)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/ended as stale.*\n→ make the change again/),
  });
});

test('a fleet made with approval gets its members once approved, and keeps out those removed', async () => {
  const pool = await aPool(stack, 2);
  const reviewer = await stack.user('admin');
  const shell = aShellFor(stack.api);
  const name = uniqueName('governed');
  const rule = `--rule labels.fleet=${pool.name}`;

  const creation = shell.start(`fleets create ${name} ${rule} --membership-approval --wait`);
  const proposal = await proposalOf(creation);
  expect(creation.stderr).toContain(`created fleet ${name}, with 0 agents`);
  await proposal.approveAs(reviewer);
  expect(await creation.ended).toMatchObject({ code: 0 });
  expect(await shell.output(`fleets show ${name}`)).toMatch(/needed for membership\nAgents +2:/);

  const removal = await propose(stack.api, 'remove', { fleet: name, agents: [pool.agents[0]] });
  await removal.approveAs(reviewer);
  await removal.reaches('completed');
  const plan = await shell.output(`proposals set-rules ${name} ${rule} --dry-run`);
  expect(plan).toMatch(/Needs approval +yes.*1 agent would match, but stay excluded/s);
  expect(plan).toContain(pool.agents[0].id);
});
