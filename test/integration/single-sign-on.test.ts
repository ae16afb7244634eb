import { writeFile } from 'node:fs/promises';
import { afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { PASSWORD } from '../support/browser.js';
import { aShell, aShellFor } from '../support/cli.js';
import { aFleet } from '../support/fleet.js';
import { aTraveller, CLIENT_SECRET, useStackWithProvider } from '../support/identity-provider.js';
import { uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';

// Only a name for the provider to send browsers to. The tests take them to a replica instead.
const PUBLIC_URL = 'https://tidegate.test';
const UNKNOWN_FLOW = /was used before, or began in another browser/;
const PROVIDER_FAILED = /provider cannot be reached, or its answer cannot be used/;

const stack = useStackWithProvider({
  processes: ['api,gateway', 'api'],
  settings: { publicUrl: PUBLIC_URL },
});

afterEach(() => Object.assign(stack.provider, { fails: undefined, claimsIn: 'id_token' }));

const aPerson = (groups, claims) => stack.provider.person(groups, claims);
const pathOf = (person) => `/users/${person.preferred_username}`;
const statusOf = async (client) => (await client.call('GET', '/me')).status;

async function signIn(person, origin = stack.api.origin) {
  const browser = aTraveller(origin);
  await browser.signIn(person);
  return browser;
}

/** An API client with a token that the person has made for themselves. */
async function withToken(person) {
  const browser = await signIn(person);
  const { body } = await browser.call('POST', `${pathOf(person)}/tokens`, { name: 'cli' });
  return { ...apiClient(stack.api.origin, body.token), id: body.id, browser };
}

async function expectRefused(browser, reason) {
  expect(await browser.refusal()).toMatch(reason);
  expect(await browser.user()).toBeNull();
}

function staysAway({ sub }) {
  return stack.sql(
    `UPDATE users SET confirmed_until = confirmed_until - interval '168 hours' WHERE subject = $1`,
    [sub],
  );
}

async function eventsOn(subject) {
  return (await stack.api.get(`/audit?subject=${subject}`)).items.reverse();
}

describe('the trip to the provider', () => {
  test.each(['id_token', 'userinfo'])('makes a user from the claims in the %s', async (place) => {
    stack.provider.claimsIn = place;
    const person = aPerson(['staff', 'sre', 'Sales, Zürich']);
    const name = person.preferred_username;
    const browser = aTraveller(stack.api.origin);

    const { location } = await browser.signIn(person, '/agents?fleet=edge#top');

    expect(location).toBe('/agents?fleet=edge#top');
    const identity = { issuer: stack.provider.issuer, subject: person.sub };
    const standing = { role: 'operator', groups: ['Sales, Zürich', 'sre', 'staff'] };
    expect(await browser.user()).toMatchObject({ name, source: 'oidc', ...identity, ...standing });
    expect(await eventsOn(`user/${name}`)).toMatchObject([
      { actor: '(oidc)', action: 'user.create', after: { ...identity, ...standing } },
      { actor: name, action: 'user.sign_in', outcome: 'succeeded', after: { by: 'oidc' } },
    ]);
  });

  test('can begin on one replica and end on another, in two tabs at once', async () => {
    const person = aPerson(['staff']);
    const browser = aTraveller(stack.api.origin);
    const tabs = [await browser.start('/fleets'), await browser.start('/audit')];

    const pages = [];
    for (const tab of tabs) {
      const callback = await browser.logIn(person, tab);
      callback.searchParams.set('session_state', 'what some providers add');
      pages.push((await browser.finish(callback, stack.servers[1].origin)).location);
    }

    expect(pages).toEqual(['/fleets', '/audit']);
    expect(await browser.user()).toMatchObject({ role: 'viewer' });
  });

  test('ends once, even if two replicas get the callback at the same time', async () => {
    const browser = aTraveller(stack.api.origin);
    const callback = await browser.logIn(aPerson(['staff']), await browser.start('/fleets'));

    const replicas = stack.servers.slice(0, 2);
    const ends = await Promise.all(replicas.map(({ origin }) => browser.finish(callback, origin)));
    expect(ends.map(({ location }) => location).sort()).toEqual(['/', '/fleets']);

    await browser.call('POST', '/sign-out');
    await browser.refusal();
    await browser.finish(callback);
    await expectRefused(browser, UNKNOWN_FLOW);
  });

  test('ends only with its own state, in its own browser', async () => {
    const [browser, other, bare] = [1, 2, 3].map(() => aTraveller(stack.api.origin));
    const callback = await browser.logIn(aPerson(['staff']), await browser.start());
    const altered = new URL(callback);
    altered.searchParams.set('state', 'another');
    await other.start();

    await Promise.all([browser.finish(altered), other.finish(callback), bare.finish(callback)]);

    for (const each of [browser, other, bare]) await expectRefused(each, UNKNOWN_FLOW);
    expect(await browser.refusal()).toBeNull();
    await browser.finish(callback);
    expect(await browser.user()).not.toBeNull();
  });

  test('does not end after ten minutes', async () => {
    const browser = aTraveller(stack.api.origin);
    const callback = await browser.logIn(aPerson(['staff']), await browser.start());
    await stack.sql(`UPDATE oidc_flows SET expires_at = expires_at - interval '10 minutes'`);

    await browser.finish(callback);

    await expectRefused(browser, UNKNOWN_FLOW);
  });

  test("takes neither another trip's code, nor an ID token with another nonce", async () => {
    const person = aPerson(['staff']);
    const browser = aTraveller(stack.api.origin);
    const first = await browser.logIn(person, await browser.start());
    const second = await browser.logIn(person, await browser.start());
    second.searchParams.set('code', first.searchParams.get('code'));
    await browser.finish(second);
    await expectRefused(browser, PROVIDER_FAILED);
    await until(() => stack.logs().includes('invalid_grant'));

    const request = new URL((await browser.start()).location);
    request.searchParams.set('nonce', 'another');
    await browser.finish(await browser.logIn(person, { location: request }));
    await expectRefused(browser, PROVIDER_FAILED);
    await until(() => stack.logs().includes('nonce'));
  });

  test('leads back to no other site', async () => {
    const browser = aTraveller(stack.api.origin);

    const { location } = await browser.signIn(aPerson(['staff']), '//elsewhere.test/fleets');

    expect(location).toBe('/');
  });

  test('sets guarded cookies, and leaves no secret in the database or the log', async () => {
    const browser = aTraveller(stack.api.origin);
    const start = await browser.start();
    const callback = await browser.logIn(aPerson(['staff']), start);
    const end = await browser.finish(callback);

    expect([...start.cookies, ...end.cookies]).toEqual([
      expect.stringMatching(/^__Host-tidegate_oidc_flow=.*; HttpOnly; Secure; SameSite=Lax$/),
      expect.stringMatching(/^tidegate=.*; HttpOnly; Secure; SameSite=Strict$/),
    ]);
    const [{ dump }] = await stack.sql(`SELECT schema_to_xml('public', true, false, '') AS dump`);
    const secrets = [CLIENT_SECRET, callback.searchParams.get('code'), ...browser.jar.values()];
    for (const secret of secrets) expect(dump + stack.logs()).not.toContain(secret);
    expect(dump + stack.logs()).not.toMatch(/eyJ[\w-]+\.eyJ/);
  });

  test('is not begun without end from one address', async () => {
    const browser = aTraveller(stack.api.origin);
    await browser.start();
    onTestFinished(() => stack.sql('DELETE FROM sign_in_attempts'));
    await stack.sql('UPDATE sign_in_attempts SET count = 1000, since = now()');

    await browser.start();

    await expectRefused(browser, /Too many sign-ins/);
  });
});

describe('a provider that fails', () => {
  test('is named on the page that was asked for, and holds up no local user', async () => {
    stack.provider.fails = /./;
    const browser = aTraveller(stack.api.origin);

    expect((await browser.start('/fleets')).location).toBe('/fleets');

    await expectRefused(browser, PROVIDER_FAILED);
    expect((await browser.call('POST', '/sign-in', { token: stack.api.token })).status).toBe(200);
  });

  test.each(['token', 'jwks', 'me'])('at /%s takes no access away', async (endpoint) => {
    stack.provider.claimsIn = 'userinfo';
    const person = aPerson(['sre']);
    const client = await withToken(person);
    stack.provider.fails = new RegExp(`^/${endpoint}`);

    await expectRefused(await signIn(person), PROVIDER_FAILED);

    expect(await client.get('/me')).toMatchObject({ role: 'operator', groups: ['sre'] });
  });

  test('to accept the secret is in the log, and a new secret needs no restart', async () => {
    const person = aPerson(['staff']);
    onTestFinished(() => writeFile(stack.provider.secretFile, CLIENT_SECRET));
    await writeFile(stack.provider.secretFile, 'an old secret');
    await expectRefused(await signIn(person), PROVIDER_FAILED);
    await until(() => stack.logs().includes('invalid_client'));

    await writeFile(stack.provider.secretFile, CLIENT_SECRET);

    expect(await (await signIn(person)).user()).not.toBeNull();
  });

  test('the outbound policy is never reached', async () => {
    const replica = await stack.addServer('api', { outbound: { allowedCidrs: [] } });
    onTestFinished(() => replica.kill());
    const browser = aTraveller(replica.origin);

    await browser.start();

    await expectRefused(browser, PROVIDER_FAILED);
    await until(() => replica.log.includes('add its range to outbound.allowedCidrs'));
  });
});

describe('a person', () => {
  test('without a group that has a role is refused, audited, and no user', async () => {
    const person = aPerson(['sales']);

    await expectRefused(await signIn(person), /None of your groups has a role/);

    expect((await stack.api.call('GET', pathOf(person))).status).toBe(404);
    const after = { code: 'no_role', name: person.preferred_username, groups: ['sales'] };
    expect(await eventsOn(`identity/${person.sub}`)).toMatchObject([
      { actor: '(oidc)', action: 'user.sign_in', outcome: 'refused', after },
    ]);
  });

  test('gets the default role, if there is one', async () => {
    const oidc = { defaultRole: 'viewer', clientAuth: 'client_secret_post' };
    const replica = await stack.addServer('api', { signIn: { oidc } });
    onTestFinished(() => replica.kill());

    const browser = await signIn(aPerson(undefined), replica.origin);

    expect(await browser.user()).toMatchObject({ role: 'viewer', groups: [] });
  });

  test('never becomes the user who has their name, in any case', async () => {
    const taken = aPerson(['admins']);
    await signIn(taken);
    const before = await stack.api.get('/users');

    for (const name of ['admin', 'ADMIN', taken.preferred_username]) {
      const browser = await signIn(aPerson(['staff'], { preferred_username: name }));
      await expectRefused(browser, /has another user named/);
    }

    expect(await stack.api.get('/users')).toEqual(before);
  });

  test('gets no local namesake, in any case', async () => {
    const person = aPerson(['staff']);
    await signIn(person);
    const name = person.preferred_username.toUpperCase();

    const { body } = await stack.api.call('POST', '/users', { name, role: 'viewer' });
    const bootstrap = await aShell({ env: stack.env }).run(`bootstrap --name ${name}`);

    expect(body.code).toBe('already_exists');
    expect(bootstrap).toMatchObject({ code: 1, stderr: expect.stringContaining('would pass for') });
  });

  test('needs a name that fits at first, and keeps it when the provider renames them', async () => {
    const person = aPerson(['staff'], { preferred_username: '(git) \u0000\ud800' });
    await expectRefused(await signIn(person), /cannot name a user/);

    const name = `${uniqueName('first')}@example.com`;
    person.preferred_username = name;
    await signIn(person);
    person.preferred_username = 'admin';

    expect(await (await signIn(person)).user()).toMatchObject({ name, role: 'viewer' });
  });

  test('whose groups change gets the new role, also in their tokens', async () => {
    const person = aPerson(['admins']);
    const client = await withToken(person);
    await signIn(person);
    person.groups = ['staff'];

    await signIn(person);

    expect(await client.get('/me')).toMatchObject({ role: 'viewer', groups: ['staff'] });
    const events = await eventsOn(`user/${person.preferred_username}`);
    expect(events.filter(({ action }) => action === 'user.update')).toMatchObject([
      {
        actor: '(oidc)',
        before: { role: 'admin', groups: ['admins'] },
        after: { role: 'viewer', groups: ['staff'] },
      },
    ]);
  });

  test('who has lost all groups loses sign-ins and tokens, and the tokens for good', async () => {
    const person = aPerson(['sre']);
    const client = await withToken(person);
    person.groups = [];

    await expectRefused(await signIn(person), /lists no group for you/);

    expect([await statusOf(client), await statusOf(client.browser)]).toEqual([401, 401]);
    expect(await stack.api.get(pathOf(person))).toMatchObject({ disabled: true, groups: [] });
    const refused = await stack.api.call('POST', `${pathOf(person)}/tokens`, { name: 'more' });
    expect(refused.body.code).toBe('user_disabled');
    expect((await eventsOn(`user/${person.preferred_username}`)).slice(3, 6)).toMatchObject([
      { action: 'user.update', after: { disabled: true } },
      { action: 'api_token.revoke', before: { id: client.id } },
      { action: 'user.sign_in', outcome: 'refused', actor: person.preferred_username },
    ]);

    person.groups = ['sre'];
    expect(await (await signIn(person)).user()).toMatchObject({ disabled: false });
    expect([await statusOf(client), await statusOf(client.browser)]).toEqual([401, 401]);
  });

  test('who stays away for a week has no access until they sign in again', async () => {
    const person = aPerson(['sre']);
    const client = await withToken(person);
    await staysAway(person);

    const byToken = await aTraveller(stack.api.origin).call('POST', '/sign-in', {
      token: client.token,
    });
    for (const { status, body } of [await client.call('GET', '/me'), byToken]) {
      expect([status, body.detail]).toEqual([401, expect.stringContaining('trustFor')]);
    }
    expect(await statusOf(client.browser)).toBe(401);

    await signIn(person);
    expect(await statusOf(client)).toBe(200);
  });

  test('makes tokens only for themselves, and not with a token', async () => {
    const person = aPerson(['staff']);
    const client = await withToken(person);
    const tokens = `${pathOf(person)}/tokens`;
    const byToken = aTraveller(stack.api.origin);
    await byToken.call('POST', '/sign-in', { token: client.token });
    const local = await stack.user('operator');

    const answers = [
      await client.browser.call('POST', tokens, { name: '' }),
      await client.browser.call('POST', '/users/admin/tokens', { name: 'more' }),
      await client.call('POST', tokens, { name: 'more' }),
      await byToken.call('POST', tokens, { name: 'more' }),
      await local.call('POST', `/users/${local.name}/tokens`, { name: 'more' }),
      await client.call('DELETE', '/users/admin/tokens/seed'),
      await client.call('DELETE', `${tokens}/${client.id}`),
    ];

    expect(answers.map(({ status }) => status)).toEqual([400, 403, 403, 403, 403, 403, 204]);
    expect(await statusOf(client)).toBe(401);
  });

  test('gets no role or password from an admin, and does not stand in for the last one', async () => {
    const person = aPerson(['admins']);
    await signIn(person);

    const answers = [
      await stack.api.call('PATCH', pathOf(person), { role: 'viewer' }),
      await stack.api.call('PATCH', pathOf(person), { password: PASSWORD }),
      await stack.api.call('DELETE', '/users/admin'),
    ];

    const codes = answers.map(({ body }) => body.code);
    expect(codes).toEqual(['managed_by_provider', 'managed_by_provider', 'last_admin']);
    expect((await stack.api.call('DELETE', pathOf(person))).status).toBe(204);
  });
});

test('the CLI shows where a user comes from, and bootstrap leaves such a user alone', async () => {
  const person = aPerson(['sre', 'staff']);
  const name = person.preferred_username;
  const shell = aShellFor(await withToken(person));

  const [list, shown, bootstrap] = await Promise.all([
    shell.output('users list'),
    shell.output(`users show ${name}`),
    aShell({ env: stack.env }).run(`bootstrap --name ${name}`),
  ]);

  expect(list).toMatch(new RegExp(`^${name} +operator .* oidc +sre, staff$`, 'm'));
  expect(list).toMatch(/^admin +admin .* local/m);
  expect(shown).toContain(person.sub);
  expect(bootstrap).toMatchObject({ code: 1, stderr: expect.stringContaining('single sign-on') });
});

test("a server does not start without the client's secret", async () => {
  const oidc = { clientSecretFile: `${stack.provider.secretFile}.missing` };

  await expect(stack.addServer('api', { signIn: { oidc } })).rejects.toThrow(
    /signIn.oidc.clientSecretFile cannot be read/,
  );
});

describe('a group that owns a fleet', () => {
  async function anOwnedFleet(settings) {
    const group = uniqueName('Team, "Edge"');
    const people = [aPerson(['staff', group]), aPerson(['staff', group])];
    const members = [await withToken(people[0]), await withToken(people[1])];
    const fleet = await aFleet(stack, { owners: [`group:${group}`], ...settings });
    return { fleet, people, members };
  }

  const BRIDGE = { bridge: { manage: true } };
  const REVIEWED = { approval: { deploy: true } };

  test('lets its members govern it and read its audit events, while they are members', async () => {
    const { fleet, people, members } = await anOwnedFleet();
    const other = await aFleet(stack);
    const [member] = members;

    expect((await member.get('/me')).owns).toEqual([fleet.name]);
    expect((await member.browser.call('PATCH', fleet.path, BRIDGE)).status).toBe(200);
    expect((await member.call('PATCH', other.path, BRIDGE)).status).toBe(403);
    const { items } = await member.get('/audit');
    expect(new Set(items.flatMap(({ fleets }) => fleets))).toEqual(new Set([fleet.name]));

    people[0].groups = ['staff'];
    await signIn(people[0]);

    expect((await member.call('PATCH', fleet.path, BRIDGE)).status).toBe(403);
    expect((await member.call('GET', '/audit')).status).toBe(403);
    expect((await stack.api.get(`/audit?fleet=${fleet.name}&actor=(oidc)`)).items).toMatchObject([
      { action: 'user.update', subject: `user/${people[0].preferred_username}` },
    ]);
  });

  test("lets one member approve another's change, and none their own", async () => {
    const { fleet, members } = await anOwnedFleet(REVIEWED);
    const { id, digest } = (await members[0].patch(fleet.path, BRIDGE)).proposal;
    const approve = (member) => member.call('POST', `/proposals/${id}/actions/approve`, { digest });

    expect((await approve(members[0].browser)).body.code).toBe('self_approval');
    expect((await approve(members[1])).body.state).toBe('completed');

    expect(await fleet.get()).toMatchObject(BRIDGE);
    expect((await members[1].call('GET', `/proposals/${id}/evidence`)).status).toBe(200);
  });

  test.each([
    ['the group', (groups) => groups.slice(0, 1), 'may no longer make this change'],
    ['their role', (groups) => groups.slice(1), 'has lost access'],
  ])('has a proposal go stale when its requester loses %s', async (_what, leave, reason) => {
    const { fleet, people, members } = await anOwnedFleet(REVIEWED);
    const { id, digest } = (await members[0].patch(fleet.path, BRIDGE)).proposal;
    people[0].groups = leave(people[0].groups);
    await signIn(people[0]);

    const { body } = await members[1].call('POST', `/proposals/${id}/actions/approve`, { digest });

    expect(body).toMatchObject({ code: 'stale_proposal', detail: expect.stringContaining(reason) });
  });

  test('has a proposal go stale when its requester stays away for a week', async () => {
    const { fleet, people, members } = await anOwnedFleet(REVIEWED);
    const { id, digest } = (await members[0].patch(fleet.path, BRIDGE)).proposal;
    await staysAway(people[0]);

    const { body } = await members[1].call('POST', `/proposals/${id}/actions/approve`, { digest });

    expect(body).toMatchObject({
      code: 'stale_proposal',
      detail: expect.stringContaining('lost access'),
    });
  });

  test('is warned of while nobody is in it, and counts as its members among reviewers', async () => {
    const group = uniqueName('team');
    const warnings = async () => {
      const fleet = { name: uniqueName('fleet'), owners: [`group:${group}`], ...REVIEWED };
      return (await stack.api.post('/fleets', fleet)).warnings.map(({ code }) => code);
    };
    await stack.sql(`DELETE FROM users WHERE role = 'admin' AND issuer IS NOT NULL`);
    expect(await warnings()).toEqual(['empty_group', 'no_second_reviewer']);

    const member = aPerson(['staff', group]);
    await signIn(member);
    expect(await warnings()).toEqual([]);

    await staysAway(member);
    expect(await warnings()).toEqual(['empty_group', 'no_second_reviewer']);
  });
});
