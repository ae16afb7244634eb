import { expect, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { button, confirm, open, sees, seesState } from './support/steps.js';
import { useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

const THINGS = [
  {
    title: 'a flag',
    async create() {
      const fleet = await aFleet(stack, { agents: 1, running: 'old' });
      const address = `${fleet.path}/flags/trial`;
      const variants = [{ name: 'on', version: fleet.version }];
      await stack.api.put(address, { enabled: true, variants });
      return { address };
    },
  },
  {
    title: 'a fleet',
    opener: 'Delete fleet',
    async create() {
      await stack.api.post('/fleets', { name: 'spare' });
      return { address: '/fleets/spare', page: '/fleets/spare/settings' };
    },
  },
  {
    title: 'a user',
    async create() {
      await stack.api.post('/users', { name: 'leaver', role: 'viewer' });
      return { address: '/users/leaver', page: '/settings/users/leaver' };
    },
  },
  {
    title: "an agent's record",
    async create() {
      const fleet = await aFleet(stack, { agents: 1, running: 'old' });
      const [agent] = fleet.agents;
      await agent.stop();
      await fleet.shows(agent, { online: false });
      return { address: `/agents/${agent.id}` };
    },
  },
];

test.each(THINGS)('the page of $title does not read it again while deleting it', async (thing) => {
  const { address, page: start = address } = await thing.create();
  const page = await visit(stack.api);
  const readAfterwards = [];
  await page.route(`**/api/v1${address}`, async (route) => {
    if (route.request().method() !== 'DELETE') return route.continue();
    const response = await route.fetch({ headers: { Authorization: `Bearer ${stack.api.token}` } });
    page.on('request', (request) => readAfterwards.push(request.url()));
    // A tab that comes into view reads everything at once, here ahead of the deletion's answer.
    const reread = page.waitForResponse('**/api/v1/sign-in');
    await page.evaluate('dispatchEvent(new Event("visibilitychange"))');
    await reread;
    await route.fulfill({ response });
  });
  await page.goto(start);

  await confirm(page, thing.opener ?? 'Delete');

  await sees(page, 'is deleted.');
  expect(readAfterwards.filter((url) => url.includes(`/api/v1${address}`))).toEqual([]);
  expect((await stack.api.call('GET', address)).status).toBe(404);
});

test('a page whose deletion is refused goes on following what it shows', async () => {
  await stack.api.post('/users', { name: 'stayer', role: 'viewer' });
  const page = await visit(stack.api, { refusals: [503] });
  await page.route('**/api/v1/users/stayer', (route) =>
    route.request().method() === 'DELETE' ? route.fulfill({ status: 503 }) : route.continue(),
  );
  await page.goto('/settings/users/stayer');
  const dialog = await open(page, 'Delete');
  await button(dialog, 'Delete').click();
  await dialog.getByRole('alert').waitFor();
  await button(dialog, 'Cancel').click();

  await stack.api.patch('/users/stayer', { role: 'operator' });

  await seesState(page, 'Operator');
  expect(page.url()).toContain('/settings/users/stayer');
});
