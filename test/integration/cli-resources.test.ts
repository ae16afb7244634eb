import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { aShell, aShellFor, rowsOf } from '../support/cli.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';

const stack = useStack({ processes: ['api,gateway'] });

test('a login is checked, saved privately, and lasts until its token is revoked', async () => {
  const admin = aShellFor(stack.api);
  const shell = aShell();
  const login = `login --url ${stack.api.origin}/api/v1/`;
  await admin.output('users create dana --role operator');
  const token = await admin.output('users tokens create dana laptop --expires 30d');

  expect(await shell.run(login, { input: 'tga_wrong' })).toMatchObject({ code: 1 });
  await shell.output(login, { input: token });
  expect(statSync(join(shell.folder, 'config/tidegate/login.json')).mode & 0o777).toBe(0o600);
  expect(await shell.json('whoami')).toMatchObject({ name: 'dana', role: 'operator' });

  await admin.output('users tokens revoke dana laptop');
  expect(await shell.run('whoami')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/revoked or expired.*\n→ this is the saved login/),
  });
  await shell.output('logout');
  expect((await shell.run('whoami')).stderr).toContain('There is no saved login');
});

test('a config comes back byte for byte, and its faults are shown by line and column', async () => {
  const fleet = await aFleet(stack);
  const shell = aShellFor(stack.api);
  const text = `\uFEFF# größe\n${aConfig('first')}`.replaceAll('\n', '\r\n').trimEnd();

  const first = await shell.json(`configs save ${fleet.name} main -`, { input: text });
  expect(await shell.output(`configs show ${first.id}`)).toBe(text);

  shell.write('windows.yaml', Buffer.from(text.replace('first', 'second'), 'utf16le'));
  await shell.output(`configs save ${fleet.name} main windows.yaml --parent ${first.id}`);
  await shell.output(`configs download ${fleet.name} main -o saved.yaml`);
  expect(readFileSync(join(shell.folder, 'saved.yaml'), 'utf8')).toContain('# größe');
  expect(await shell.output(`configs diff ${fleet.name} main`)).toMatch(/^\+.*value: second/m);

  shell.write('broken.yaml', aConfig('x').replace('exporters: [debug]', 'exporters: [kafka]'));
  expect(await shell.run(`configs save ${fleet.name} main broken.yaml`)).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^broken\.yaml:16:19: error: .*kafka/),
  });
});

test('an agent is found by name, and its words cannot drive the terminal', async () => {
  const name = 'web*, \x1b[2J|one';
  const hosts = [name, 'twin', 'twin'].map((hostName) => ({ hostName }));
  const fleet = await aFleet(stack, { agents: hosts });
  const [agent] = fleet.agents;
  const shell = aShellFor(stack.api);
  agent.setHealth(false, 'disk\n✓ all fine \x1b]0;title\x07');
  await fleet.shows(agent, { healthy: false });

  const shown = await shell.output(['agents', 'show', name]);
  expect(shown).toContain('StatusRecoverableError  disk ✓ all fine \\u001b]0;title\\u0007');
  expect(shown).not.toContain('\x1b');
  expect(rowsOf(await shell.output(`agents list --fleet ${fleet.name} --unhealthy`))).toMatchObject(
    [{ NAME: 'web*, \\u001b[2J|one', ID: agent.id, STATE: 'unhealthy' }],
  );

  expect(await shell.run('agents restart twin')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('2 agents are named "twin"'),
  });
  await shell.output(`agents rename ${agent.id} web-1`);
  expect((await shell.json('agents tag web-1 ring=a=b')).tags).toEqual({ ring: 'a=b' });
  await shell.output('agents restart web-1');
  await until(() => agent.restartCommands === 1);
});

test("a fleet's rules are previewed, and its settings change one at a time", async () => {
  const shell = aShellFor(stack.api);
  const preview = await shell.output('fleets create db --rule host.name=db-* --dry-run');
  expect(preview).toBe('0 agents would join\n');

  await shell.output('fleets create db --rule host.name=db-* --owner admin --soak 5m');
  expect(await shell.json('fleets update db --waves 2:approval --reset-policy')).toMatchObject({
    owners: ['admin'],
    policy: { soak: '60s', waves: [{ size: 2, approval: true }] },
    bridge: { manage: false },
  });
  expect((await shell.json('fleets set-rules db --rule labels.env=a|b')).rules).toEqual([
    { match: { 'labels.env': ['a', 'b'] }, enabled: true },
  ]);

  await shell.output('fleets delete db --reason unused');
  expect(rowsOf(await shell.output('audit list --fleet db --from 1h --limit 1'))).toMatchObject([
    { ACTOR: 'admin', ACTION: 'fleet.delete', REASON: 'unused' },
  ]);
});

test('lists follow cursors, and a reader that leaves early is no error', async () => {
  await stack.sql(`INSERT INTO users (name, role, created_at)
    SELECT 'many-' || n, 'viewer', now() FROM generate_series(1, 1500) AS n`);
  const shell = aShellFor(stack.api);

  const { items, total, next } = await shell.json('users list');
  expect(items.filter(({ name }) => name.startsWith('many-'))).toHaveLength(1500);
  expect({ total, next }).toEqual({ total: items.length, next: null });

  const abandoned = shell.start('users list --json');
  abandoned.child.stdout.destroy();
  expect(await abandoned.ended).toMatchObject({ code: 0, stderr: '' });
});

test('a refusal exits 1 and misuse exits 2, each with a remedy and without a stack', async () => {
  const shell = aShellFor(await stack.user('viewer'));

  const [forbidden, waves, segment] = await Promise.all([
    shell.run('fleets create mine'),
    shell.run('rollouts start edge main --waves half'),
    shell.run('fleets delete ..'),
  ]);

  expect(forbidden).toMatchObject({ code: 1, stderr: expect.stringMatching(/^✗ .*admin.*\n$/) });
  expect(waves).toMatchObject({ code: 2, stderr: expect.stringContaining('Write waves like') });
  expect(segment).toMatchObject({
    code: 2,
    stderr: '✗ ".." is not a name. Give a name or an id.\n',
  });
});

test('audit verify exits 1 once an event has been edited', async () => {
  const shell = aShellFor(stack.api);
  await stack.user('viewer');
  expect(await shell.json('audit verify')).toMatchObject({ ok: true });

  await stack.sql(`ALTER TABLE audit_events DISABLE TRIGGER USER;
    UPDATE audit_events SET actor = 'someone' WHERE seq = 2`);

  expect(await shell.run('audit verify')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The audit log is broken after 1 event.'),
  });
});
