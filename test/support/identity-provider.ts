import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import Provider from 'oidc-provider';
import { afterAll, beforeAll } from 'vitest';
import { mergePatch } from '../../src/domain/patch.js';
import { aBrowser } from './browser.js';
import { startStack, uniqueName } from './stack.js';

export const CLIENT_SECRET = 'not-a-real client+secret';
const CLIENT_ID = 'tidegate';
const LOGIN_PAGE = `<!doctype html><html lang="en"><title>Provider</title><link rel="icon" href="data:,">
  <form><label>Subject <input name="subject"></label><button>Continue</button></form>`;

/**
 * A stack whose api signs in at `stack.provider`, a real OpenID provider on loopback. That is down
 * while the stack starts. Its host is `localhost`, which browsers take for another site.
 */
export function useStackWithProvider({ settings = {}, ...options } = {}) {
  const stack = {};
  beforeAll(async () => {
    const provider = await listen();
    stack.provider = provider;
    const oidc = {
      issuer: provider.issuer,
      clientId: CLIENT_ID,
      clientSecretFile: provider.secretFile,
      scopes: ['profile', 'groups'],
      roles: { admin: ['admins'], operator: ['sre'], viewer: ['staff'] },
    };
    const base = { signIn: { oidc }, outbound: { allowedCidrs: ['127.0.0.1/32'] } };
    await startStack({ ...options, settings: mergePatch(base, settings) }, stack);
    provider.open(`${settings.publicUrl ?? stack.api.origin}/api/v1/sign-in/oidc/callback`);
  });
  afterAll(() => Promise.all([stack.stop?.(), stack.provider?.stop()]));
  return stack;
}

async function listen() {
  let handle;
  const server = createServer((request, response) => {
    const isDown = !handle || provider.fails?.test(request.url);
    if (isDown) request.socket.destroy();
    else handle(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = await mkdtemp(join(tmpdir(), 'tidegate-oidc-'));
  const people = new Map();

  const provider = {
    issuer: `http://localhost:${server.address().port}`,
    secretFile: join(folder, 'secret'),
    /** Requests whose path matches this break off. */
    fails: undefined,
    /** Where the claims are: `id_token` or `userinfo`. */
    claimsIn: 'id_token',
    /** Returns the person's claims, which a test may change. */
    person(groups, claims = {}) {
      const person = { sub: uniqueName('sub'), preferred_username: uniqueName('person'), groups };
      people.set(person.sub, Object.assign(person, claims));
      return person;
    },
    open(redirectUri) {
      handle = handlerOf(provider, people, redirectUri);
    },
    async stop() {
      server.close().closeAllConnections();
      await rm(folder, { recursive: true, force: true });
    },
  };
  await writeFile(provider.secretFile, `${CLIENT_SECRET}\n`);
  return provider;
}

function handlerOf(provider, people, redirectUri) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const oidc = new Provider(provider.issuer, {
    clients: [{ client_id: CLIENT_ID, client_secret: CLIENT_SECRET, redirect_uris: [redirectUri] }],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['not-a-real-key'] },
    claims: { profile: ['preferred_username'], groups: ['groups'] },
    conformIdTokenClaims: false,
    pkce: { required: () => true },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({
      accountId: sub,
      claims: (place) => (place === provider.claimsIn ? people.get(sub) : { sub }),
    }),
  });

  async function logIn(request, response) {
    const accountId = new URL(request.url, provider.issuer).searchParams.get('subject');
    if (accountId === null) return response.setHeader('Content-Type', 'text/html').end(LOGIN_PAGE);
    if (!people.has(accountId)) {
      const refusal = { error: 'access_denied', error_description: '<b>No such person</b>' };
      return oidc.interactionFinished(request, response, refusal);
    }
    const grant = new oidc.Grant({ accountId, clientId: CLIENT_ID });
    grant.addOIDCScope('openid profile groups');
    const result = { login: { accountId }, consent: { grantId: await grant.save() } };
    return oidc.interactionFinished(request, response, result);
  }

  const serve = oidc.callback();
  return (request, response) =>
    (request.url.startsWith('/interaction/') ? logIn : serve)(request, response);
}

/** Follows one redirect, with the cookies in `jar`, and returns where it leads. */
async function hop(url, jar) {
  const response = await fetch(url, { redirect: 'manual', headers: { Cookie: headerOf(jar) } });
  const text = await response.text();
  keepCookies(response, jar);
  const location = response.headers.get('Location');
  if (location === null) throw new Error(`${url} gave ${response.status}: ${text}`);
  return { location, cookies: response.headers.getSetCookie() };
}

const headerOf = (jar) => [...jar].map((pair) => pair.join('=')).join('; ');

function keepCookies({ headers }, jar) {
  for (const cookie of headers.getSetCookie()) {
    const [, name, value] = /^([^=]+)=([^;]*)/.exec(cookie);
    if (value) jar.set(name, value);
    else jar.delete(name);
  }
}

/** A browser that goes through the sign-in step by step. */
export function aTraveller(origin) {
  const jar = new Map();
  const traveller = {
    jar,
    async call(method, path, body) {
      const answer = await aBrowser(origin).call(method, path, body, { Cookie: headerOf(jar) });
      keepCookies(answer, jar);
      return answer;
    },
    user: async () => (await traveller.call('GET', '/sign-in')).body.user,
    refusal: async () => (await traveller.call('GET', '/sign-in/oidc')).body.oidc.refusal,
    start: (returnTo = '/') =>
      hop(`${origin}/api/v1/sign-in/oidc/start?${new URLSearchParams({ returnTo })}`, jar),
    /** Returns the address to which the provider sends the browser back. */
    async logIn({ sub }, { location }) {
      const atProvider = new Map();
      const form = new URL((await hop(location, atProvider)).location, location);
      const resume = await hop(`${form}?subject=${sub}`, atProvider);
      return new URL((await hop(resume.location, atProvider)).location);
    },
    finish: ({ pathname, search }, replica = origin) => hop(replica + pathname + search, jar),
    async signIn(person, returnTo) {
      return traveller.finish(await traveller.logIn(person, await traveller.start(returnTo)));
    },
  };
  return traveller;
}
