import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { createReceiver } from '../../../examples/webhook-receiver.js';
import { webhookHeaders } from '../../../src/domain/notification/webhook.js';
import { aShell } from '../../support/cli.js';
import { SECRET } from './support.js';

const SCRIPT = fileURLToPath(new URL('../../../examples/webhook-receiver.js', import.meta.url));
const BODY = '{ "title": "é" }';

function signed(fields) {
  const attempt = { deliveryId: 'd1', body: BODY, time: new Date(), secret: SECRET, ...fields };
  return Object.fromEntries(new Headers(webhookHeaders(attempt)));
}

function aReceiver(options) {
  const handle = vi.fn();
  const receive = createReceiver({ secret: SECRET, handle, ...options });
  return { handle, post: (headers = signed()) => receive(headers, Buffer.from(BODY)) };
}

const minutesFromNow = (minutes) => new Date(Date.now() + minutes * 60_000);

test.each([
  ['another secret', () => signed({ secret: 'another' })],
  ['the same JSON in other bytes', () => signed({ body: '{"title":"é"}' })],
  ['an old timestamp', () => signed({ time: minutesFromNow(-6) })],
  ['a timestamp from the future', () => signed({ time: minutesFromNow(60) })],
  ['a timestamp that is no number', () => signed({ time: new Date(NaN) })],
  ['no signature', () => signed({ secret: undefined })],
  [
    'a signature of other characters',
    () => ({ ...signed(), 'x-tidegate-signature': 'é'.repeat(71) }),
  ],
  ['no headers', () => ({})],
])('a request with %s is turned away, and does not use up its id', async (_what, headers) => {
  const { handle, post } = aReceiver();

  expect(await post(headers())).toBe(401);
  expect(handle).not.toHaveBeenCalled();

  expect(await post()).toBe(204);
  expect(handle.mock.calls).toEqual([[{ title: 'é' }, 'd1']]);
});

test('a repeat is confirmed only once the delivery has been handled', async () => {
  const { handle, post } = aReceiver();
  handle.mockRejectedValueOnce(new Error('disk full'));

  const [first, meanwhile] = await Promise.allSettled([post(), post()]);

  expect([first.reason.message, meanwhile.value]).toEqual(['disk full', 503]);
  expect([await post(), await post()]).toEqual([204, 204]);
  expect(handle).toHaveBeenCalledTimes(2);
});

test('it forgets the oldest id once its memory is full', async () => {
  const { handle, post } = aReceiver({ maxIds: 2 });

  for (const deliveryId of ['a', 'b', 'c', 'b', 'a']) await post(signed({ deliveryId }));

  expect(handle.mock.calls.map(([, id]) => id)).toEqual(['a', 'b', 'c', 'a']);
});

test('run as a program, it prints each message once, and outlives bad requests', async () => {
  const shell = aShell({ launcher: [process.execPath, SCRIPT] });
  shell.write('secret', `${SECRET}\n`);
  const job = shell.start('secret 0');
  await job.says('Listening on');
  const [url] = /http:\S+/.exec(job.stderr);
  const post = async (body) =>
    (await fetch(url, { method: 'POST', headers: signed({ body }), body })).status;

  expect([await post('x'.repeat(2 ** 21)), await post('no JSON')]).toEqual([413, 500]);
  expect([await post(BODY), await post(BODY)]).toEqual([204, 204]);

  await job.says('d1');
  expect((await job.pressCtrlC()).stdout).toBe('{"id":"d1","title":"é"}\n');
});
