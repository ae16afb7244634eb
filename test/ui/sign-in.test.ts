import { expect, test } from 'vitest';
import { deliveries, useStackWithChannels } from '../support/channels.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { uniqueName } from '../support/stack.js';
import { until } from '../support/until.js';
import {
  button,
  editorText,
  field,
  open,
  sees,
  seesState,
  submit,
  write,
} from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStackWithChannels({ chat: { type: 'slack' } });
const visit = useBrowser(stack);

const PASSWORD = 'a long enough password';

async function aUser() {
  const user = { name: uniqueName('user'), role: 'operator', password: PASSWORD };
  return (await stack.api.post('/users', user)).name;
}

async function signIn(place, name, password = PASSWORD) {
  await field(place, 'Name').fill(name);
  await field(place, 'Password').fill(password);
  await button(place, 'Sign in').click();
}

test('a link from chat survives a wrong password and a right one, and lands on its page', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', { waves: [{ size: 1 }, { approval: true }] });
  const sent = () => JSON.stringify(stack.channels.chat.messages);
  const [address] = await until(() => sent().match(`http://[^"|]+${rollout.path}`));
  const name = await aUser();

  const page = await visit(undefined, { refusals: [401] });
  await page.goto(address);
  await signIn(page, name, 'not the password');
  await sees(page, 'The name or the password is wrong.');
  await expectAccessible(page);
  await signIn(page, name);

  await seesState(page, 'Needs approval');
  expect(page.url()).toBe(address);
  expect(await page.evaluate('document.cookie')).toBe('');
});

test('an edit and its message outlast an expired sign-in', async () => {
  const fleet = await aFleet(stack, { running: 'old' });
  const name = await aUser();
  const page = await visit(undefined, { refusals: [401] });
  await page.goto(`${fleet.path}/configs/main`);
  await signIn(page, name);
  await write(page, aConfig('edited'));
  await field(page, 'What changed').fill('A careful edit');

  await stack.sql('UPDATE sign_ins SET expires_at = now() WHERE user_name = $1', [name]);
  await stack.user('viewer');
  const dialog = page.getByRole('dialog', { name: 'Sign in again' });
  await field(dialog, 'Password').fill(PASSWORD);
  await expectAccessible(page);
  await submit(dialog, 'Sign in');

  expect(await editorText(page)).toBe(aConfig('edited'));
  await button(page, 'Save version').click();
  await sees(page, 'Saved.');
  const { items } = await stack.api.get(`${fleet.path}/configs/main/versions`);
  expect(items[0]).toMatchObject({ author: name, message: 'A careful edit' });
});

test('signing out asks about unsaved edits, and leaves none in the browser or in another tab', async () => {
  const fleet = await aFleet(stack, { running: 'old' });
  const page = await visit(undefined, { refusals: [401] });
  await page.goto(`${fleet.path}/configs/main`);
  await button(page, 'Use an API token instead').click();
  await field(page, 'API token').fill(stack.api.token);
  await button(page, 'Sign in').click();
  await write(page, aConfig('private'));
  expect(await page.evaluate('JSON.stringify(localStorage)')).toContain('private');
  const other = await page.context().newPage();
  await other.goto(page.url());
  await sees(other, 'private');

  const dialog = await open(page, 'Sign out');
  await button(dialog, 'Discard and sign out').click();

  await sees(page, 'Sign in to Tidegate');
  await sees(other, 'Sign in to Tidegate');
  expect(await page.evaluate('JSON.stringify(localStorage)')).not.toContain('private');
  expect((await page.request.get('/api/v1/me')).status()).toBe(401);
});

test('a page says when the server is gone, and catches up once it is back', async () => {
  const server = await stack.addServer('api');
  const page = await visit(
    { origin: server.origin, token: stack.api.token },
    { refusals: ['net::ERR'] },
  );
  await page.goto('/settings/users');
  await sees(page, 'admin');

  await server.kill();
  await sees(page, 'Not live');
  const name = await aUser();
  await server.start();

  await sees(page, name);
  await page.getByText('Not live').waitFor({ state: 'detached' });
  expect(await page.getByRole('alert').count()).toBe(0);
});

test("a channel's test message is sent from the settings, and shows among the deliveries", async () => {
  const page = await visit(stack.api);
  await page.goto('/settings/notifications');
  await button(page, 'Send a test').click();

  await sees(page, 'Delivered.');
  const [delivery] = await deliveries(stack.api, { event: 'notification.test' });
  expect(delivery.state).toBe('delivered');
  await sees(page, delivery.title);
  await expectAccessible(page);
});
