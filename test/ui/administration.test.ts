import { readFile } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import {
  button,
  card,
  confirm,
  field,
  link,
  open,
  sees,
  seesState,
  submit,
} from './support/steps.js';
import { useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

test('an admin creates a user, changes their role, and gives and revokes an API token', async () => {
  const page = await visit(stack.api);
  await page.goto('/settings/users');
  let dialog = await open(page, 'New user');
  await field(dialog, 'Name').fill('deployer');
  await submit(dialog, 'Create user');
  await link(page, 'deployer').click();

  dialog = await open(page, 'Change role');
  await field(dialog, 'Role').selectOption('operator');
  await submit(dialog, 'Save');
  await seesState(page, 'Operator');

  dialog = await open(page, 'New token');
  await field(dialog, 'Name').fill('pipeline');
  await button(dialog, 'Create token').click();
  const client = apiClient(stack.api.origin, await field(dialog, 'token').innerText());
  await submit(dialog, 'Done');
  expect(await client.get('/me')).toMatchObject({ name: 'deployer', role: 'operator' });

  await confirm(page, 'Revoke pipeline', 'Revoke');
  expect((await client.call('GET', '/me')).status).toBe(401);
  await confirm(page, 'Delete');
  await page.waitForURL('/settings/users');
  expect((await stack.api.call('GET', '/users/deployer')).status).toBe(404);
});

test('revoking an enrollment token says how many agents it cuts off', async () => {
  const [fleet, other] = [await aFleet(stack, { agents: 2 }), await aFleet(stack, { agents: 1 })];
  const page = await visit(stack.api);
  await page.goto('/settings');

  const dialog = await open(page, `Revoke ${fleet.name}`);
  await sees(dialog, 'disconnects 2 agents');
  await submit(dialog, 'Revoke');

  await fleet.hasStats({ online: 0 });
  await other.hasStats({ online: 1 });
});

test('a new enrollment token carries its labels, and shows its secret once', async () => {
  const page = await visit(stack.api);
  await page.goto('/settings');
  const dialog = await open(page, 'New token');
  await field(dialog, 'Name').fill('labelled');
  await button(dialog, 'Add label').click();
  await field(dialog, 'Key').fill('env');
  await field(dialog, 'Value').fill('prod');
  await button(dialog, 'Create token').click();
  await sees(dialog, 'tge_');
  await submit(dialog, 'Done');

  await sees(page, 'env=prod');
  expect(await page.content()).not.toContain('tge_');
});

test('the audit log is searched and verified, and exports what was found with no formula', async () => {
  await stack.api.post('/fleets', { name: 'audited', reason: '=1+1 for the needle' });
  const page = await visit(stack.api);
  await page.goto('/audit');
  await field(page, 'Search the audit log').fill('NEEDLE');
  await page.waitForURL('/audit?search=NEEDLE');
  await sees(card(page, 'Events'), '=1+1 for the needle');

  const [download] = await Promise.all([
    page.waitForEvent('download'),
    link(page, 'Export CSV').click(),
  ]);
  const [, ...rows] = (await readFile(await download.path(), 'utf8')).trim().split('\r\n');
  expect(rows).toEqual([expect.stringContaining(`"'=1+1 for the needle"`)]);

  await sees(await open(page, 'Verify the chain'), 'The chain is whole');
});

test('a password is removed only on request, not by an empty form', async () => {
  const user = { name: 'careful', password: 'a long enough password' };
  await stack.api.post('/users', { ...user, role: 'viewer' });
  const signIn = async () => (await stack.api.call('POST', '/sign-in', user)).status;
  const page = await visit(stack.api);
  await page.goto('/settings/users/careful');
  const dialog = await open(page, 'Set password');

  await field(dialog, 'Password').press('Enter');
  await dialog.locator('input:invalid').waitFor();
  expect(await signIn()).toBe(200);

  await dialog.getByRole('checkbox').check();
  await submit(dialog, 'Remove password');
  expect(await signIn()).toBe(401);
});
