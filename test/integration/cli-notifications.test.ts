import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { freePort } from '../../src/dev/embedded/ports.js';
import { aShellFor, rowsOf } from '../support/cli.js';
import { useStack } from '../support/stack.js';

const folder = mkdtempSync(join(tmpdir(), 'tidegate-channels-'));
const secretFile = join(folder, 'secret');
writeFileSync(secretFile, randomBytes(32).toString('hex'));
afterAll(() => rmSync(folder, { recursive: true }));

const url = `https://127.0.0.1:${await freePort()}/hidden-path`;
const channels = [
  { name: 'automation', type: 'webhook', url, secretFile },
  { name: 'chat', type: 'slack', url, events: ['release.*'], minSeverity: 'warning' },
];

describe('with a receiver that is down', () => {
  const outbound = { allowedCidrs: ['127.0.0.1/32'] };
  const stack = useStack({ settings: { notifications: { channels }, outbound } });

  test('channels are listed with their filters, and without their URL', async () => {
    const listed = await aShellFor(stack.api).output('notifications channels');

    expect(rowsOf(listed)).toMatchObject([
      { NAME: 'automation', TYPE: 'webhook', EVENTS: 'all', 'LAST DELIVERED': 'never' },
      { NAME: 'chat', TYPE: 'slack', EVENTS: 'release.*', 'MIN SEVERITY': 'warning' },
    ]);
    expect(listed).not.toContain('hidden-path');
  });

  test('a test that has not arrived exits 1, and is still being tried', async () => {
    const shell = aShellFor(stack.api);

    const { code, stdout, stderr } = await shell.run('notifications test automation --json');

    const { id } = JSON.parse(stdout);
    expect(code).toBe(1);
    expect(stderr).toMatch(/has not reached automation .*\n→ Tidegate keeps trying/);
    expect(stderr + stdout).not.toContain('hidden-path');
    expect(rowsOf(await shell.output('notifications deliveries --state pending'))).toMatchObject([
      { ID: id, CHANNEL: 'automation', EVENT: 'notification.test' },
    ]);
    expect(await shell.json('notifications deliveries --channel chat')).toMatchObject({ total: 0 });
    expect(await shell.run(`notifications retry ${id}`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('Only a delivery that has failed can be retried.'),
    });
  });

  test('a channel that does not exist is named', async () => {
    expect(await aShellFor(stack.api).run('notifications test pager')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('There is no channel "pager".'),
    });
  });
});

describe('with a receiver that the outbound policy forbids', () => {
  const stack = useStack({ settings: { notifications: { channels } } });

  test('a failed test says why, and its retry keeps the id', async () => {
    const shell = aShellFor(stack.api);

    const tested = await shell.run('notifications test chat');

    expect(tested.code).toBe(1);
    expect(tested.stderr).toMatch(/to chat failed\. .*outbound\.allowedCidrs/);
    const [, id] = /notifications retry (\w+)/.exec(tested.stderr);
    expect(await shell.run(`notifications retry ${id}`)).toMatchObject({ code: 1 });
    expect(rowsOf(await shell.output('notifications deliveries'))).toMatchObject([
      { ID: id, STATE: 'failed', ATTEMPTS: '2', ERROR: expect.stringContaining('outbound policy') },
    ]);
  });
});
