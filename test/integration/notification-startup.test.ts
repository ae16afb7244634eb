import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { aShell } from '../support/cli.js';
import { ANY_PORTS, whenReady } from '../support/dev.js';
import { startServer } from '../support/loopback.js';
import { useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api'] });

const URL = 'https://hooks.test/telltale';
const SLACK = { name: 'ops', type: 'slack', url: URL };
const WEBHOOK = { ...SLACK, type: 'webhook' };

function aShellWith(channels) {
  const shell = aShell({ env: stack.env });
  const settings = {
    notifications: { channels },
    releases: { offline: true },
    temporal: { taskQueue: stack.taskQueue },
  };
  shell.write('settings.yaml', JSON.stringify(settings));
  return shell;
}

test.each([
  [
    'a file that is missing',
    [{ name: 'ops', type: 'teams', urlFile: 'missing' }],
    /urlFile of channel "ops" cannot be read at missing .*Create the file/,
  ],
  [
    'a file that is empty',
    [{ ...WEBHOOK, secretFile: 'empty' }],
    /secretFile of channel "ops", empty, is empty\. Put its value on one line/,
  ],
  [
    'a secret that is short',
    [{ ...WEBHOOK, secretFile: 'short' }],
    /too short: it needs at least 32 bytes\. Make one with "openssl rand -hex 32"/,
  ],
  ['a webhook without a secret', [WEBHOOK], /needs a secretFile\. Make one with/],
  [
    'http',
    [{ ...SLACK, url: 'http://hooks.test/telltale' }],
    /channel "ops" does not use https\. Give an https URL/,
  ],
  [
    'credentials in a URL',
    [{ ...SLACK, url: 'https://ada:telltale@hooks.test/' }],
    /channels.*url: Take the user name and password out/,
  ],
  [
    'an unknown event',
    [{ ...SLACK, events: ['rollout.faild'] }],
    /events.*No event matches this\. Did you mean "rollout\.failed"\?/,
  ],
  ['a name used twice', [SLACK, SLACK], /Two channels are named "ops"\. Rename one/],
])('%s stops the start, with cause and remedy', async (_what, channels, message) => {
  const shell = aShellWith(channels);
  shell.write('empty', '\n');
  shell.write('short', `${'telltale'.padEnd(31, '!')}\n`);

  const { code, stderr } = await shell.run('serve --roles worker -c settings.yaml --port 0');

  expect(stderr).toMatch(message);
  expect(stderr).not.toContain('telltale');
  expect(code).toBe(1);
});

test('dev posts to http on loopback without a secret, and links to the port it got', async () => {
  const receiver = await startServer();
  onTestFinished(() => receiver.stop());
  const shell = aShellWith([{ ...WEBHOOK, url: receiver.origin }]);
  const dataDir = join(shell.folder, 'data');
  const job = shell.start(['dev', '-c', 'settings.yaml', '--data-dir', dataDir, ...ANY_PORTS]);
  const { api } = await whenReady(job, dataDir);

  const delivery = await api.post('/notifications/channels/ops/actions/test');

  expect(delivery).toMatchObject({ state: 'delivered' });
  const [{ headers, body }] = receiver.requests;
  expect(headers).not.toHaveProperty('x-tidegate-signature');
  expect(JSON.parse(body).link).toBe(`${api.origin}/`);
});
