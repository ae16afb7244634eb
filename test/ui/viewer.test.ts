import { expect, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { settled } from './support/chromium.js';
import { SCENE_SETTINGS } from './support/scene.js';
import { button, refusalOf, sees } from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStack({ settings: SCENE_SETTINGS });
const visit = useBrowser(stack);

const SECRET = 'a-secret-of-the-backend';
const WITH_SECRET = aConfig('new').replace(
  '  debug:\n',
  `  debug:\n  otlp:\n    endpoint: example.com:4317\n    headers:\n      authorization: ${SECRET}\n`,
);

test('a viewer can change nothing, is told why, and sees no secret', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut(WITH_SECRET, { waves: [{ size: 1 }, { approval: true }] });
  await rollout.reaches('waiting_approval');
  const variants = [{ name: 'on', version: fleet.version }];
  await stack.api.put(`${fleet.path}/flags/trial`, { enabled: false, variants });
  await stack.api.patch(fleet.path, { approval: { membership: true } });
  const [canary] = fleet.running('new');
  const removal = { operation: 'remove', fleet: fleet.name, agents: [fleet.running('old')[0].id] };
  const proposal = await stack.api.post('/proposals', removal);
  await stack.api.post('/releases/actions/refresh', {});

  const controls = {
    '/': ['New fleet', 'Acknowledge'],
    [rollout.path]: ['Approve wave 2', 'Pause', 'Roll back'],
    [`/proposals/${proposal.id}`]: ['Approve', 'Reject', 'Withdraw'],
    [`/agents/${canary.id}`]: ['Move', 'Remove', 'Edit', 'Restart', 'Delete', 'Import'],
    [fleet.path]: ['Add agents', 'Revert otelcol', 'New config', 'New bundle'],
    [`${fleet.path}/configs/main`]: ['Deploy', 'Roll out', 'Save version'],
    [`${fleet.path}/flags/trial`]: ['Enable trial', 'Delete', 'Save flag'],
    [`${fleet.path}/rules`]: ['Set rules'],
    [`${fleet.path}/settings`]: ['Save settings', 'Delete fleet'],
    [`/versions/${rollout.version}`]: ['Deploy', 'Roll out'],
    '/fleets/-/new': ['Create fleet'],
    '/releases': ['Check now'],
    '/clusters': ['New cluster'],
    '/clusters/-/catalog': ['Add bundle'],
    '/audit': ['Verify the chain', 'Export CSV'],
    '/settings': ['New token', `Revoke ${fleet.name}`],
    '/settings/users': ['New user'],
    '/settings/users/admin': ['Change role', 'Set password', 'Delete', 'New token'],
  };
  const page = await visit(await stack.user('viewer'));
  const changes = [];
  page.on('request', (request) => request.method() !== 'GET' && changes.push(request.url()));

  for (const [address, names] of Object.entries(controls)) {
    await page.goto(address);
    await settled(page);
    for (const name of names) {
      expect(await refusalOf(button(page, name)), name).toContain('Your role is viewer.');
      await button(page, name).click({ force: true });
    }
    expect(await page.getByRole('dialog').count()).toBe(0);
    expect(await page.locator('[contenteditable=true]').count()).toBe(0);
    expect(await page.content()).not.toContain(SECRET);
  }

  await sees(page.locator('.toasts'), 'This needs an admin.');
  await page.goto('/settings/git');
  await sees(page, 'Git is off');
  await expectAccessible(page);
  await page.goto(`${fleet.path}/configs/main`);
  await sees(page, 'authorization');
  await expectAccessible(page);
  expect(changes).toEqual([]);
});

test('a viewer who becomes an operator gets the real text to edit, not the masked one', async () => {
  const fleet = await aFleet(stack);
  await fleet.save(WITH_SECRET);
  const user = await stack.user('viewer');
  const page = await visit(user);
  await page.goto(`${fleet.path}/configs/main`);
  await sees(page, 'REDACTED');

  await stack.api.patch(`/users/${user.name}`, { role: 'operator' });

  await sees(page, SECRET);
});
