import { expect, test } from 'vitest';
import { aConfig } from '../support/configs.js';
import { aFleetFile, aGitFleet, sync, useRepository } from '../support/git.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { button, card, confirm, field, link, open, refusalOf } from './support/steps.js';
import { sees, seesState, submit } from './support/steps.js';
import { useBrowser } from './support/visitor.js';

const repository = useRepository();
const stack = useStack({ settings: { gitops: repository.settings } });
const visit = useBrowser(stack);

const MARKUP = '<img src=x onerror=alert(1)>';
const GATED = { soak: '0s', waves: [{ size: 1 }, { approval: true }] };

test('a refused commit shows with file and line until it is mended, and all of it stays text', async () => {
  await aGitFleet(stack, repository, { agents: 1 });
  const viewer = await visit(await stack.user('viewer'));
  await viewer.goto('/');
  await sees(viewer, 'Nothing needs you.');
  const operator = await visit(await stack.user('operator'));
  await operator.goto('/settings/git');
  const file = `${MARKUP}.yaml`;
  const refused = repository.commit({ [file]: aFleetFile('search', { owners: 7 }) });

  await button(operator, 'Sync now').click();

  await sees(operator, 'The sync failed with 1 error');
  await sees(viewer, '1 failing sync from Git.');
  await link(viewer, 'See the errors').click();
  await sees(card(viewer, 'Errors'), `${file}:6`);
  await sees(card(viewer, 'Errors'), refused.slice(0, 12));
  expect(await refusalOf(button(viewer, 'Sync now'))).toContain('Your role is viewer.');

  const mended = repository.commit({ [file]: aFleetFile('search') }, `Mend ${MARKUP}`);
  await button(operator, 'Sync now').click();

  await sees(operator, 'The sync succeeded.');
  await sees(card(viewer, 'Synced commit'), `Mend ${MARKUP}`);
  await sees(card(viewer, 'Synced commit'), mended.slice(0, 12));
  expect(await card(viewer, 'Errors').count()).toBe(0);
  await link(viewer, 'search').click();
  await seesState(viewer, 'From Git');
  await sees(viewer, `It comes from ${file}`);
  expect(await viewer.locator('main img').count()).toBe(0);
});

test('controls that would edit a fleet from Git name its file, and the others work', async () => {
  const variants = [{ name: 'on', config: 'trial', weight: 0 }];
  const fleet = await aGitFleet(stack, repository, {
    agents: 1,
    files: { 'trial.yaml': aConfig('trial') },
    configs: { main: { file: 'main.yaml' }, trial: { file: 'trial.yaml' } },
    flags: { live: { enabled: true, variants }, parked: { enabled: false, variants } },
    exportTap: { endpoint: 'http://127.0.0.1:4318' },
  });
  const controls = {
    '': ['New config', 'New bundle'],
    '/configs/main': ['Deploy', 'Roll out', 'Save version'],
    '/configs/trial': ['Deploy', 'Roll out'],
    '/configs/-/new': ['Save version'],
    '/bundles/-/new': ['Save version'],
    '/flags': ['New flag', 'Enable parked'],
    '/flags/live': ['Delete', 'Save flag'],
    '/rules': ['Set rules'],
    '/settings': ['Delete fleet'],
  };
  const page = await visit(stack.api);
  const namesFile = (control) =>
    eventually(async () => expect(await refusalOf(control)).toContain(fleet.file));

  for (const [address, names] of Object.entries(controls)) {
    await page.goto(fleet.path + address);
    for (const name of names) await namesFile(button(page, name));
    expect(await page.locator('[contenteditable=true]').count()).toBe(0);
  }
  expect(await field(page, 'OTLP/HTTP endpoint').isDisabled()).toBe(true);
  await button(page, 'Add header').click();
  await field(card(page, 'Export tap'), 'Key').fill('authorization');
  await field(card(page, 'Export tap'), 'Value').fill('a-secret');
  await submit(await open(page, 'Save settings'), 'Save');

  await link(page, 'Collector').click();
  expect(await field(page, 'Executor').isDisabled()).toBe(true);
  await field(page, 'Target').fill('0.170.0');
  await submit(await open(page, 'Save settings'), 'Save');

  await link(page, 'Flags').click();
  await confirm(page, 'Disable live', 'Disable');
  await confirm(page, 'Enable live', 'Enable');

  const { collector, exportTap } = await fleet.get();
  expect(collector.version).toBe('0.170.0');
  expect(exportTap.headers).toHaveProperty('authorization');
  expect((await stack.api.get(`${fleet.path}/flags/live`)).enabled).toBe(true);
  await page.goto(`/agents/${fleet.agents[0].id}`);
  await namesFile(button(await open(page, 'Import'), 'Import'));
});

test('a replaced rollout leads to the newer one, which can be rolled back and tried again', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 2, rollout: GATED });
  await fleet.commit({ main: 'first' });
  const first = await fleet.latestRollout();
  await fleet.commit({ main: 'second' });
  const second = await fleet.latestRollout();
  const page = await visit(stack.api);
  await page.goto(first.path);
  await seesState(page, 'Superseded');

  await link(page, 'See the newer rollout').click();
  await seesState(page, 'Needs approval');
  await confirm(page, 'Roll back');
  await second.reaches('rolled_back');
  await sync(stack.api);

  await page.goto(fleet.path);
  await sees(card(page, 'Warnings from Git'), 'it was rolled back');
  await link(card(page, 'Defaults'), `main@${second.version.slice(-6)}`).click();
  await confirm(page, 'Roll out', 'Start rollout');
  expect((await fleet.rollouts())[0]).toMatchObject({
    version: second.version,
    requester: 'admin',
  });
});

test('a replaced upgrade names the collector version that replaced it', async () => {
  const fleet = await aGitFleet(stack, repository, { agents: 1 });
  await fleet.commit({ collector: { version: '0.170.0' } });
  const first = await fleet.latestRollout();
  await fleet.commit({ collector: { version: '0.171.0' } });
  const page = await visit(stack.api);

  await page.goto(first.path);

  await sees(card(page, 'Policy'), 'Collector 0.171.0');
  await link(page, 'See the newer rollout').click();
  await page.getByRole('heading', { name: `Collector 0.171.0 to ${fleet.name}` }).waitFor();
});

test('a fleet whose file is gone is marked, can be edited, and is detached by an admin', async () => {
  const fleet = await aGitFleet(stack, repository);
  const page = await visit(stack.api);
  await page.goto(fleet.path);
  await seesState(page, 'From Git');

  repository.commit({ [fleet.name]: null });
  await sync(stack.api);

  await seesState(page, 'Orphaned');
  await link(page, 'New config').waitFor();
  await page.goto('/settings/git');
  await confirm(page, `Detach ${fleet.name}`, 'Detach');
  await link(page, fleet.name).waitFor({ state: 'detached' });
  expect((await fleet.get()).git).toBeNull();
});
