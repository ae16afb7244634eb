import { expect } from 'vitest';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/index.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { UNKNOWN_BUILD, WITHOUT_KAFKA } from '../support/builds.js';
import { aConfig, aKafkaConfig, labelOf, offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aPool, ownersOf, propose, requestFor } from '../support/proposals.js';
import { hasBeenOffered, inRing } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { uniqueName, useStack } from '../support/stack.js';
import { databaseText } from '../support/stored.js';
import { eventually, until } from '../support/until.js';

const test = scenarios(useStack());

async function run({ api }, operation, fields) {
  return (await propose(api, operation, fields)).reaches('completed');
}

async function refusalOf({ api }, operation, fields) {
  const { status, body } = await api.call('POST', '/proposals', requestFor(operation, fields));
  return `${status} ${body.code}`;
}

const without = (capability) => ({ capabilities: SUPERVISOR_CAPABILITIES & ~capability });

const hasOwnConfig = (stack, agent) =>
  until(async () => {
    const sql = `SELECT FROM agent_documents WHERE agent_id = $1 AND kind = 'own_config'`;
    return (await stack.sql(sql, [agent.id])).length > 0;
  });

test('an agent that is added with keep runs on as it is, until the next deploy', async (stack) => {
  const { agents } = await aPool(stack, 1);
  const fleet = await aFleet(stack, { running: 'served' });
  const available = async () => {
    const { items } = await stack.api.get(`/agents?available=true&match=id=${agents[0].id}`);
    return items.length;
  };
  expect(await available()).toBe(1);

  await run(stack, 'add', { fleet, agents });

  expect(await available()).toBe(0);
  expect(await stack.api.get(`/agents/${agents[0].id}/explain`)).toMatchObject({
    fleet: fleet.name,
    source: 'pin',
    version: null,
  });
  await fleet.deploy('next');
  await hasBeenOffered(agents[0], ['next']);
});

test('a removed agent is not taken back by the rule, until someone adds it', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'served' });
  const { agents, path } = fleet;
  const { rules } = await fleet.get();

  await run(stack, 'remove', { fleet, agents });
  agents[0].setAttributes({ changed: true });
  await fleet.shows(agents[0], { attributes: { changed: true } });
  const preview = await stack.api.put(`${path}/rules`, { rules, dryRun: true });
  await stack.api.put(`${path}/rules`, { rules });

  expect(preview).toMatchObject({ joining: { total: 0 }, excluded: { total: 1 } });
  await fleet.shows(agents[0], { fleet: null, excludedFrom: [fleet.name] });
  await run(stack, 'add', { fleet, agents });
  await fleet.shows(agents[0], { fleet: fleet.name, excludedFrom: [] });
  await fleet.hasStats({ inSync: 1 });
  expect(offersOf(agents[0])).toEqual(['served']);
});

test("a moved agent no longer makes two fleets' rules overlap", async (stack) => {
  const from = await aFleet(stack, { agents: 1 });
  const to = await aFleet(stack, { rules: [] });
  const rules = [{ match: { id: from.agents[0].id } }];
  expect(await refusalOf(stack, 'set_rules', { fleet: to, rules })).toBe('409 rules_overlap');

  await run(stack, 'move', { fleet: from, to, agents: from.agents });

  await run(stack, 'set_rules', { fleet: to, rules });
  await stack.api.delete(from.path);
  await to.shows(from.agents[0], { fleet: to.name, excludedFrom: [] });
});

test('adding an agent settles a conflict over it', async (stack) => {
  const pool = await aPool(stack, 0);
  const left = await aFleet(stack, { rules: [pool.rule({ team: 'pay' })] });
  const right = await aFleet(stack, { rules: [pool.rule({ tier: 1 })] });
  const agent = await pool.addAgent({ attributes: { team: 'pay', tier: 1 } });
  await pool.shows(agent, { conflicts: [left.name, right.name].sort() });

  await run(stack, 'add', { fleet: right, agents: [agent] });

  await pool.shows(agent, { fleet: right.name, conflicts: [] });
});

test('a new fleet takes its members and rules as one proposal', async (stack) => {
  const pool = await aPool(stack, [inRing('a'), {}, {}]);
  const [matched, chosen] = pool.agents;
  const request = { name: uniqueName('new'), rules: [pool.rule({ ring: 'a' })] };

  const fleet = await stack.api.post('/fleets', { ...request, members: [chosen.id] });

  expect(fleet.proposal).toMatchObject({
    operation: 'set_rules',
    state: 'completed',
    workflowId: null,
    targets: [chosen, matched].map(({ id }) => ({ agent: id, outcome: 'completed' })),
  });
  expect(await ownersOf(stack.api, pool.agents)).toEqual([fleet.name, fleet.name, null]);
  expect((await stack.api.post('/fleets', { name: uniqueName('bare') })).proposal).toBeNull();
});

test('a dry run resolves the targets, and stores nothing', async (stack) => {
  const from = await aFleet(stack, { agents: [{}, UNKNOWN_BUILD], running: 'old' });
  const to = await aFleet(stack, { running: 'new' });
  const request = { fleet: from, to, agents: from.agents, configPolicy: 'deploy', dryRun: true };

  const { status, body } = await stack.api.call('POST', '/proposals', requestFor('move', request));

  expect(status).toBe(200);
  expect(body).toMatchObject({
    needsApproval: false,
    batches: 2,
    targets: from.agents.map(({ id }) => ({ agent: id, owner: from.name, version: to.version })),
    preview: {
      warnings: [{ code: 'unknown_fit', agents: 1 }],
      comparisons: [{ from: from.version, to: to.version }],
    },
  });
  expect((await stack.api.get(`/proposals?fleet=${to.name}&operation=move`)).total).toBe(0);
  await from.shows(from.agents[0], { fleet: from.name, claimedBy: null });
});

test('deploy gives what the destination serves, flags included, or pins a named version', async (stack) => {
  const pool = await aPool(stack, [inRing('a'), {}, {}]);
  const [flagged, plain, named] = pool.agents;
  const fleet = await aFleet(stack, { running: 'default' });
  const variants = [{ name: 'on', version: await fleet.save('flagged'), match: { ring: 'a' } }];
  await stack.api.put(`${fleet.path}/flags/trial`, { enabled: true, variants });
  const request = { fleet, configPolicy: 'deploy' };

  await run(stack, 'add', { ...request, agents: [flagged, plain] });
  await run(stack, 'add', { ...request, agents: [named], version: await fleet.save('named') });

  expect(pool.agents.map(offersOf)).toEqual([['flagged'], ['default'], ['named']]);
  const sources = pool.agents.map(({ id }) => stack.api.get(`/agents/${id}/explain`));
  expect(await Promise.all(sources)).toMatchObject(
    ['flag', 'default', 'pin'].map((source) => ({ source })),
  );
});

test('a fleet that reviews deploys takes only a version that has been its default', async (stack) => {
  const { agents } = await aPool(stack, 1);
  const other = await aFleet(stack, { running: 'other' });
  const fleet = await aFleet(stack, { running: 'former' });
  await fleet.deploy('present');
  const draft = await fleet.save('draft');
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const request = { fleet, agents, configPolicy: 'deploy' };

  expect(await refusalOf(stack, 'add', { ...request, version: draft })).toBe(
    '422 version_not_approved',
  );
  expect(await refusalOf(stack, 'add', { ...request, version: other.version })).toBe(
    '422 version_of_other_fleet',
  );
  const proposal = await propose(stack.api, 'add', { ...request, version: fleet.version });
  expect(proposal.filed.state).toBe('waiting_approval');
});

test('restore pins the version that an agent had before it joined', async (stack) => {
  const first = await aFleet(stack, { agents: 1, running: 'first' });
  const second = await aFleet(stack, { running: 'second' });
  const { agents } = first;
  await run(stack, 'move', { fleet: first, to: second, agents, configPolicy: 'deploy' });
  await first.deploy('later');

  await run(stack, 'remove', { fleet: second, agents, configPolicy: 'restore' });

  expect(offersOf(agents[0])).toEqual(['first', 'second', 'first']);
  await first.shows(agents[0], {
    fleet: null,
    config: { desired: first.version, status: 'applied' },
  });
});

test('restore makes one version of the config that agents came with', async (stack) => {
  const fleet = await aFleet(stack, { running: 'served' });
  const localConfig = aConfig('own');
  // They are offered the default with the answer to their first message, and apply it at once.
  const agents = [];
  for (const applyAtOnce of [true, false]) {
    agents.push(await fleet.addAgent({ localConfig, applyAtOnce }));
    await hasOwnConfig(stack, agents.at(-1));
  }
  await fleet.hasStats({ inSync: 2 });

  const request = { fleet, agents, configPolicy: 'restore' };
  const plan = await stack.api.post(
    '/proposals',
    requestFor('remove', { ...request, dryRun: true }),
  );
  const { targets } = await run(stack, 'remove', request);

  expect(plan.targets).toMatchObject([{ version: null }, { version: null }]);
  expect(targets[0].version).toBe(targets[1].version);
  for (const { running } of agents) {
    expect(running).toContain('value: own');
    expect(running).not.toContain('opamp');
  }
  expect((await stack.api.get(`${fleet.path}/configs`)).items).toMatchObject([{ name: 'main' }]);
});

test('restore is refused if that config held a secret, or was never reported', async (stack) => {
  const secret = uniqueName('hunter2');
  const localConfig = aConfig('own').replace('  debug:\n', `  debug:\n    password: ${secret}\n`);
  const specs = [{ localConfig }, without(AgentCapability.ReportsEffectiveConfig)];
  const fleet = await aFleet(stack, { agents: specs, running: 'served' });
  await hasOwnConfig(stack, fleet.agents[0]);
  const restore = (agent) =>
    refusalOf(stack, 'remove', { fleet, agents: [agent], configPolicy: 'restore' });

  expect(await restore(fleet.agents[0])).toBe('422 masked_secret');
  expect(await restore(fleet.agents[1])).toBe('409 nothing_to_restore');
  expect(await databaseText(stack)).not.toContain(secret);
});

test('preflight refuses a config that an agent could not take or confirm', async (stack) => {
  const obstacles = {
    '409 agent_offline': {},
    '409 missing_component': WITHOUT_KAFKA,
    '409 agent_unverifiable': without(AgentCapability.ReportsRemoteConfig),
    '409 agent_ineligible': without(AgentCapability.AcceptsRemoteConfig),
    '409 nothing_to_deploy': { attributes: { 'tidegate.agent.type': 'vector' } },
  };
  const pool = await aPool(stack, Object.values(obstacles));
  const fleet = await aFleet(stack, { running: aKafkaConfig('new') });
  await pool.agents[0].stop();
  await pool.shows(pool.agents[0], { online: false });

  const refusals = pool.agents.map((agent) =>
    refusalOf(stack, 'add', { fleet, agents: [agent], configPolicy: 'deploy' }),
  );

  expect(await Promise.all(refusals)).toEqual(Object.keys(obstacles));
  await run(stack, 'add', { fleet, agents: pool.agents });
  expect(pool.agents.flatMap(offersOf)).toEqual([]);
});

test('a request that does not hold together is refused', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1 });
  const other = await aFleet(stack);
  const { agents } = fleet;
  const nobody = '00000000-0000-4000-8000-000000000000';
  const cases = [
    ['400 invalid_request', 'move', { fleet, agents }],
    ['400 invalid_request', 'remove', { fleet, agents: [] }],
    ['400 invalid_request', 'remove', { fleet, agents, to: other }],
    ['400 invalid_request', 'set_rules', { fleet }],
    ['400 invalid_request', 'set_rules', { fleet, rules: [{ match: { 'tags.ring': 'a' } }] }],
    ['400 invalid_request', 'move', { fleet, to: other, agents, version: 'any' }],
    ['404 not_found', 'move', { fleet, to: 'nowhere', agents }],
    ['422 same_fleet', 'move', { fleet, to: fleet, agents }],
    ['422 policy_not_applicable', 'remove', { fleet, agents, configPolicy: 'deploy' }],
    ['422 policy_not_applicable', 'add', { fleet, agents, configPolicy: 'restore' }],
    ['422 unknown_agent', 'add', { fleet, agents: [nobody] }],
    ['409 agent_assigned', 'add', { fleet: other, agents }],
    ['409 agent_not_member', 'remove', { fleet: other, agents }],
  ];

  const refusals = cases.map(([, operation, fields]) => refusalOf(stack, operation, fields));

  expect(await Promise.all(refusals)).toEqual(cases.map(([refusal]) => refusal));
});

test('an agent that a rule takes later leaves its restored config for the default', async (stack) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'served' });
  const [agent] = fleet.agents;
  await hasOwnConfig(stack, agent);
  await run(stack, 'remove', { fleet, agents: [agent], configPolicy: 'restore' });
  await aFleet(stack, { rules: [{ match: { id: agent.id, ready: true } }], running: 'other' });

  agent.setAttributes({ ready: true });

  await eventually(() => expect(labelOf(agent.running)).toBe('other'));
});
