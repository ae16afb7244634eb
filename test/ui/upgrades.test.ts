import { beforeAll, expect, test } from 'vitest';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aFleet } from '../support/fleet.js';
import { held } from '../support/proposals.js';
import { useStack } from '../support/stack.js';
import { until } from '../support/until.js';
import { installing, NEW, OLD, on, useChecksums } from '../support/upgrades.js';
import { card, confirm, field, link, open, sees, seesState, submit } from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const BREAKS = 'Drop the old port.';
const fixtures = await useFixtures({
  'core-CHANGELOG.md': aChangelog(
    { [NEW]: { breaking: [`\`receiver/otlp\`: ${BREAKS} (#20)`] }, [OLD]: {} },
    { paired: true },
  ),
  'contrib-CHANGELOG.md': aChangelog({ [NEW]: {}, [OLD]: {} }),
});
const mirror = useChecksums();
const outbound = { allowedCidrs: ['127.0.0.1/32'] };
const stack = useStack({ settings: { releases: { fixtures }, outbound } });
beforeAll(() => until(async () => (await stack.api.get('/releases/status')).state === 'ok'));
const visit = useBrowser(stack);

test('an owner chooses an executor and a version, and sees what breaks before each step', async () => {
  const rollout = { waves: [{ size: 1 }, { approval: true }], soak: '0s' };
  const agents = [installing(), installing()];
  const fleet = await aFleet(stack, { agents, running: 'plain', rollout });
  const page = await visit(stack.api);
  await page.goto(`${fleet.path}/collector`);

  await field(page, 'Executor').selectOption('updater');
  await field(page, 'Package URL').fill(mirror.collector().packageUrl);
  await confirm(page, 'Save settings', 'Save');
  const start = await open(page, 'Roll out a version');
  expect(await field(start, 'Collector version').inputValue()).toBe(NEW);
  await sees(start, BREAKS);
  await sees(start, `otelcol-contrib_${NEW}_linux_amd64.tar.gz`);
  await expectAccessible(page);
  await submit(start, 'Start rollout');

  await seesState(page, 'Needs approval');
  const approval = await open(page, 'Approve wave 2');
  await sees(approval, BREAKS);
  await submit(approval, 'Approve');
  await seesState(page, 'Completed');

  await page.goto(`${fleet.path}/collector`);
  await sees(card(page, 'Collector versions'), 'On target');
  expect((await fleet.get()).collector.version).toBe(NEW);
});

test('a downgrade is refused in the dialog, and an upgrade by hand is followed and abandoned', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD), on(NEW)] });
  const page = await visit(await stack.user('operator'), { refusals: [409] });
  await page.goto(`/releases?fleet=${fleet.name}`);

  const dialog = await open(page, `Roll out ${NEW}`);
  await field(dialog, 'Collector version').fill('0.100.0');
  await sees(dialog, 'collector.allowDowngrade');
  await field(dialog, 'Collector version').fill(NEW);
  await sees(dialog, 'Each wave lists whom to upgrade');
  await submit(dialog, 'Start rollout');

  await sees(page, `Upgrade 1 collector to ${NEW} by hand.`);
  const [behind, ahead] = fleet.agents.map(({ hostName }) => link(card(page, 'Agents'), hostName));
  await ahead.waitFor();
  await page.getByRole('button', { name: 'Show those to change' }).click();
  await ahead.waitFor({ state: 'detached' });
  await behind.waitFor();
  await confirm(page, 'Abandon');
  await seesState(page, 'Superseded');
  expect((await stack.api.get(`/rollouts?fleet=${fleet.name}&live=true`)).total).toBe(0);
});

test('the reviewer of an upgrade sees its impact', async () => {
  const fleet = await aFleet(stack, { agents: [on(OLD)], running: 'plain' });
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const request = { fleet: fleet.name, collectorVersion: NEW };
  const proposal = await held(await stack.user('operator'), 'POST', '/rollouts', request);
  const page = await visit(stack.api);

  await page.goto(proposal.path);
  await sees(page, BREAKS);
  await expectAccessible(page);
  await confirm(page, 'Approve');

  await link(page, 'Follow the rollout').click();
  await sees(card(page, 'What changes'), `otelcol-contrib ${NEW}`);
});
