import { describe, expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { aBrowser, aPasswordUser, aSignedInBrowser, PASSWORD } from '../support/browser.js';
import { uniqueName, useStack } from '../support/stack.js';
import { auditEvents, databaseText } from '../support/stored.js';
import { until } from '../support/until.js';

const stack = useStack({ processes: ['api'], settings: { logLevel: 'debug' } });

async function signedInByPassword(role) {
  const name = await aPasswordUser(stack, role);
  return { name, browser: await aSignedInBrowser(stack, { name, password: PASSWORD }) };
}

const statusOf = async (browser) => (await browser.call('GET', '/me')).status;
const flagsOf = ({ headers }) => headers.get('Set-Cookie').split('; ').slice(1);

describe('signing in', () => {
  test('a password sets a cookie that scripts cannot read and other sites do not send', async () => {
    const name = await aPasswordUser(stack);
    const browser = aBrowser(stack.api.origin);
    expect(await browser.user()).toBeNull();

    const answer = await browser.signIn({ name, password: PASSWORD });

    expect(answer.body).toMatchObject({ name, role: 'operator', owns: [] });
    expect(answer.headers.get('Cache-Control')).toBe('no-store');
    expect(flagsOf(answer)).toEqual(
      expect.arrayContaining(['HttpOnly', 'SameSite=Strict', 'Path=/', 'Max-Age=86400']),
    );
    expect(flagsOf(answer)).not.toContain('Secure');
    expect(await browser.user()).toEqual(answer.body);
  });

  test('behind a TLS proxy the cookie is for https only', async () => {
    const publicUrl = 'https://tidegate.example.com';
    const { origin } = await stack.addServer('api', { publicUrl });
    const proof = { token: stack.api.token };

    for (const headers of [
      { Origin: publicUrl, 'Sec-Fetch-Site': undefined },
      { Origin: 'null' },
      { Origin: undefined },
    ]) {
      expect(flagsOf(await aBrowser(origin).signIn(proof, headers))).toContain('Secure');
    }
  });

  test('a wrong password, an unknown name and a user without a password are refused alike', async () => {
    const names = [await aPasswordUser(stack), 'nobody', 'admin'];
    const browser = aBrowser(stack.api.origin);

    const answers = [];
    for (const name of names) answers.push((await browser.signIn({ name, password: 'no' })).body);

    expect(answers[0]).toMatchObject({ status: 401, code: 'sign_in_failed' });
    expect(answers).toEqual([answers[0], answers[0], answers[0]]);
    expect(browser.cookie).toBeUndefined();
  });

  test('no secret stands in for one of another kind', async () => {
    const { browser } = await signedInByPassword();
    const [, secret] = browser.cookie.split('=');
    const enrollment = await stack.api.post('/enrollment-tokens', { name: uniqueName('agents') });
    const other = aBrowser(stack.api.origin);

    expect((await other.signIn({ token: enrollment.token })).status).toBe(401);
    expect((await other.signIn({ token: secret })).status).toBe(401);
    expect(await other.follow(`${other.origin}/sign-in/link?code=${secret}`)).toMatch('invalid');
    expect(await statusOf(apiClient(other.origin, secret))).toBe(401);
    other.cookie = `tidegate=${stack.api.token}`;
    expect(await statusOf(other)).toBe(401);
  });

  test.each([
    ['nothing', {}, 400],
    ['a list', [], 400],
    ['only a name', { name: 'admin' }, 400],
    ['two proofs', { name: 'admin', password: 'x', token: 'y' }, 400],
    ['a NUL', { name: 'a\0', password: 'x' }, 400],
    ['a large body', { name: 'a'.repeat(20_000), password: 'x' }, 413],
  ])('a request with %s is refused as such', async (_what, body, status) => {
    expect((await aBrowser(stack.api.origin).signIn(body)).status).toBe(status);
  });

  test('a bearer token outranks the cookie, but the Basic password of a proxy does not', async () => {
    const { name, browser } = await signedInByPassword();
    const me = async (Authorization) =>
      (await browser.call('GET', '/me', undefined, { Authorization })).body;

    expect(await me(`Bearer ${stack.api.token}`)).toMatchObject({ name: 'admin' });
    expect(await me('Bearer tga_unknown')).toMatchObject({ status: 401 });
    expect(await me('Basic YTpi')).toMatchObject({ name });
  });

  test('it is audited, and leaves no secret in the database or the log', async () => {
    const { name, browser } = await signedInByPassword();
    const [, secret] = browser.cookie.split('=');
    const guess = 'an-almost-right-password';
    await browser.signIn({ name, password: guess });
    await browser.signIn({ name: PASSWORD, password: name });
    await fetch(`${browser.origin}/api/v1/sign-in`, { method: 'POST', body: `{"${guess}` });
    await browser.call('POST', '/sign-out');
    await browser.signIn({ token: stack.api.token });

    expect(await auditEvents(stack, { actor: name })).toMatchObject([
      { action: 'user.sign_out', outcome: 'succeeded' },
      { action: 'user.sign_in', outcome: 'refused', subject: `user/${name}` },
      { action: 'user.sign_in', after: { by: 'password', address: '127.0.0.1' } },
    ]);
    const kept = (await databaseText(stack)) + stack.logs();
    for (const each of [PASSWORD, guess, secret, stack.api.token, browser.cookie.split('=')[1]]) {
      expect(kept).not.toContain(each);
    }
  });
});

describe('a change with a cookie', () => {
  const noSite = { 'Sec-Fetch-Site': undefined };

  test.each([
    ['another site', { 'Sec-Fetch-Site': 'cross-site', Origin: 'https://other.example' }],
    ['a sibling host', { 'Sec-Fetch-Site': 'same-site' }],
    ['another port, by its origin alone', { ...noSite, Origin: 'http://127.0.0.1:1' }],
    ['a sandboxed frame', { ...noSite, Origin: 'null' }],
    ['nowhere', { ...noSite, Origin: undefined }],
  ])('is refused from %s', async (_where, headers) => {
    const browser = await aSignedInBrowser(stack, { token: stack.api.token });
    const name = uniqueName('fleet');

    const answers = [
      await browser.call('POST', '/fleets', { name }, headers),
      await browser.call('POST', '/sign-out', {}, headers),
    ];

    for (const { body } of answers) {
      expect(body).toMatchObject({ status: 403, code: 'cross_site_request' });
    }
    expect((await browser.call('GET', `/fleets/${name}`)).status).toBe(404);
  });

  test('is made from our own page, also over plain http, where browsers name only the origin', async () => {
    const browser = await aSignedInBrowser(stack, { token: stack.api.token });

    for (const headers of [{}, noSite]) {
      const answer = await browser.call('POST', '/fleets', { name: uniqueName('fleet') }, headers);
      expect(answer.status).toBe(201);
    }
  });

  test('another site cannot sign its visitor in', async () => {
    const headers = { 'Sec-Fetch-Site': 'cross-site', Origin: 'https://other.example' };
    const browser = aBrowser(stack.api.origin, headers);

    expect((await browser.signIn({ token: stack.api.token })).status).toBe(403);
    expect(browser.cookie).toBeUndefined();
  });
});

describe('a sign-in', () => {
  test("ends on sign-out, even for a copy of the cookie, but not in the user's other browsers", async () => {
    const { name, browser } = await signedInByPassword();
    const other = await aSignedInBrowser(stack, { name, password: PASSWORD });
    const copy = aBrowser(browser.origin, { Cookie: browser.cookie });

    expect((await browser.call('POST', '/sign-out')).status).toBe(204);

    expect(browser.cookie).toBe('tidegate=');
    expect([await statusOf(copy), await statusOf(other)]).toEqual([401, 200]);
  });

  test('holds on every replica, and ends after its lifetime', async () => {
    const { origin } = await stack.addServer('api', { signIn: { lifetime: '3s' } });
    const browser = aBrowser(origin);
    await browser.signIn({ token: stack.api.token });
    const elsewhere = aBrowser(stack.api.origin, { Cookie: browser.cookie });

    expect(await statusOf(elsewhere)).toBe(200);
    await until(async () => (await statusOf(elsewhere)) === 401);
  });

  test.each([
    ['replaced', 'another-password'],
    ['removed', null],
  ])('ends when its password is %s', async (_how, password) => {
    const { name, browser } = await signedInByPassword();

    await stack.api.patch(`/users/${name}`, { password });

    expect(await statusOf(browser)).toBe(401);
    expect((await browser.signIn({ name, password: PASSWORD })).status).toBe(401);
  });

  test('ends when its token is revoked or expires', async () => {
    const tokens = `/users/${(await stack.user('viewer')).name}/tokens`;
    const revoked = await stack.api.post(tokens, { name: 'revoked' });
    const expiring = await stack.api.post(tokens, { name: 'expiring' });
    const first = await aSignedInBrowser(stack, { token: revoked.token });
    const second = await aSignedInBrowser(stack, { token: expiring.token });

    await stack.api.delete(`${tokens}/${revoked.id}`);
    expect([await statusOf(first), await statusOf(second)]).toEqual([401, 200]);

    await stack.sql('UPDATE api_tokens SET expires_at = now() WHERE id = $1', [expiring.id]);
    expect(await statusOf(second)).toBe(401);
  });

  test('ends with its user, and does not pass to a new one of that name', async () => {
    const { name, browser } = await signedInByPassword('viewer');

    await stack.api.delete(`/users/${name}`);
    await stack.api.post('/users', { name, role: 'admin' });

    expect(await statusOf(browser)).toBe(401);
  });

  test("has its user's role of the moment", async () => {
    const { name, browser } = await signedInByPassword('admin');
    const create = async () =>
      (await browser.call('POST', '/fleets', { name: uniqueName('fleet') })).status;
    expect(await create()).toBe(201);

    await stack.api.patch(`/users/${name}`, { role: 'viewer' });

    expect(await create()).toBe(403);
  });
});
