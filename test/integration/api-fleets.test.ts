import { describe, expect, test } from 'vitest';
import { offersOf } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { uniqueName, useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway'] });

/** Agents that no fleet claims, told apart from other tests' by the label `fleet`. */
async function aPool(...attributeSets) {
  const agents = attributeSets.map((attributes) => ({ attributes }));
  const pool = await aFleet(stack, { agents, rules: [] });
  const rule = (match) => ({ match: { 'labels.fleet': pool.name, ...match } });
  const create = (...matches) =>
    stack.api.post('/fleets', { name: uniqueName('fleet'), rules: matches.map(rule) });
  const fleetsOf = () =>
    Promise.all(pool.agents.map(async ({ id }) => (await stack.api.get(`/agents/${id}`)).fleet));
  return { ...pool, rule, create, fleetsOf };
}

describe('ownership by rule', () => {
  test('a new fleet takes the unassigned agents that match, and later ones too', async () => {
    const pool = await aPool({ team: 'pay' }, { team: 'shop' });

    const fleet = await pool.create({ team: 'p*' });
    await pool.addAgent({ attributes: { team: 'parcels' } });

    expect(fleet.stats).toMatchObject({ agents: 1, online: 1 });
    expect(await pool.fleetsOf()).toEqual([fleet.name, null, fleet.name]);
  });

  test('a dry run says who would join, and stores nothing', async () => {
    const pool = await aPool({ team: 'pay' }, { team: 'shop' });
    const request = { name: uniqueName('dry'), rules: [pool.rule({ team: 'pay' })], dryRun: true };

    const { status, body } = await stack.api.call('POST', '/fleets', request);

    expect(status).toBe(200);
    expect(body.joining).toMatchObject({ total: 1, agents: [{ id: pool.agents[0].id }] });
    expect((await stack.api.call('GET', `/fleets/${request.name}`)).status).toBe(404);
    expect(await pool.fleetsOf()).toEqual([null, null]);
  });

  test("rules that match another fleet's agents are refused, unless disabled", async () => {
    const pool = await aPool({ team: 'pay', tier: 1 });
    const first = await pool.create({ team: 'pay' });
    const request = { name: uniqueName('rival'), rules: [pool.rule({ tier: 1 })] };

    const refused = await stack.api.call('POST', '/fleets', request);
    request.rules[0].enabled = false;
    const accepted = await stack.api.call('POST', '/fleets', request);

    expect(refused).toMatchObject({ status: 409, body: { code: 'rules_overlap' } });
    expect(refused.body.detail).toContain(first.name);
    expect(accepted.status).toBe(201);
  });

  test('an agent that matches two fleets joins neither, until one lets go', async () => {
    const pool = await aPool();
    const names = [
      (await pool.create({ team: 'pay' })).name,
      (await pool.create({ tier: 1 })).name,
    ];

    const agent = await pool.addAgent({ attributes: { team: 'pay', tier: 1 } });
    await pool.shows(agent, { fleet: null, conflicts: names.toSorted() });

    await stack.api.put(`/fleets/${names[0]}/rules`, { rules: [] });
    await pool.shows(agent, { fleet: names[1], conflicts: [] });
  });

  test('neither its own attributes nor a narrowed rule move a member', async () => {
    const pool = await aPool({ team: 'pay' });
    const [agent] = pool.agents;
    const home = await pool.create({ team: 'pay' });
    await pool.create({ team: 'shop' });

    await stack.api.put(`/fleets/${home.name}/rules`, { rules: [pool.rule({ team: 'none' })] });
    agent.setAttributes({ team: 'shop' });

    const shown = await pool.shows(agent, { attributes: { team: 'shop' } });
    expect(shown.fleet).toBe(home.name);
  });

  test('an unassigned agent joins when its attributes come to match, and gets the default', async () => {
    const pool = await aPool({ team: 'none' });
    const fleet = await aFleet(stack, { rules: [pool.rule({ team: 'pay' })], running: 'served' });

    pool.agents[0].setAttributes({ team: 'pay' });

    await fleet.hasStats({ agents: 1, inSync: 1 });
    expect(offersOf(pool.agents[0])).toEqual(['served']);
  });

  test('an attribute cannot stand in for a label', async () => {
    const wanted = await aFleet(stack);
    const pool = await aPool({ 'labels.fleet': wanted.name });

    expect(await pool.fleetsOf()).toEqual([null]);
  });

  test('agents that connect while their fleet is being created all end up in it', async () => {
    const pool = await aPool();
    const arrivals = Array.from({ length: 40 }, () => pool.addAgent());

    const [fleet] = await Promise.all([pool.create({}), ...arrivals]);

    expect(new Set(await pool.fleetsOf())).toEqual(new Set([fleet.name]));
  });

  test.each([[{}], [{ 'tags.ring': 'early' }], [{ name: { regex: '(' } }]])(
    'the rule %j is refused',
    async (match) => {
      const answer = await stack.api.call('POST', '/fleets', { name: 'bad', rules: [{ match }] });

      expect(answer.status).toBe(400);
      expect(answer.body.errors[0].path).toMatch(/^rules\.0\.match/);
    },
  );

  test('chosen members join, but not from another fleet', async () => {
    const pool = await aPool({}, {});
    const members = [pool.agents[0].id];

    const fleet = await stack.api.post('/fleets', { name: uniqueName('chosen'), members });
    const again = await stack.api.call('POST', '/fleets', { name: uniqueName('late'), members });

    expect(await pool.fleetsOf()).toEqual([fleet.name, null]);
    expect(again).toMatchObject({ status: 409, body: { code: 'agent_assigned' } });
  });
});

describe("a fleet's settings", () => {
  test('are changed by merge patch', async () => {
    const fleet = await aFleet(stack, { rollout: { soak: '2m', maxFailed: 3 } });

    const patched = await stack.api.patch(fleet.path, {
      rollout: { maxFailed: null, onFailure: 'pause' },
      bridge: { manage: true },
    });

    expect(patched.rollout).toEqual({ soak: '2m', onFailure: 'pause' });
    expect(patched.policy).toMatchObject({ soak: '2m', maxFailed: 0, applyTimeout: '5m' });
    expect(patched.bridge).toEqual({ manage: true, configKey: 'tidegate.yaml' });
  });

  test.each([
    [{ rules: [] }, 400, /PUT \/fleets/],
    [{ members: [] }, 400, /not rules or members/],
    [{ rollout: { sook: '1m' } }, 400, /rollout\.sook.*Did you mean "soak"/],
    [{ rollout: { soak: 60 } }, 400, /such as 500ms/],
    [{ owners: ['nobody'] }, 422, /"nobody" is not a user/],
  ])('refuse %j', async (patch, status, detail) => {
    const fleet = await aFleet(stack);

    expect(await stack.api.call('PATCH', fleet.path, patch)).toMatchObject({
      status,
      body: { detail: expect.stringMatching(detail) },
    });
  });

  test("are not overwritten by someone who missed another's change", async () => {
    const fleet = await aFleet(stack);
    const read = { 'If-Match': (await stack.api.call('GET', fleet.path)).headers.get('ETag') };
    await fleet.addAgent();

    const first = await stack.api.call('PATCH', fleet.path, { rollout: { soak: '1s' } }, read);
    const second = await stack.api.call('PATCH', fleet.path, { rollout: { soak: '2s' } }, read);

    expect([first.status, second.status]).toEqual([200, 412]);
    expect((await fleet.get()).rollout).toEqual({ soak: '1s' });
  });
});

test('a fleet is deleted only when empty, and a namesake does not get its versions', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  expect((await stack.api.call('DELETE', fleet.path)).body.code).toBe('fleet_not_empty');

  await fleet.agents[0].stop();
  await stack.api.delete(`/agents/${fleet.agents[0].id}`);
  await stack.api.delete(fleet.path);
  const namesake = await stack.api.post('/fleets', { name: fleet.name });

  expect(namesake.defaults).toEqual({});
  const deploy = { version: fleet.version };
  expect((await stack.api.call('POST', `${fleet.path}/actions/deploy`, deploy)).status).toBe(422);
  expect((await stack.api.get(`/versions/${fleet.version}`)).name).toBe('main');
});

describe('the list of agents', () => {
  test('filters by selector, over attributes, tags and names', async () => {
    const pool = await aPool({ zone: 'eu-1' }, { zone: 'eu-2' }, { zone: 'us-1' }, {});
    const ids = pool.agents.map(({ id }) => id);
    await stack.api.patch(`/agents/${ids[1]}`, { name: 'second', tags: { ring: 'early' } });
    const matching = async (selector) => {
      const match = encodeURIComponent(`labels.fleet=${pool.name},${selector}`);
      const { items } = await stack.api.get(`/agents?match=${match}`);
      return items.map(({ id }) => ids.indexOf(id)).sort();
    };

    expect(await matching('zone=eu-*')).toEqual([0, 1]);
    expect(await matching('zone!=eu-*')).toEqual([2, 3]);
    expect(await matching('zone=eu-1|us-1')).toEqual([0, 2]);
    expect(await matching('tags.ring=early,name=second')).toEqual([1]);
    expect(await matching("zone=' OR 1 --")).toEqual([]);
  });

  test('pages through all, and filters by presence', async () => {
    const fleet = await aFleet(stack, { agents: 5 });
    const list = (query) => stack.api.get(`/agents?fleet=${fleet.name}&${query}`);

    const first = await list('limit=3');
    const second = await list(`limit=3&cursor=${first.next}`);
    expect([first.total, second.total, second.next]).toEqual([5, 5, null]);
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(
      fleet.agents.map(({ id }) => id).sort(),
    );

    await fleet.agents[0].stop();
    await eventually(async () => expect((await list('online=false')).total).toBe(1));
  });
});

test('tags merge, and null removes a tag or a name', async () => {
  const fleet = await aFleet(stack, { agents: [{ hostName: 'web-1' }] });
  const path = `/agents/${fleet.agents[0].id}`;
  await stack.api.patch(path, { name: 'mine', tags: { ring: 'early', rack: '7' } });

  const agent = await stack.api.patch(path, { name: null, tags: { rack: null, row: 'b' } });

  expect(agent.name).toBe('web-1');
  expect(agent.tags).toEqual({ ring: 'early', row: 'b' });
});
