import { expect, test } from 'vitest';
import { apiClient } from '../support/api.js';
import { aFleet } from '../support/fleet.js';
import { useStackWithProvider } from '../support/identity-provider.js';
import { button, field, link, open, sees, submit } from './support/steps.js';
import { expectAccessible, expectNoSidewaysScroll, useBrowser } from './support/visitor.js';

const LABEL = 'Sign in with Example ID';

const stack = useStackWithProvider({
  processes: ['api,gateway'],
  settings: { signIn: { oidc: { label: LABEL } } },
});
const visit = useBrowser(stack);

async function logIn(page, subject) {
  await link(page, LABEL).click();
  await field(page, 'Subject').fill(subject);
  await button(page, 'Continue').click();
}

test('a person gets through the provider to their page, governs a fleet, and makes a token', async () => {
  const fleet = await aFleet(stack, { owners: ['group:edge'] });
  const person = stack.provider.person(['edge']);
  const name = person.preferred_username;
  const page = await visit(undefined, { elsewhere: [stack.provider.issuer] });
  const address = `${stack.api.origin}${fleet.path}/settings`;
  await page.goto(address);

  await logIn(page, 'nobody');
  await sees(page, 'access_denied (<b>No such person</b>)');
  await logIn(page, person.sub);
  await sees(page, 'None of your groups has a role in Tidegate.');
  await expectAccessible(page);
  person.groups = ['edge', 'staff'];
  // The provider remembers them now, and sends them straight back.
  await link(page, LABEL).click();

  await field(page, 'Another group').fill('night shift');
  expect(page.url()).toBe(address);
  await button(page, 'Add group').click();
  await field(page, 'Add an owner').selectOption('group:staff');
  const saving = await open(page, 'Save settings');
  await sees(saving, 'No user is in "group:night shift" so far.');
  await submit(saving, 'Save');
  expect((await fleet.get()).owners).toEqual(['group:edge', 'group:night shift', 'group:staff']);

  await link(page, name).click();
  await sees(page, person.sub);
  await expectAccessible(page);
  await button(page, 'New token').click();
  await field(page, 'Name').fill('laptop');
  await button(page, 'Create token').click();
  const token = await page.getByText(/^tga_/).innerText();
  expect(await apiClient(stack.api.origin, token).get('/me')).toMatchObject({ name });

  await page.goto('/settings/users');
  await sees(page.getByRole('row', { name }), 'Single sign-on');
  await sees(page.getByRole('row', { name }), 'staff');
  await page.setViewportSize({ width: 390, height: 844 });
  await expectNoSidewaysScroll(page);
});
