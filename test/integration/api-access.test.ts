import { describe, expect, test } from 'vitest';
import { rawRoutes, routes } from '../../src/api/routes/index.js';
import { apiClient } from '../support/api.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { aCluster } from '../support/operators/cluster.js';
import { addToCatalog, aFoo } from '../support/operators/foo.js';
import { aStoredRelease, withRelease } from '../support/outside.js';
import { uniqueName, useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api,gateway'] });

const nameOf = ({ method, path }) => `${method.toUpperCase()} ${path}`;
const changes = routes.filter(({ method }) => method !== 'get');

/** A fleet with something of every kind in it, and a request for each route that would succeed. */
async function aTarget() {
  const fleet = await aFleet(stack, { agents: 1, running: 'first' });
  const version = await fleet.deploy('second');
  const entries = [{ key: 'main.yaml', config: 'main' }];
  await stack.api.post(`${fleet.path}/bundles/main/versions`, { entries });
  const flag = { enabled: false, variants: [{ name: 'on', version, weight: 0 }] };
  await stack.api.put(`${fleet.path}/flags/main`, flag);
  const rollout = await fleet.rollOut('third');
  const [proposal] = (await stack.api.get(`/proposals?fleet=${fleet.name}`)).items;
  const user = await stack.user('viewer');
  const [apiToken] = (await stack.api.get(`/users/${user.name}/tokens`)).items;

  const release = await aStoredRelease(stack);
  const cluster = await aCluster(stack);
  const operator = { package: uniqueName('operator'), namespace: 'team', version: '9.0.0' };
  const [bundle] = await addToCatalog(stack.api, aFoo('1.0.0', { name: operator.package }));

  const pathOf = ({ path }) =>
    withRelease(path, release)
      // Without a worker, a channel or a delivery that exists would keep its caller waiting.
      .replace(/(?<=(channels|deliveries)\/):\w+/, 'none')
      .replace(':fleet', fleet.name)
      .replace(/(?<=(configs|bundles|flags)\/):name/, 'main')
      .replace('/agents/:id', `/agents/${fleet.agents[0].id}`)
      .replace('/versions/:id', `/versions/${version}`)
      .replace('/rollouts/:id', rollout.path)
      .replace('/proposals/:id', `/proposals/${proposal.id}`)
      .replace('/enrollment-tokens/:id', `/enrollment-tokens/${fleet.tokenId}`)
      .replace('/clusters/:name', cluster.path)
      .replace('/operator-bundles/:id', `/operator-bundles/${bundle.id}`)
      .replace('/users/:name', `/users/${user.name}`)
      .replace('/tokens/:id', `/tokens/${apiToken.id}`);
  const bodies = {
    'PATCH /agents/:id': { tags: { ring: 'early' } },
    'POST /fleets': { name: uniqueName('fleet') },
    'PATCH /fleets/:fleet': { owners: [user.name] },
    'PUT /fleets/:fleet/rules': { rules: [] },
    'POST /fleets/:fleet/actions/deploy': { version },
    'POST /fleets/:fleet/configs/:name/versions': { body: aConfig('fourth') },
    'POST /fleets/:fleet/configs/:name/actions/check': { body: aConfig('fourth') },
    'POST /fleets/:fleet/configs/:name/actions/import': { agent: fleet.agents[0].id },
    'POST /fleets/:fleet/bundles/:name/versions': { entries },
    'PUT /fleets/:fleet/flags/:name': flag,
    'POST /rollouts': { fleet: fleet.name, version },
    'POST /rollouts/:id/actions/approve': { wave: 1 },
    'POST /proposals': { operation: 'set_rules', fleet: fleet.name, rules: [] },
    'POST /proposals/:id/actions/approve': { digest: proposal.digest },
    'POST /operator-bundles': { files: [] },
    'POST /clusters': { name: uniqueName('cluster') },
    'PATCH /clusters/:name': { approval: true },
    'POST /clusters/:name/actions/install': operator,
    'POST /clusters/:name/actions/upgrade': operator,
    'POST /clusters/:name/actions/remove': operator,
    'POST /enrollment-tokens': { name: 'mine' },
    'POST /users': { name: uniqueName('user'), role: 'admin' },
    'PATCH /users/:name': { role: 'admin' },
    'POST /users/:name/tokens': { name: 'mine' },
  };
  const send = (client, route) => {
    const body = route.method === 'get' ? undefined : (bodies[nameOf(route)] ?? {});
    return client.call(route.method.toUpperCase(), pathOf(route), body);
  };
  const statuses = async (client, some) => {
    const answers = {};
    for (const route of some) answers[nameOf(route)] = (await send(client, route)).status;
    return answers;
  };
  return { fleet, statuses };
}

const all = (some, status) => Object.fromEntries(some.map((route) => [nameOf(route), status]));

describe('every route', () => {
  test('is in the OpenAPI document, which anyone may read', async () => {
    const { paths } = await apiClient(stack.api.origin).get('/openapi.json');
    const documented = Object.entries(paths).flatMap(([path, methods]) =>
      Object.keys(methods).map((method) =>
        nameOf({ method, path: path.replace(/{(\w+)}/g, ':$1') }),
      ),
    );

    expect(documented.sort()).toEqual([...routes, ...rawRoutes].map(nameOf).sort());
  });

  test('refuses a caller without a valid API token', async () => {
    const { fleet, statuses } = await aTarget();
    const guarded = [...routes, ...rawRoutes].filter(({ permission }) => permission !== 'anyone');

    for (const token of [undefined, 'tga_unknown', fleet.token]) {
      const stranger = apiClient(stack.api.origin, token);
      expect(await statuses(stranger, guarded)).toEqual(all(guarded, 401));
    }
  });

  test('that needs no token is one of signing in, or checks a signature', async () => {
    const { statuses } = await aTarget();
    const open = rawRoutes.filter(({ permission }) => permission === 'anyone');

    // Single sign-on is not set up here.
    expect(await statuses(apiClient(stack.api.origin), open)).toEqual({
      'GET /sign-in': 200,
      'POST /sign-in': 400,
      'GET /sign-in/oidc': 200,
      'GET /sign-in/oidc/start': 404,
      'GET /sign-in/oidc/callback': 404,
      'POST /gitops/webhook': 401,
    });
  });

  test('refuses a viewer any change to a fleet of others, and audits the refusal', async () => {
    const { statuses } = await aTarget();
    const viewer = await stack.user('viewer');
    await stack.api.post('/fleets', { name: uniqueName('own'), owners: [viewer.name] });

    expect(await statuses(viewer, changes)).toEqual(all(changes, 403));

    const { items } = await stack.api.get(`/audit?actor=${viewer.name}`);
    expect(items.map(({ action, outcome }) => `${action} ${outcome}`).reverse()).toEqual(
      changes.map(({ action }) => `${action} refused`),
    );
  });

  test('lets a viewer read, but not the audit log', async () => {
    const { statuses } = await aTarget();
    const reads = routes.filter(({ permission }) => permission === 'read');
    const audits = [...routes, ...rawRoutes].filter(({ permission }) => permission === 'audit');

    expect(await statuses(await stack.user('viewer'), [...reads, ...audits])).toEqual({
      ...all(reads, 200),
      ...all(audits, 403),
    });
  });

  test.each([
    ['an operator', 'operator', ['operate', 'operate outside fleets']],
    ['an owner', 'viewer', ['operate', 'govern']],
  ])('grants %s what the role says, and no more', async (_who, role, granted) => {
    const { fleet, statuses } = await aTarget();
    const user = await stack.user(role);
    if (role === 'viewer') await stack.api.patch(fleet.path, { owners: [user.name] });
    // These two would take the agent, or the ownership, from under the others.
    const last = ['DELETE /agents/:id', 'PATCH /fleets/:fleet'];
    const ordered = changes.toSorted((a, b) => last.indexOf(nameOf(a)) - last.indexOf(nameOf(b)));

    const answers = await statuses(user, ordered);

    const refused = ordered.filter((route) => answers[nameOf(route)] === 403);
    // The proposal is one of rules, so deciding on it takes what setting them would.
    const needed = ({ path, permission }) => {
      if (path.startsWith('/proposals')) return 'govern';
      return permission === 'operate' && /^\/(releases|notifications|gitops|clusters)/.test(path)
        ? 'operate outside fleets'
        : permission;
    };
    expect(refused.map(nameOf)).toEqual(
      ordered.filter((route) => !granted.includes(needed(route))).map(nameOf),
    );
    expect(Object.values(answers).filter((status) => status === 400 || status >= 500)).toEqual([]);
  });
});

describe('users and tokens', () => {
  test('a token stops working when it is revoked, expires or loses its user', async () => {
    const user = await stack.user('viewer');
    const tokens = `/users/${user.name}/tokens`;
    const statusWith = async ({ token }) =>
      (await apiClient(stack.api.origin, token).call('GET', '/me')).status;
    const revoked = await stack.api.post(tokens, { name: 'revoked' });
    const expiring = await stack.api.post(tokens, { name: 'x', expiresAt: '2999-01-01T00:00:00Z' });
    expect([await statusWith(revoked), await statusWith(expiring)]).toEqual([200, 200]);

    await stack.api.delete(`${tokens}/${revoked.id}`);
    await stack.sql('UPDATE api_tokens SET expires_at = now() WHERE id = $1', [expiring.id]);
    expect([await statusWith(revoked), await statusWith(expiring)]).toEqual([401, 401]);
    expect(await statusWith(user)).toBe(200);

    await stack.api.delete(`/users/${user.name}`);
    expect(await statusWith(user)).toBe(401);
  });

  test("a new user does not inherit the fleets of a deleted one's name", async () => {
    const { name } = await stack.user('viewer');
    const fleet = await aFleet(stack, { owners: [name] });

    await stack.api.delete(`/users/${name}`);
    await stack.api.post('/users', { name, role: 'viewer' });

    expect((await fleet.get()).owners).toEqual([]);
  });

  test('the last admin can be neither demoted nor deleted', async () => {
    const demoted = await stack.api.call('PATCH', '/users/admin', { role: 'viewer' });
    const deleted = await stack.api.call('DELETE', '/users/admin');

    expect([demoted.body.code, deleted.body.code]).toEqual(['last_admin', 'last_admin']);
  });

  test('only an admin names an unassigned agent, which may then join by that name', async () => {
    const loose = await aFleet(stack, { agents: 1, rules: [] });
    const name = uniqueName('chosen');
    await stack.api.post('/fleets', { name, rules: [{ match: { name } }] });
    const operator = await stack.user('operator');
    const path = `/agents/${loose.agents[0].id}`;

    expect((await operator.call('PATCH', path, { name })).status).toBe(403);
    expect((await operator.patch(path, { tags: { ring: 'a' } })).fleet).toBeNull();
    expect(await stack.api.patch(path, { name })).toMatchObject({ name, fleet: name });
  });

  test('no secret reaches the database or the log', async () => {
    const name = uniqueName('user');
    const password = 'not-a-real-password';
    const repeatable = { 'Idempotency-Key': name };
    await stack.api.post('/users', { name, role: 'viewer', password }, repeatable);
    await stack.api.call('POST', '/users', { name, role: 'nobody', password });
    const api = await stack.api.post(`/users/${name}/tokens`, { name }, { 'Idempotency-Key': 'a' });
    const enrollment = await stack.api.post(
      '/enrollment-tokens',
      { name },
      { 'Idempotency-Key': 'e' },
    );

    const [{ dump }] = await stack.sql(`SELECT schema_to_xml('public', true, false, '') AS dump`);
    expect(dump).toContain(enrollment.id);
    for (const secret of [password, api.token, enrollment.token, stack.api.token]) {
      expect(dump + stack.logs()).not.toContain(secret);
    }
  });
});
