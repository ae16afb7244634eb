import { once } from 'node:events';
import { connect, createServer } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { issue, standingOf } from '../../../src/cluster/certificates.js';

const ENDPOINT = { namespace: 'team', service: 'foo-service' };

const inDays = (days) => new Date(Date.now() + days * 86_400_000);

async function isTrusted(served, ca) {
  const server = createServer({ cert: served['tls.crt'], key: served['tls.key'] }).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address();
  const socket = connect({
    host: '127.0.0.1',
    port,
    ca,
    servername: 'foo-service.team.svc',
    rejectUnauthorized: false,
  });
  await once(socket, 'secureConnect');
  socket.destroy();
  return socket.authorized;
}

test("a renewal's CA bundle trusts the old certificate and the new, and no earlier one", async () => {
  const first = await issue(ENDPOINT, new Date());
  const second = await issue(ENDPOINT, new Date(), first);
  const third = await issue(ENDPOINT, new Date(), second);

  expect(
    await Promise.all([first, second, third].map((each) => isTrusted(each, third['ca.crt']))),
  ).toEqual([false, true, true]);
});

test('a certificate is due four months before its end, and unusable if anything is amiss', async () => {
  const [good, other] = [await issue(ENDPOINT, new Date()), await issue(ENDPOINT, new Date())];

  expect([244, 246, 366].map((days) => standingOf(good, ENDPOINT, inDays(days)))).toEqual([
    'good',
    'due',
    'unusable',
  ]);
  expect(standingOf(good, { ...ENDPOINT, namespace: 'other' }, new Date())).toBe('unusable');
  for (const wrong of [
    { 'tls.key': other['tls.key'] },
    { 'ca.crt': other['ca.crt'] },
    { 'tls.crt': '' },
  ]) {
    expect(standingOf({ ...good, ...wrong }, ENDPOINT, new Date())).toBe('unusable');
  }
});
