import { beforeEach, expect, test } from 'vitest';
import { aBrowser, aPasswordUser, PASSWORD } from '../support/browser.js';
import { uniqueName, useStack } from '../support/stack.js';

const PER_NAME = 2;
const PER_ADDRESS = 10 * PER_NAME;

const stack = useStack({ processes: ['api'], settings: { limits: { failedSignIns: PER_NAME } } });

// All tests come from one address.
beforeEach(() => stack.sql('DELETE FROM sign_in_attempts'));

function signIn(name, password, { origin = stack.api.origin, from } = {}) {
  return aBrowser(origin, { 'X-Forwarded-For': from }).signIn({ name, password });
}

/** Sends them all at once, and counts the answers by status. */
async function burst(count, send) {
  const answers = await Promise.all(Array.from({ length: count }, (_, index) => send(index)));
  const counts = {};
  for (const { status } of answers) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

test('wrong passwords lock one name until the window is over, but not its tokens', async () => {
  const [name, other] = [await aPasswordUser(stack), await aPasswordUser(stack)];
  const { token } = await stack.api.post(`/users/${name}/tokens`, { name: 'spare' });
  await burst(PER_NAME, () => signIn(name, 'wrong'));

  const { status, body, headers } = await signIn(name, PASSWORD);

  expect([status, body.code]).toEqual([429, 'too_many_sign_ins']);
  expect(body.detail).toMatch(/limits\.failedSignIns.*5 minutes/);
  expect(Number(headers.get('Retry-After'))).toBeGreaterThan(240);
  expect(Number(headers.get('Retry-After'))).toBeLessThanOrEqual(300);
  expect((await signIn(other, PASSWORD)).status).toBe(200);
  expect((await aBrowser(stack.api.origin).signIn({ token })).status).toBe(200);

  await stack.sql(`UPDATE sign_in_attempts SET since = since - interval '5 minutes'`);
  expect((await signIn(name, PASSWORD)).status).toBe(200);
});

test('guesses sent at once, to two replicas, get no more checks than the limit', async () => {
  const replicas = [stack.server('api'), await stack.addServer('api')];

  for (const name of [await aPasswordUser(stack), 'nobody']) {
    const counts = await burst(12, (index) => signIn(name, 'wrong', replicas[index % 2]));
    expect(counts).toEqual({ 401: PER_NAME, 429: 12 - PER_NAME });
  }
});

test('right passwords never add up to a lock, even when sent at once', async () => {
  const name = await aPasswordUser(stack);

  await burst(4 * PER_NAME, () => signIn(name, PASSWORD));

  expect((await signIn(name, PASSWORD)).status).toBe(200);
});

test('the retries of a locked name do not lock out others at its address', async () => {
  const other = await aPasswordUser(stack);

  await burst(PER_ADDRESS + 1, () => signIn('forgetful', 'wrong'));

  expect((await signIn(other, PASSWORD)).status).toBe(200);
});

test('one address is limited across names, whatever address it claims', async () => {
  const guess = (index) => signIn(uniqueName('guess'), 'wrong', { from: `192.0.2.${index}` });

  expect(await burst(PER_ADDRESS + 3, guess)).toEqual({ 401: PER_ADDRESS, 429: 3 });
});

test('behind a trusted proxy, each client has a limit of its own', async () => {
  const { origin } = await stack.addServer('api', {
    limits: { failedSignIns: 1 },
    signIn: { trustedProxies: ['127.0.0.0/8'] },
  });
  const name = await aPasswordUser(stack);
  // The client writes the first address, and the proxy adds the one that it saw.
  const from = (index) => `192.0.2.${index}, 2001:db8:0:1::${index}`;
  const guess = (index) => signIn(uniqueName('guess'), 'wrong', { origin, from: from(index) });

  expect(await burst(12, guess)).toEqual({ 401: 10, 429: 2 });
  expect((await signIn(name, PASSWORD, { origin, from: '2001:db8:0:2::1' })).status).toBe(200);
});

test('trusting every address as a proxy stops the start', async () => {
  await expect(
    stack.addServer('api', { signIn: { trustedProxies: ['0.0.0.0/0'] } }),
  ).rejects.toThrow(/trustedProxies.*Give the range of your proxies/);
});
