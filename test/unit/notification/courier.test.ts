import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Courier } from '../../../src/integrations/courier.js';
import { hang } from '../../support/loopback.js';
import { until } from '../../support/until.js';
import { aFolder } from '../embedded/support.js';
import { anOutbound, aServer } from '../outbound/support.js';
import { aMessage } from './support.js';

function senderTo(channel, outbound = anOutbound()) {
  const channels = [{ name: 'ops', type: 'webhook', ...channel }];
  const courier = new Courier(outbound, { channels, isDev: true, userAgent: 'test' });
  const parcel = { deliveryId: 'd1', channel: 'ops', message: aMessage() };
  return (signal = new AbortController().signal) => courier.send(parcel, signal);
}

async function outcomeOf(reply) {
  const server = await aServer({ answer: () => reply });
  return senderTo({ url: `${server.origin}/telltale` })();
}

test.each([
  ['delivered', [200, 202, 204]],
  ['refused', [400, 410, 413, 422]],
  ['unavailable', [304, 307, 401, 403, 404, 408, 429, 500, 503]],
])('a message counts as %s after %j', async (kind, statuses) => {
  for (const status of statuses) expect(await outcomeOf(status)).toMatchObject({ kind, status });
});

test.each([
  ['no_service', 'The receiver answered 404 (no_service).'],
  ['Cannot POST /telltale', 'The receiver answered 404.'],
  ['telltale', 'The receiver answered 404.'],
  ['x'.repeat(5000), 'The receiver answered 404.'],
])("an error quotes Slack's one word, and nothing else of an answer (%#)", async (body, error) => {
  expect(await outcomeOf({ status: 404, body })).toMatchObject({ error });
});

test('a 407 is explained, though fetch hides it', async () => {
  expect(await outcomeOf(407)).toMatchObject({
    kind: 'unavailable',
    error: expect.stringMatching(/proxy.*407/),
  });
});

test('a port that fetch blocks is explained', async () => {
  const outbound = anOutbound({ addressesOf: () => [] });

  const { error } = await senderTo({ url: 'http://hooks.test:6000/' }, outbound)();

  expect(error).toBe('Its port is one that HTTP clients block. Give the server another.');
});

test('files are read at each attempt, so a missing or changed one needs no restart', async () => {
  const server = await aServer();
  const [urlFile, secretFile] = ['url', 'secret'].map((name) => join(aFolder(), name));
  const send = senderTo({ urlFile, secretFile });
  writeFileSync(urlFile, `${server.origin}/first\n`);
  writeFileSync(secretFile, 'a'.repeat(32));
  await send();

  rmSync(secretFile);
  const error = expect.stringContaining('The secretFile of channel "ops" cannot be read');
  expect(await send()).toMatchObject({ kind: 'unavailable', error });
  writeFileSync(urlFile, `${server.origin}/second\r\n`);
  writeFileSync(secretFile, 'b'.repeat(32));
  await send();

  expect(server.requests.map(({ url }) => url)).toEqual(['/first', '/second']);
});

test('a delivery for a channel that this worker lacks waits for one that has it', async () => {
  expect(await senderTo({ name: 'other' })()).toMatchObject({
    kind: 'unavailable',
    error: 'This worker\'s settings have no channel "ops".',
  });
});

test('an attempt that a shutdown cuts short is not held against the receiver', async () => {
  const server = await aServer({ answer: hang });
  const shutdown = new AbortController();
  const attempt = senderTo({ url: server.origin })(shutdown.signal);
  await until(() => server.requests.length === 1);

  shutdown.abort(new Error('shutting down'));

  await expect(attempt).rejects.toThrow('shutting down');
});
