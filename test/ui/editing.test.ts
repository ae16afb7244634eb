import { expect, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { button, card, confirm, editorText, field, link, open } from './support/steps.js';
import { refusalOf, sees, seesState, submit, write } from './support/steps.js';
import { expectAccessible, expectNoSidewaysScroll, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

const WITH_TRACES = '    traces:\n      receivers: [otlp]\n      exporters: [debug]\n';

async function anEditor(options) {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const page = await visit(stack.api, options);
  await page.goto(`${fleet.path}/configs/main`);
  async function latestText() {
    const { current } = await stack.api.get(`${fleet.path}/configs/main`);
    return (await stack.api.get(`/versions/${current}`)).files[0].body;
  }
  return { fleet, page, latestText };
}

test('a mistake shows in the margin, the list and the graph, and goes once it is mended', async () => {
  const { page } = await anEditor();
  await write(page, aConfig('new').replace('exporters: [debug]', 'exporters: [debgu]'));

  await sees(page, 'It has 1 error.');
  await page.locator('.cm-lint-marker-error').waitFor();
  await sees(card(page, 'Pipelines'), 'not defined');
  await button(field(page, 'Findings'), 'Line 16').click();
  await expectAccessible(page);

  await write(page, aConfig('new'));
  await sees(page, 'It has no errors');
  expect(await page.locator('.cm-lint-marker-error').count()).toBe(0);
  await sees(card(page, 'Your edit'), 'value: old');
});

test('an unsaved edit outlasts navigation and a reload, and blocks a rollout', async () => {
  const { fleet, page } = await anEditor();
  await write(page, aConfig('edited'));
  await link(page, fleet.name).click();
  await link(page, 'main').click();
  await seesState(page, 'Unsaved edits');
  await page.reload();

  expect(await editorText(page)).toBe(aConfig('edited'));
  expect(await refusalOf(button(page, 'Roll out'))).toBe('Save or discard your edits first.');
  await button(page, 'Discard edits').click();
  expect(await editorText(page)).toBe(aConfig('old'));
});

test('a save against a newer version shows the conflict, and merges both edits', async () => {
  const { fleet, page, latestText } = await anEditor({ refusals: [409] });
  await write(page, aConfig('old') + WITH_TRACES);
  // The other save comes first, and too late for the page to have heard of it.
  await page.route('**/versions', (route) => fleet.save('theirs').then(() => route.continue()), {
    times: 1,
  });
  await button(page, 'Save version').click();

  await sees(page, 'admin saved a newer version');
  await sees(card(page, 'Their change'), 'value: theirs');
  await expectAccessible(page);
  expect(await latestText()).toBe(aConfig('theirs'));

  await button(page, 'Merge both').click();
  await card(page, 'Their change').waitFor({ state: 'detached' });
  await button(page, 'Save version').click();
  await sees(page, 'Saved.');
  expect(await latestText()).toBe(aConfig('theirs') + WITH_TRACES);
});

test('edits of the same line are not merged, and saving waits for a decision', async () => {
  const { fleet, page, latestText } = await anEditor();
  await write(page, aConfig('mine'));
  await fleet.save('theirs');

  await button(page, 'Merge both').click();
  await sees(page, 'You both changed the same lines.');
  expect(await refusalOf(button(page, 'Save version'))).toContain('Someone has saved');

  await button(page, 'Keep only mine').click();
  await button(page, 'Save version').click();
  await sees(page, 'Saved.');
  expect(await latestText()).toBe(aConfig('mine'));
});

test('a file with CRLF keeps its line ends through an edit', async () => {
  const { fleet, page, latestText } = await anEditor();
  await fleet.save(aConfig('windows').replaceAll('\n', '\r\n'));
  await sees(field(page, 'Config'), 'windows');
  await write(page, aConfig('edited'));
  await button(page, 'Save version').click();

  await sees(page, 'Saved.');
  expect(await latestText()).toBe(aConfig('edited').replaceAll('\n', '\r\n'));
});

test('a fragment and a config become a bundle, which takes in a newer fragment when saved', async () => {
  const { fleet, page } = await anEditor();
  await page.goto(`${fleet.path}/configs/-/new`);
  await field(page, 'Name').fill('traces');
  await field(page, 'It is a fragment, for bundles only').check();
  await write(page, `service:\n  pipelines:\n${WITH_TRACES}`);
  await button(page, 'Save version').click();
  await page.waitForURL('**/configs/traces');

  await page.goto(`${fleet.path}/bundles/-/new`);
  await field(page, 'Name').fill('both');
  await field(field(page, 'entry 1'), 'Config').selectOption('main');
  await button(page, 'Add entry').click();
  await field(field(page, 'entry 2'), 'Config').selectOption('traces');
  await button(page, 'Save version').click();
  await page.getByRole('img', { name: 'Pipelines: logs, traces' }).waitFor();

  await fleet.save('newer');
  await sees(page, 'Newer since this snapshot: main');
  await button(page, 'Save version').click();
  await sees(card(page, 'Files'), 'value: newer');
  await confirm(page, 'Deploy');
  await eventually(() => expect(fleet.running('newer')).toHaveLength(1));
});

test('a flag shows whom it would reach, routes them, and lets them go', async () => {
  const fleet = await aFleet(stack, {
    agents: [{ hostName: 'early' }, { hostName: 'late' }],
    running: 'old',
  });
  const version = await fleet.save('trial');
  const page = await visit(stack.api);
  await page.goto(`${fleet.path}/flags`);
  await link(page, 'New flag').click();
  await field(page, 'Name').fill('trial');
  await field(page, 'Version').selectOption(version);
  await button(page, 'Add condition').click();
  await field(page, 'Attribute').fill('host.name');
  await field(page, 'Value').fill('early');
  await sees(page, 'on reaches 1 of the 1 agent');
  await confirm(page, 'Save flag', 'Save');

  const dialog = await open(page, 'Enable trial');
  await sees(dialog, 'takes 1 agent to its variants');
  await submit(dialog, 'Enable');
  await eventually(() => expect(fleet.running('trial')).toEqual([fleet.agents[0]]));

  await confirm(page, 'Delete');
  await sees(page, 'No flags');
  await eventually(() => expect(fleet.running('old')).toHaveLength(2));
});

test("a fleet's settings save only what was edited", async () => {
  const exportTap = { endpoint: 'https://tap.example.com', headers: { key: 'a-secret' } };
  const fleet = await aFleet(stack, { exportTap });
  const page = await visit(stack.api);
  await page.goto(`${fleet.path}/settings`);
  await field(page, 'Failures allowed').fill('2');
  await field(field(page, 'wave 1'), 'Size').fill('3');
  await field(page, 'OTLP/HTTP endpoint').fill('https://other.example.com');
  await confirm(page, 'Save settings', 'Save');

  const { rollout, policy } = await fleet.get();
  expect(Object.keys(rollout).sort()).toEqual(['maxFailed', 'waves']);
  expect(policy).toMatchObject({ maxFailed: 2, waves: expect.arrayContaining([{ size: 3 }]) });
  const [stored] = await stack.sql('SELECT export_tap FROM fleets WHERE name = $1', [fleet.name]);
  expect(stored.export_tap).toEqual({
    ...exportTap,
    endpoint: 'https://other.example.com',
    changedAt: expect.any(String),
  });
});

test('a save ends only once the page knows what is saved, so the next edit is not behind', async () => {
  const fleet = await aFleet(stack, { agents: 0 });
  const page = await visit(stack.api);
  await page.goto(`${fleet.path}/settings`);
  await field(page, 'Failures allowed').fill('2');
  const dialog = await open(page, 'Save settings');
  const heldReads = [];
  let isSlow = true;
  await page.route(`**/api/v1${fleet.path}`, (route) =>
    isSlow && route.request().method() === 'GET' ? heldReads.push(route) : route.continue(),
  );

  const saved = page.waitForResponse((response) => response.request().headers()['if-match']);
  await button(dialog, 'Save').click();
  await (await saved).finished();
  await eventually(() => expect(heldReads).not.toEqual([]));
  await expectAccessible(page);
  expect(await dialog.count()).toBe(1);

  isSlow = false;
  await Promise.allSettled(heldReads.map((route) => route.continue()));
  await dialog.waitFor({ state: 'detached' });
  await field(page, 'Failures allowed').fill('3');
  await confirm(page, 'Save settings', 'Save');
  expect((await fleet.get()).policy.maxFailed).toBe(3);
});

test('two tabs show one edit, so that neither can lose what the other typed', async () => {
  const { page, latestText } = await anEditor();
  const other = await page.context().newPage();
  await other.goto(page.url());
  await editorText(other);

  await write(page, aConfig('first'));
  await eventually(async () => expect(await editorText(other)).toBe(aConfig('first')));
  await write(other, aConfig('second'));
  await eventually(async () => expect(await editorText(page)).toBe(aConfig('second')));

  await button(page, 'Save version').click();
  await eventually(async () => expect(await latestText()).toBe(aConfig('second')));
});

test('the longest name of a fleet does not widen a phone’s page', async () => {
  const { name } = await stack.api.post('/fleets', { name: 'w'.repeat(100) });
  const page = await visit(stack.api, { screen: 'phone' });

  for (const address of ['/fleets', `/fleets/${name}`, `/fleets/${name}/configs/-/new`]) {
    await page.goto(address);
    await sees(page, name);
    await expectNoSidewaysScroll(page);
  }
});
