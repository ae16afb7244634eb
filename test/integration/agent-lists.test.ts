import { expect, test } from 'vitest';
import { SUPERVISOR_CAPABILITIES } from '../../src/dev/simulation/agent.js';
import { BUILDS } from '../../src/dev/simulation/builds.js';
import { AgentCapability } from '../../src/opamp/protocol.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { aPool } from '../support/proposals.js';
import { aScript } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api,gateway'] });

const failing = (fail) => ({ behaviour: aScript({ new: { fail } }).behaviour });
const get = (path, query) => stack.api.get(`${path}?${new URLSearchParams(query)}`);

/** An agent in each state, named after it. */
async function aMixedFleet() {
  const specs = {
    Well: {},
    ill: {},
    gone: {},
    mute: { capabilities: SUPERVISOR_CAPABILITIES & ~AgentCapability.ReportsHealth },
    older: { build: BUILDS.olderContrib },
    refusing: failing('no memory'),
    stuck: { behaviour: aScript({ new: 'hang' }).behaviour },
  };
  const agents = Object.entries(specs).map(([hostName, spec]) => ({ hostName, ...spec }));
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const [well, ill, gone, mute, older, refusing, stuck] = fleet.agents;
  const attributes = { 'tidegate.agent.type': 'vector' };
  const shipper = await fleet.addAgent({ hostName: 'shipper', attributes });
  gone.vanish();
  await fleet.shows(gone, { online: false });
  const version = await fleet.deploy('new');
  const shows = (agent, status, healthy = true) =>
    fleet.shows(agent, { healthy, config: { status } });
  for (const agent of [well, ill, older]) await shows(agent, 'applied');
  ill.setHealth(false, 'disk full');
  await shows(ill, 'applied', false);
  await shows(mute, 'applied', null);
  await shows(refusing, 'degraded');
  await shows(stuck, 'applying');
  await shows(shipper, 'none');
  return { fleet, version, well };
}

test('each filter narrows the list, and its facet counts the same agents', async () => {
  const { fleet, well } = await aMixedFleet();
  const namesOf = async (filters) => {
    const { items } = await get('/agents', { fleet: fleet.name, sort: 'name', ...filters });
    return items.map(({ name }) => name).join(' ');
  };

  for (const [filters, names] of [
    [{ type: 'vector' }, 'shipper'],
    [{ health: 'healthy' }, 'older refusing shipper stuck Well'],
    [{ health: 'unhealthy' }, 'ill'],
    [{ health: 'unknown' }, 'mute'],
    [{ health: 'offline' }, 'gone'],
    [{ configStatus: 'applied' }, 'ill mute older Well'],
    [{ configStatus: 'applied', health: 'healthy' }, 'older Well'],
    [{ configStatus: 'degraded' }, 'refusing'],
    [{ configStatus: 'applying' }, 'stuck'],
    [{ configStatus: 'pending' }, 'gone'],
    [{ configStatus: 'none' }, 'shipper'],
    [{ configStatus: 'failed' }, ''],
    [{ collectorVersion: '0.159.0' }, 'older'],
    [{ search: 'LL' }, 'ill Well'],
    [{ search: well.id.slice(0, -2).toUpperCase() }, 'Well'],
    [{ search: '%' }, ''],
  ]) {
    expect(await namesOf(filters), JSON.stringify(filters)).toBe(names);
  }

  const { total, ...facets } = await get('/agents/facets', { fleet: fleet.name });
  expect(total).toBe(8);
  expect(facets.health[0]).toEqual({ value: 'healthy', count: 5 });
  for (const [facet, values] of Object.entries(facets)) {
    let sum = 0;
    for (const { value, count } of values) {
      const filters = { fleet: fleet.name, [facet]: value };
      expect((await get('/agents', filters)).total, `${facet}=${value}`).toBe(count);
      expect((await get('/agents/facets', filters)).total, `${facet}=${value}`).toBe(count);
      sum += count;
    }
    expect(sum, facet).toBe(total);
  }
});

test('facets count agents without a fleet under null', async () => {
  const pool = await aPool(stack, 2);

  expect(await get('/agents/facets', { match: `labels.fleet=${pool.name}` })).toMatchObject({
    fleet: [{ value: null, count: 2 }],
    configStatus: [{ value: 'none', count: 2 }],
  });
});

test('pages by name hold each agent once, in any case, however names repeat', async () => {
  const names = ['alpha', 'web', 'web', 'web', 'web 0', 'web 1', 'web\u00A0x', 'Zeta', 'İzmir'];
  const agents = names.toReversed().map((hostName) => ({ hostName }));
  const fleet = await aFleet(stack, { agents });
  const query = { fleet: fleet.name, sort: 'name', limit: 1 };

  const pages = [await get('/agents', query)];
  while (pages.at(-1).next && pages.length <= names.length) {
    pages.push(await get('/agents', { ...query, cursor: pages.at(-1).next }));
  }

  const listed = pages.flatMap(({ items }) => items);
  expect(listed.map(({ id }) => id).sort()).toEqual(fleet.agents.map(({ id }) => id).sort());
  // Where its lower case falls depends on the database's locale.
  const ordered = listed.map(({ name }) => name).filter((name) => name !== 'İzmir');
  expect(ordered).toEqual(names.slice(0, -1));
  const mixed = await stack.api.call('GET', `/agents?sort=id&cursor=${pages[0].next}`);
  expect(mixed.body.code).toBe('invalid_cursor');
});

test('failures are one line for each cause, the commonest first, until they are mended', async () => {
  const many = Array.from({ length: 6 }, () => failing('no memory'));
  const fleet = await aFleet(stack, { agents: [...many, failing('no port'), {}], running: 'old' });
  const ill = fleet.agents.at(-1);
  const version = await fleet.deploy('new');
  await fleet.hasStats({ failing: 7, inSync: 1, healthy: 8 });
  ill.setHealth(false, 'disk full');
  await fleet.shows(ill, { error: 'disk full' });
  const query = { fleet: fleet.name, limit: 2 };

  const first = await get('/agents/failures', query);
  const second = await get('/agents/failures', { ...query, cursor: first.next });

  expect([...first.items, ...second.items]).toMatchObject([
    { kind: 'config', fleet: fleet.name, version, error: 'no memory', count: 6 },
    { kind: 'health', error: 'disk full', agents: [{ id: ill.id, name: ill.hostName }] },
    { kind: 'config', error: 'no port', count: 1 },
  ]);
  expect(first.items[0].agents).toHaveLength(5);

  await fleet.deploy('mended');
  await fleet.hasStats({ inSync: 8 });
  ill.vanish();
  await fleet.hasStats({ online: 7, healthy: 7 });
  expect((await get('/agents/failures', query)).items).toEqual([]);
});

test('the CLI filters and sorts agents, and lists their failures', async () => {
  const { fleet, version } = await aMixedFleet();
  const shell = aShellFor(stack.api);
  const list = `agents list --fleet ${fleet.name}`;
  const namesOf = async (flags) =>
    rowsOf(await shell.output(`${list} ${flags}`)).map(({ NAME }) => NAME);

  expect(await namesOf('--limit 2')).toEqual(['gone', 'ill']);
  expect(await namesOf('--health healthy --config-status applied')).toEqual(['older', 'Well']);
  expect(await namesOf('--type otelcol --search s')).toEqual(['refusing', 'stuck']);
  expect(await namesOf('--collector-version 0.159.0')).toEqual(['older']);
  expect(await namesOf(`--enrollment-token ${fleet.tokenId} --limit 1`)).toEqual(['gone']);
  expect(await namesOf(`--enrollment-token ${(await aFleet(stack)).tokenId}`)).toEqual([]);
  const byId = fleet.agents.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  expect(await namesOf('--sort id')).toEqual(byId.map(({ hostName }) => hostName));
  expect((await shell.json(list)).items).toMatchObject(byId.map(({ id }) => ({ id })));

  expect(rowsOf(await shell.output(`agents failures --fleet ${fleet.name}`))).toMatchObject([
    { AGENTS: '1', KIND: 'health', EXAMPLE: 'ill', ERROR: 'disk full' },
    { AGENTS: '1', KIND: 'config', VERSION: version, EXAMPLE: 'refusing', ERROR: 'no memory' },
  ]);
});
