import { expect, test } from 'vitest';
import { aBrowser, aPasswordUser, aSignedInBrowser, PASSWORD } from '../support/browser.js';
import { aShell } from '../support/cli.js';
import { useStack } from '../support/stack.js';

const stack = useStack({ processes: ['api'], settings: { limits: { failedSignIns: 1 } } });

const bootstrap = (flags, input) => aShell({ env: stack.env }).run(`bootstrap ${flags}`, { input });
const signIn = (name, password) => aBrowser(stack.api.origin).signIn({ name, password });

test('with a password it prints no token, and a repeat changes nothing', async () => {
  const run = () => bootstrap('--name ana --password-file -', `${PASSWORD}\n`);

  expect(await run()).toMatchObject({ code: 0, stdout: '' });
  const browser = await aSignedInBrowser(stack, { name: 'ana', password: PASSWORD });
  const audit = await stack.api.get('/audit');
  expect(await run()).toMatchObject({ code: 0, stdout: '' });

  expect(await browser.user()).toMatchObject({ name: 'ana', role: 'admin' });
  expect(await stack.api.get('/audit')).toEqual(audit);
  expect((await stack.api.get('/users/ana/tokens')).items).toEqual([]);
  expect(JSON.stringify(audit)).not.toContain(PASSWORD);
});

test('it lets a demoted and locked-out user back in, and ends the sign-ins of the old password', async () => {
  const name = await aPasswordUser(stack, 'viewer');
  const before = await aSignedInBrowser(stack, { name, password: PASSWORD });
  await signIn(name, 'a wrong guess');
  expect((await signIn(name, PASSWORD)).status).toBe(429);

  await bootstrap(`--name ${name} --password-file -`, 'another password');

  expect((await signIn(name, 'another password')).body).toMatchObject({ name, role: 'admin' });
  expect(await before.user()).toBeNull();
});

test('a short password makes no user', async () => {
  expect(await bootstrap('--name short --password-file -', 'short')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('at least 8 characters'),
  });
  expect((await stack.api.call('GET', '/users/short')).status).toBe(404);
});

test('with --if-no-admin, only one of two that start together makes an admin', async () => {
  await stack.sql(`UPDATE users SET role = 'viewer'`);

  const runs = await Promise.all(['one', 'two'].map((n) => bootstrap(`--if-no-admin --name ${n}`)));

  expect(runs.map(({ code }) => code)).toEqual([0, 0]);
  expect(runs.map(({ stdout }) => stdout.slice(0, 4)).sort()).toEqual(['', 'tga_']);
  expect(await stack.sql(`SELECT name FROM users WHERE role = 'admin'`)).toHaveLength(1);
  await stack.sql(`UPDATE users SET role = 'admin' WHERE name = 'admin'`);
});
