import { describe, expect } from 'vitest';
import { apiClient } from '../support/api.js';
import { offersOf } from '../support/configs.js';
import { aFleet, rolloutHandle } from '../support/fleet.js';
import {
  aPool,
  held,
  ownersOf,
  proposalHandle,
  propose,
  requestFor,
} from '../support/proposals.js';
import { aScript, hasBeenOffered } from '../support/rollouts.js';
import { scenarios } from '../support/scenarios.js';
import { uniqueName, useStack } from '../support/stack.js';
import { auditEvents, databaseText } from '../support/stored.js';

// Upkeep would end a stale proposal before a reviewer can run into it.
const test = scenarios(useStack({ settings: { upkeepInterval: '1h' } }));

/** A fleet on `old` with two owners and both approvals on. */
async function aGovernedFleet(stack, options = {}) {
  const [ada, bob] = [await stack.user('viewer'), await stack.user('viewer')];
  const owners = [ada.name, bob.name];
  const fleet = await aFleet(stack, { agents: 1, running: 'old', owners, ...options });
  await stack.api.patch(fleet.path, { approval: { membership: true, deploy: true } });
  const deploy = async (label) =>
    held(ada, 'POST', `${fleet.path}/actions/deploy`, { version: await fleet.save(label) });
  return { fleet, ada, bob, deploy };
}

const refused = (status, code) => ({ status, body: { code } });

async function expectStale(proposal, reviewer, reason) {
  expect(await proposal.tryApproveAs(reviewer)).toMatchObject(refused(409, 'stale_proposal'));
  const { body } = await reviewer.call('GET', proposal.path);
  expect(body).toMatchObject({
    state: 'stale',
    reviewer: null,
    reason: expect.stringMatching(reason),
  });
}

describe('authority', () => {
  test('a move takes an owner of both sides, to propose and to approve', async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const [cy, operator] = [await stack.user('viewer'), await stack.user('operator')];
    const to = await aFleet(stack, { owners: [ada.name, cy.name] });
    const move = { fleet, to, agents: fleet.agents };

    for (const user of [bob, cy, operator]) {
      expect((await user.call('POST', '/proposals', requestFor('move', move))).status).toBe(403);
    }
    const proposal = await propose(ada, 'move', move);
    for (const user of [bob, cy, operator]) {
      expect(await proposal.tryApproveAs(user)).toMatchObject(refused(403, 'forbidden'));
    }
    await proposal.approveAs(stack.api);

    await proposal.reaches({ state: 'completed', requester: ada.name, reviewer: 'admin' });
    expect(await ownersOf(stack.api, fleet.agents)).toEqual([to.name]);
  });

  test('no token of the requester approves, and neither does another digest', async (stack) => {
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack);
    const { token } = await stack.api.post(`/users/${ada.name}/tokens`, { name: 'second' });
    const [proposal, other] = [await deploy('new'), await deploy('other')];

    const own = await proposal.tryApproveAs(apiClient(ada.origin, token));
    const blind = await bob.call('POST', `${proposal.path}/actions/approve`, {
      digest: other.digest,
    });

    expect(own).toMatchObject(refused(403, 'self_approval'));
    expect(blind).toMatchObject(refused(409, 'stale_proposal'));
    expect((await proposal.get()).state).toBe('waiting_approval');
    expect(offersOf(fleet.agents[0])).toEqual(['old']);
  });

  test('two reviewers who approve at once make the change once', async (stack) => {
    const { fleet, bob, deploy } = await aGovernedFleet(stack);
    const proposal = await deploy('new');

    const answers = await Promise.all([bob, stack.api].map(proposal.tryApproveAs));

    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    expect(await auditEvents(stack, { fleet: fleet.name, action: 'fleet.deploy' })).toHaveLength(2);
  });

  test("of two changes that oust each other's requester, one is stale even if both are approved at once", async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const ofAda = await held(ada, 'PATCH', fleet.path, { owners: [ada.name] });
    const ofBob = await held(bob, 'PATCH', fleet.path, { owners: [bob.name] });
    const admin = await stack.user('admin');

    const answers = await Promise.all([ofAda.tryApproveAs(admin), ofBob.tryApproveAs(stack.api)]);

    expect(answers.map(({ body }) => body.code ?? body.state).sort()).toEqual([
      'completed',
      'stale_proposal',
    ]);
  });

  test('a rejected or cancelled proposal can no longer be approved', async (stack) => {
    const { bob, deploy } = await aGovernedFleet(stack);
    const [rejected, cancelled] = [await deploy('one'), await deploy('two')];

    await bob.post(`${rejected.path}/actions/reject`, { reason: 'too early' });
    await cancelled.cancel();

    expect(await rejected.get()).toMatchObject({
      state: 'rejected',
      review: { reviewer: bob.name, verdict: 'rejected', reason: 'too early' },
    });
    for (const proposal of [rejected, cancelled]) {
      expect(await proposal.tryApproveAs(bob)).toMatchObject(refused(409, 'wrong_state'));
    }
  });
});

describe('a governed change', () => {
  test('shows its diff, and is made as its requester once approved', async (stack) => {
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack);
    const proposal = await deploy('new');
    const { version } = proposal.filed.change;

    const { versions } = await bob.get(`${proposal.path}/diff`);
    const approved = await proposal.approveAs(bob);

    expect(versions[0].files[0].patch).toMatch(/^-.*value: old.*\n\+.*value: new/m);
    expect(approved).toMatchObject({ state: 'completed', result: { version } });
    await hasBeenOffered(fleet.agents[0], ['old', 'new']);
    const [event] = await auditEvents(stack, { fleet: fleet.name, action: 'fleet.deploy' });
    expect(event).toMatchObject({ actor: ada.name, after: { version, proposal: proposal.id } });
  });

  test("that is a rollout names it, and its waves are not its requester's to approve", async (stack) => {
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack);
    const policy = { soak: '0s', waves: [{ approval: true }] };
    const request = { fleet: fleet.name, version: await fleet.save('new'), policy };
    const proposal = await held(ada, 'POST', '/rollouts', request);

    const { result } = await proposal.approveAs(bob);
    const rollout = rolloutHandle(bob, { id: result.rollout });
    await rollout.reaches({ state: 'waiting_approval', requester: ada.name });

    const { filed } = await deploy('other');
    expect(filed.preview.warnings).toMatchObject([{ code: 'supersedes_rollout' }]);
    const own = await ada.call('POST', `${rollout.path}/actions/approve`, { wave: 1 });
    expect(own).toMatchObject(refused(403, 'self_approval'));
    await rollout.act('approve', { wave: 1 });
    await rollout.reaches('completed');
  });

  test('that drops a wave approval needs a reviewer who could drop it too', async (stack) => {
    const { fleet, ada } = await aGovernedFleet(stack, {
      rollout: { waves: [{ approval: true }] },
    });
    const operator = await stack.user('operator');
    const request = { fleet: fleet.name, version: await fleet.save('new') };
    const weakened = await held(ada, 'POST', '/rollouts', { ...request, policy: { waves: [] } });
    const plain = await held(ada, 'POST', '/rollouts', request);

    expect((await weakened.tryApproveAs(operator)).status).toBe(403);
    expect((await plain.tryApproveAs(operator)).status).toBe(200);
  });

  test('to tags and flags reroutes agents only once approved', async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const [agent] = fleet.agents;
    const variants = [
      { name: 'on', version: await fleet.save('trial'), match: { 'tags.ring': 'a' } },
    ];
    const flag = await held(ada, 'PUT', `${fleet.path}/flags/trial`, { enabled: true, variants });
    const tags = await held(ada, 'PATCH', `/agents/${agent.id}`, { tags: { ring: 'a' } });

    expect((await bob.get(`${tags.path}/diff`)).files[0].patch).toContain('+  ring: a');
    await flag.approveAs(bob);
    expect((await bob.get(`/agents/${agent.id}/explain`)).source).toBe('default');
    await tags.approveAs(bob);
    await hasBeenOffered(agent, ['old', 'trial']);

    await ada.post(`${fleet.path}/flags/trial/actions/disable`);
    await hasBeenOffered(agent, ['old', 'trial', 'old']);
  });

  test('to a held agent retries or deletes it once approved', async (stack) => {
    const script = aScript({ new: { fail: 'not yet' } });
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack, { agents: [script] });
    const [agent] = fleet.agents;
    const path = `/agents/${agent.id}`;
    await (await deploy('new')).approveAs(bob);
    await fleet.shows(agent, { config: { status: 'degraded' } });
    delete script.outcomes.new;

    await (await held(ada, 'POST', `${path}/actions/retry-config`)).approveAs(bob);
    await fleet.hasStats({ inSync: 1 });
    await agent.stop();
    await (await held(ada, 'DELETE', path)).approveAs(bob);
    await (await held(ada, 'DELETE', fleet.path)).approveAs(bob);

    expect((await bob.call('GET', fleet.path)).status).toBe(404);
  });

  test("to the tap keeps its header's value from everyone, and erases it at the end", async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const [kept, dropped] = [uniqueName('secret'), uniqueName('secret')];
    const patchWith = (key) => ({
      exportTap: { endpoint: 'http://127.0.0.1:9', headers: { key } },
    });
    const approved = await held(ada, 'PATCH', fleet.path, patchWith(kept));
    const rejected = await held(ada, 'PATCH', fleet.path, patchWith(dropped));

    const diff = await bob.get(`${approved.path}/diff`);
    await bob.post(`${rejected.path}/actions/reject`);
    await approved.approveAs(bob);

    const evidence = await bob.get(`${approved.path}/evidence`);
    expect(diff.files[0].patch).toContain('changedTapHeaders');
    expect(JSON.stringify([approved.filed, diff, evidence])).not.toContain(kept);
    expect(await databaseText(stack)).not.toContain(dropped);
    await hasBeenOffered(fleet.agents[0], ['old', 'old']);
    expect(fleet.agents[0].running).toContain(kept);
  });

  test('that is repeated with its Idempotency-Key is filed once', async (stack) => {
    const { fleet, ada } = await aGovernedFleet(stack);
    const body = { version: await fleet.save('new') };
    const send = () =>
      ada.call('POST', `${fleet.path}/actions/deploy`, body, { 'Idempotency-Key': 'k' });

    const [first, second] = [await send(), await send()];

    expect(second).toMatchObject({ status: 202, body: first.body });
  });

  test('that its command refuses at approval goes on waiting', async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const request = {
      fleet: fleet.name,
      version: await fleet.save('new'),
      policy: { waves: [{ approval: true }] },
    };
    const first = await held(ada, 'POST', '/rollouts', request);
    const second = await held(ada, 'POST', '/rollouts', request);
    await first.approveAs(bob);

    expect(await second.tryApproveAs(bob)).toMatchObject(refused(409, 'rollout_in_progress'));
    expect(await second.get()).toMatchObject({ state: 'waiting_approval', reviewer: null });
  });
});

describe('a proposal is stale', () => {
  test('once the default that it relied on has changed', async (stack) => {
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack);
    const { agents } = await aPool(stack, 1);
    const add = await propose(ada, 'add', { fleet, agents, configPolicy: 'deploy' });
    const follow = await propose(ada, 'add', { fleet, agents, configPolicy: 'follow' });
    const keep = await propose(ada, 'add', { fleet, agents });
    const [first, second] = [await deploy('one'), await deploy('two')];

    await first.approveAs(bob);

    await expectStale(second, bob, /default .* has changed/);
    await expectStale(add, bob, /default .* has changed/);
    await expectStale(follow, bob, /default .* has changed/);
    await keep.approveAs(bob);
  });

  test('once a target has another owner, or the rules have changed', async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const pool = await aPool(stack, 1);
    const add = await propose(ada, 'add', { fleet, agents: pool.agents });
    const remove = await propose(ada, 'remove', { fleet, agents: fleet.agents });

    await aFleet(stack, { rules: [pool.rule()] });
    const rules = await held(ada, 'PUT', `${fleet.path}/rules`, { rules: [] });
    await rules.approveAs(bob);
    await rules.reaches('completed');

    await expectStale(add, bob, /joined or left/);
    await expectStale(remove, bob, /rules .* have changed/);
  });

  test('even if the owner or the default is back to what it was', async (stack) => {
    const { fleet, ada, bob, deploy } = await aGovernedFleet(stack);
    const { agents } = await aPool(stack, 1);
    const add = await propose(ada, 'add', { fleet, agents });
    await (await deploy('reverted')).approveAs(bob);
    await ada.post(`${fleet.path}/actions/revert`);
    const [first, second] = [await deploy('one'), await deploy('two')];
    const other = await aFleet(stack);

    for (const operation of ['add', 'remove']) {
      await (await propose(stack.api, operation, { fleet: other, agents })).reaches('completed');
    }
    await first.approveAs(bob);
    await ada.post(`${fleet.path}/actions/revert`);

    await expectStale(add, bob, /joined or left/);
    await expectStale(second, bob, /default .* has changed/);
  });

  test('once its requester has lost authority, even to a namesake', async (stack) => {
    const { fleet, bob, deploy } = await aGovernedFleet(stack);
    const operator = await stack.user('operator');
    const version = await fleet.save('new');
    const demoted = await held(operator, 'POST', `${fleet.path}/actions/deploy`, { version });
    const deleted = await deploy('other');
    const name = deleted.filed.requester;

    await stack.api.patch(`/users/${operator.name}`, { role: 'viewer' });
    await stack.api.delete(`/users/${name}`);
    await stack.api.post('/users', { name, role: 'admin' });

    await expectStale(demoted, bob, /may no longer/);
    await expectStale(deleted, bob, /has been deleted/);
  });

  test('but not because agents come and go', async (stack) => {
    const { fleet, ada, bob } = await aGovernedFleet(stack);
    const pool = await aPool(stack, 2);
    const [stays, goes] = pool.agents;
    const proposal = await held(ada, 'PUT', `${fleet.path}/rules`, { rules: [pool.rule()] });

    const comes = await pool.addAgent();
    await goes.stop();
    await stack.api.delete(`/agents/${goes.id}`);
    await pool.shows(comes, { fleet: null });
    await proposal.approveAs(bob);

    await proposal.reaches({ state: 'completed', counts: { completed: 1, not_started: 1 } });
    expect(await ownersOf(stack.api, [stays, comes])).toEqual([fleet.name, fleet.name]);
  });
});

test('a fleet that is created with approval on gets its rules and members once reviewed', async (stack) => {
  const pool = await aPool(stack, 1);
  const owner = await stack.user('viewer');
  const request = { name: uniqueName('new'), rules: [pool.rule()], owners: [owner.name] };

  const fleet = await stack.api.post('/fleets', { ...request, approval: { membership: true } });
  expect(fleet).toMatchObject({ rules: [], stats: { agents: 0 }, warnings: [] });
  const proposal = proposalHandle(stack.api, fleet.proposal);
  await proposal.approveAs(owner);

  await proposal.reaches('completed');
  expect(await ownersOf(stack.api, pool.agents)).toEqual([fleet.name]);
});

test('a final proposal never changes, and exports as one document', async (stack) => {
  const { fleet, ada, bob } = await aGovernedFleet(stack);
  const to = await aFleet(stack, { running: 'new', owners: [ada.name, bob.name] });
  const [agent] = fleet.agents;
  const move = { fleet, to, agents: [agent], configPolicy: 'deploy', reason: 'new team' };
  const proposal = await propose(ada, 'move', move);
  const path = `${proposal.path}/evidence`;
  expect(await ada.call('GET', path)).toMatchObject(refused(409, 'not_final'));
  await proposal.tryApproveAs(ada);
  await proposal.approveAs(bob);
  await proposal.reaches('completed');

  const evidence = await ada.get(path);
  await stack.api.patch(`/agents/${agent.id}`, { name: 'renamed' });
  await proposal.tryApproveAs(bob);

  expect(evidence).toMatchObject({
    proposal: { id: proposal.id, requester: ada.name, motive: 'new team' },
    snapshot: { digest: proposal.digest, targets: [{ agent: agent.id, owner: fleet.name }] },
    review: { reviewer: bob.name, verdict: 'approved' },
    outcomes: [{ agent: agent.id, outcome: 'completed' }],
  });
  expect(evidence.audit.map(({ action, outcome }) => `${action} ${outcome}`)).toEqual([
    'proposal.create succeeded',
    'proposal.waiting_approval succeeded',
    'proposal.approve refused',
    'proposal.approve succeeded',
    'proposal.started succeeded',
    'fleet.leave succeeded',
    'fleet.join succeeded',
    'proposal.completed succeeded',
  ]);
  expect(await ada.get(path)).toEqual(evidence);
  for (const edit of [
    `UPDATE proposals SET requester = 'x' WHERE id = $1`,
    `DELETE FROM proposals WHERE id = $1`,
    `UPDATE proposal_targets SET outcome = 'failed' WHERE proposal_id = $1`,
    `DELETE FROM proposal_targets WHERE proposal_id = $1`,
  ]) {
    await expect(stack.sql(edit, [proposal.id])).rejects.toThrow(/never changes/);
  }
});
