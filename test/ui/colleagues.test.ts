// Pages are live, so what a dialog is about can change while someone reads it.
import { expect, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { button, field, link, open, sees, seesState, submit } from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

const CHANGED = 'This has changed since you opened it.';
const BEHIND = 'Someone has saved since you began.';

const SITUATIONS = [
  {
    title: 'a deploy, once a newer version is saved',
    page: '/configs/main',
    opener: 'Deploy',
    meanwhile: (fleet) => fleet.save('unseen'),
    objection: CHANGED,
  },
  {
    title: 'a revert, once a fix is deployed',
    page: '',
    opener: 'Revert otelcol',
    meanwhile: (fleet) => fleet.deploy('fix'),
    objection: CHANGED,
  },
  {
    title: 'disabling a flag, once it is disabled',
    page: '/flags/trial',
    opener: 'Disable trial',
    meanwhile: (fleet) => stack.api.post(`${fleet.path}/flags/trial/actions/disable`, {}),
    objection: CHANGED,
  },
  {
    title: 'saving a flag, once it is disabled',
    page: '/flags/trial',
    async edit(page) {
      await field(page, 'Priority').fill('5');
      await button(page, 'Save flag').and(page.locator(':not([aria-disabled])')).waitFor();
    },
    opener: 'Save flag',
    meanwhile: (fleet) => stack.api.post(`${fleet.path}/flags/trial/actions/disable`, {}),
    objection: BEHIND,
  },
  {
    title: 'saving settings, once others are saved',
    page: '/settings',
    edit: (page) => field(page, 'Failures allowed').fill('2'),
    opener: 'Save settings',
    meanwhile: (fleet) => stack.api.patch(fleet.path, { owners: ['admin'] }),
    objection: BEHIND,
  },
  {
    title: 'setting rules, once others are set',
    page: '/rules',
    edit: (page) => field(page, 'Value').fill('mine'),
    opener: 'Set rules',
    meanwhile: (fleet) => stack.api.put(`${fleet.path}/rules`, { rules: [] }),
    objection: BEHIND,
  },
];

test.each(SITUATIONS)('an open dialog sends nothing: $title', async (situation) => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const variants = [{ name: 'on', version: fleet.version }];
  await stack.api.put(`${fleet.path}/flags/trial`, { enabled: true, variants });
  const page = await visit(stack.api);
  await page.goto(fleet.path + situation.page);
  await situation.edit?.(page);
  const dialog = await open(page, situation.opener);
  const title = await dialog.getByRole('heading').innerText();
  await field(dialog, 'Reason').fill('An incident');

  await situation.meanwhile(fleet);

  await sees(dialog, situation.objection);
  await expectAccessible(page);
  expect(await dialog.getByRole('heading').innerText()).toBe(title);
  expect(await dialog.locator('form').count()).toBe(0);
  await submit(dialog, 'Back to the page');
});

test('an approval counts the waves that follow it unasked, and is for one wave only', async () => {
  const fleet = await aFleet(stack, { agents: 7, running: 'old' });
  const waves = [{ size: 1, approval: true }, { size: 3 }, { size: 4, approval: true }];
  const rollout = await fleet.rollOut('new', { waves });
  const page = await visit(stack.api);
  await page.goto(rollout.path);
  let dialog = await open(page, 'Approve wave 1');
  await sees(dialog, /to 1 more agent in .* 2 more get it without another approval/);

  await rollout.act('approve', { wave: 1 });
  await sees(page, /This has changed|“Approve wave 1” was closed/);
  await page.keyboard.press('Escape');

  dialog = await open(page, 'Approve wave 3');
  await sees(dialog, /to 1 more agent in .* 3 more get it without another approval/);
});

test('a rollout that completes under its rollback dialog says so, and shows the way back', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const rollout = await fleet.rollOut(aConfig('new'), { waves: [{ approval: true }] });
  const page = await visit(stack.api);
  await page.goto(rollout.path);
  await seesState(page, 'Needs approval');
  await open(page, 'Roll back');

  await rollout.act('approve', { wave: 1 });

  await sees(page, '“Roll back” was closed');
  await link(page, 'Revert on the fleet’s page').click();
  await submit(await open(page, 'Revert otelcol'), 'Revert');
  expect((await fleet.get()).defaults.otelcol).toBe(fleet.version);
});
