import { describe, expect, test } from 'vitest';
import { describeFailure } from '../../../src/integrations/answers.js';
import { follow, OutboundRefusal } from '../../../src/integrations/redirects.js';
import { aCertificate } from '../../support/loopback.js';
import { aFolder } from '../embedded/support.js';
import { ALLOWED, anHttpProxy, anOutbound, aServer, FORBIDDEN } from './support.js';

const aRequest = (url, fields) => ({
  url,
  method: 'GET',
  headers: {},
  signal: new AbortController().signal,
  ...fields,
});

const POST = { method: 'POST', body: 'the message' };

/** The status, or what an operator would read. */
async function outcomeOf(outbound, url, fields) {
  try {
    const response = await outbound.fetch(aRequest(url, fields));
    await response.arrayBuffer();
    return response.status;
  } catch (error) {
    return `${error instanceof OutboundRefusal ? 'refused' : 'failed'}: ${describeFailure(error)}`;
  }
}

const REFUSED = /^refused: The outbound policy refuses 127\.0\.0\.2, a loopback address/;

/** Two servers on one port, so that only the address decides which is reached. */
async function twinServers() {
  const answer = () => ({ status: 200, headers: { connection: 'close' } });
  const allowed = await aServer({ answer });
  const forbidden = await aServer({ host: FORBIDDEN, port: allowed.port });
  return { allowed, forbidden, url: `http://hooks.test:${allowed.port}/` };
}

const redirectTo = (location, status = 307) => ({ status, headers: { location } });

describe('direct connections', () => {
  test.each([FORBIDDEN, '2130706434', '0x7f.2', '[::ffff:127.0.0.2]', 'hooks.test'])(
    'a forbidden address is never connected to as %s',
    async (host) => {
      const forbidden = await aServer({ host: FORBIDDEN });
      const outbound = anOutbound({ addressesOf: () => [FORBIDDEN] });

      const outcome = await outcomeOf(outbound, `http://${host}:${forbidden.port}/`);

      expect(outcome).toMatch(REFUSED);
      expect(forbidden.connections).toBe(0);
    },
  );

  test('a name that changes its answer is judged anew for each connection', async () => {
    const { allowed, forbidden, url } = await twinServers();
    const answers = [[ALLOWED]];
    const outbound = anOutbound({ addressesOf: () => answers.shift() ?? [FORBIDDEN] });

    expect(await outcomeOf(outbound, url)).toBe(200);
    expect(await outcomeOf(outbound, url)).toMatch(REFUSED);

    expect([allowed.requests.length, forbidden.connections]).toEqual([1, 0]);
  });

  test("only the allowed ones of a name's addresses are tried", async () => {
    const { allowed, forbidden, url } = await twinServers();
    const outbound = anOutbound({ addressesOf: () => [FORBIDDEN, ALLOWED] });

    expect(await outcomeOf(outbound, url)).toBe(200);

    expect([allowed.requests.length, forbidden.connections]).toEqual([1, 0]);
  });

  test('a name without an address is a failure that may pass', async () => {
    const outcome = await outcomeOf(anOutbound({ addressesOf: () => [] }), 'http://hooks.test/');

    expect(outcome).toBe('failed: hooks.test has no address.');
  });

  test('a server whose certificate is not trusted is sent nothing', async () => {
    const server = await aServer({ tls: aCertificate(aFolder()) });

    expect(await outcomeOf(anOutbound(), server.origin, POST)).toMatch(/^failed: self.signed/);

    expect(server.requests).toEqual([]);
  });
});

describe('redirects', () => {
  test.each([FORBIDDEN, 'inside.test'])('one to the forbidden %s is refused', async (host) => {
    const forbidden = await aServer({ host: FORBIDDEN });
    const first = await aServer({ answer: () => redirectTo(`http://${host}:${forbidden.port}/`) });
    const outbound = anOutbound({ addressesOf: () => [FORBIDDEN] });

    expect(await outcomeOf(outbound, first.origin)).toMatch(REFUSED);

    expect(forbidden.connections).toBe(0);
  });

  test.each([307, 308])('a %i takes a message along', async (status) => {
    const answer = ({ url }) => (url === '/new' ? 204 : redirectTo('/new', status));
    const server = await aServer({ answer });

    expect(await outcomeOf(anOutbound(), server.origin, POST)).toBe(204);

    expect(server.requests[1]).toMatchObject({ method: 'POST', body: Buffer.from(POST.body) });
  });

  test.each([301, 302, 303])('a %i never passes for a delivery', async (status) => {
    const server = await aServer({ answer: () => redirectTo('/login', status) });

    expect(await outcomeOf(anOutbound(), server.origin, POST)).toBe(
      `refused: It answers with a ${status} redirect. Give the final URL instead.`,
    );
    expect(server.requests).toHaveLength(1);
  });

  test('a token follows within its origin, and no further', async () => {
    const other = await aServer();
    const answer = ({ url }) => redirectTo(url === '/' ? '/moved' : other.origin, 302);
    const first = await aServer({ answer });

    await outcomeOf(anOutbound(), first.origin, { headers: { authorization: 'token' } });

    const tokens = [...first.requests, ...other.requests].map((each) => each.headers.authorization);
    expect(tokens).toEqual(['token', 'token', undefined]);
  });

  test('a loop ends after five', async () => {
    const server = await aServer({ answer: () => redirectTo('/') });

    expect(await outcomeOf(anOutbound(), server.origin)).toMatch(/^refused: .*more than 5 times/);

    expect(server.requests).toHaveLength(6);
  });

  test.each([
    ['http://hooks.test/', 'from https to http'],
    ['file:///notes.txt', 'no plain http or https URL'],
    ['https://ada:password@hooks.test/', 'no plain http or https URL'],
    ['https://', 'no plain http or https URL'],
  ])('https does not follow one to %s', (location, cause) => {
    expect(() => follow(aRequest('https://hooks.test/'), 307, location)).toThrow(cause);
  });
});

describe('a proxy', () => {
  test('it gets http requests, though its own address is forbidden', async () => {
    const proxy = await anHttpProxy(undefined, { host: FORBIDDEN });
    const target = await aServer();
    const url = `http://hooks.test:${target.port}/hook`;

    expect(await outcomeOf(anOutbound({ env: { HTTP_PROXY: proxy.origin } }), url, POST)).toBe(200);

    expect(proxy.requests).toMatchObject([{ url, body: Buffer.from(POST.body) }]);
    expect(target.connections).toBe(0);
  });

  test("it tunnels https, and the target's certificate is still checked", async () => {
    const target = await aServer({ tls: aCertificate(aFolder()) });
    const proxy = await anHttpProxy(target);
    const outbound = anOutbound({ env: { https_proxy: `${ALLOWED}:${proxy.port}` } });

    const outcome = await outcomeOf(outbound, `https://hooks.test:${target.port}/`, POST);

    expect(outcome).toMatch(/^failed: self.signed/);
    expect(proxy.tunnels).toEqual([`hooks.test:${target.port}`]);
  });

  test.each([`http://${FORBIDDEN}`, 'http://inside.test', 'https://inside.test'])(
    'it is never asked for the forbidden %s',
    async (origin) => {
      const proxy = await anHttpProxy();
      const outbound = anOutbound({ proxy: proxy.origin, addressesOf: () => [ALLOWED, FORBIDDEN] });

      expect(await outcomeOf(outbound, `${origin}:${proxy.port}/`)).toMatch(REFUSED);

      expect(proxy.connections).toBe(0);
    },
  );

  test('it is left to judge a name that does not resolve here', async () => {
    const proxy = await anHttpProxy();
    const resolve = () => Promise.reject(new Error('ENOTFOUND'));

    const outbound = anOutbound({ proxy: proxy.origin, resolve });

    expect(await outcomeOf(outbound, 'http://outside.test/')).toBe(200);
  });

  test('the setting wins over the variables', async () => {
    const [chosen, inherited] = [await anHttpProxy(), await anHttpProxy()];
    const outbound = anOutbound({ proxy: chosen.origin, env: { HTTP_PROXY: inherited.origin } });

    await outcomeOf(outbound, `http://hooks.test:${chosen.port}/`);

    expect([chosen.requests.length, inherited.connections]).toEqual([1, 0]);
  });

  test('NO_PROXY goes past it, but not past the policy', async () => {
    const { allowed, forbidden, url } = await twinServers();
    const proxy = await anHttpProxy();
    const options = { proxy: proxy.origin, env: { NO_PROXY: 'other.example, .test' } };
    const answers = [[ALLOWED]];
    const fickle = anOutbound({ ...options, addressesOf: () => answers.shift() ?? [FORBIDDEN] });

    expect(await outcomeOf(anOutbound(options), url)).toBe(200);
    expect(await outcomeOf(fickle, url)).toMatch(REFUSED);

    expect([allowed.requests.length, forbidden.connections, proxy.connections]).toEqual([1, 0, 0]);
  });

  test('one that refuses a tunnel is named as the cause', async () => {
    const proxy = await anHttpProxy();

    const outbound = anOutbound({ proxy: proxy.origin });

    const outcome = await outcomeOf(outbound, `https://hooks.test:${proxy.port}/`);
    expect(outcome).toMatch(/^failed: .*proxy.*403/i);
  });

  test('one that wants a password is named as the cause', async () => {
    const proxy = await anHttpProxy(undefined, { answer: () => 407 });

    const outbound = anOutbound({ proxy: proxy.origin });

    const outcome = await outcomeOf(outbound, `http://hooks.test:${proxy.port}/`);
    expect(outcome).toMatch(/^failed: .*proxy.*407/i);
  });

  test('one with a broken URL is named without its password', async () => {
    const outbound = anOutbound({ env: { HTTP_PROXY: 'http://ada:telltale@[' } });

    const outcome = await outcomeOf(outbound, `${(await aServer()).origin}/`);

    expect(outcome).toBe('failed: The proxy cannot be used (Invalid URL). Check its URL.');
  });
});
