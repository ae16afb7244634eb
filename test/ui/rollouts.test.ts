import { expect, test } from 'vitest';
import { WITHOUT_KAFKA } from '../support/builds.js';
import { aConfig, aKafkaConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { auditTrail } from '../support/rollouts.js';
import { useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { button, card, confirm, field, link, open, refusalOf } from './support/steps.js';
import { sees, seesState, submit, tabTo, wave } from './support/steps.js';
import { expectAccessible, expectNoSidewaysScroll, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

const GATED = { waves: [{ size: 1 }, { approval: true }] };

async function aWaitingRollout(agents = 4) {
  const fleet = await aFleet(stack, { agents, running: 'old' });
  const rollout = await fleet.rollOut('new', GATED);
  await rollout.reaches('waiting_approval');
  return { fleet, rollout };
}

test('an operator finds a waiting wave on the overview, approves it, and watches it fill', async () => {
  const fleet = await aFleet(stack, { agents: 4, running: 'old' });
  const operator = await stack.user('operator');
  const page = await visit(operator);
  await page.goto('/');
  await sees(page, 'Nothing');

  const rollout = await fleet.rollOut('new', GATED);
  await sees(page, '1 wave to approve');
  await card(page, 'Live rollouts').getByRole('link', { name: fleet.name }).click();
  await sees(wave(page, 2), '3 agents expected');
  await sees(card(page, 'What changes'), 'value: new');

  const dialog = await open(page, 'Approve wave 2');
  await sees(dialog, '3 more agents');
  await field(dialog, 'Reason').fill('The canary is fine');
  await submit(dialog, 'Approve');

  await seesState(page, 'Completed');
  await sees(wave(page, 2), `Approved by ${operator.name}`);
  await eventually(async () =>
    expect(await wave(page, 2).locator('[data-state=succeeded]').count()).toBe(3),
  );
  expect(fleet.running('new')).toHaveLength(4);
  expect(await auditTrail(stack.api, rollout)).toContainEqual(
    expect.objectContaining({ actor: operator.name, reason: 'The canary is fine' }),
  );
});

test('a config that crashes the canary shows its error, and is rolled back from the page', async () => {
  const fleet = await aFleet(stack, { agents: 3, running: 'old' });
  const policy = { ...GATED, soak: '10m', onFailure: 'pause' };
  const rollout = await fleet.rollOut(aConfig('bad', 'crash out of memory'), policy);
  const page = await visit(stack.api);
  await page.goto(rollout.path);
  await seesState(page, 'Paused');
  await sees(card(page, 'Errors'), 'out of memory');

  const dialog = await open(page, 'Roll back');
  await sees(dialog, 'returns 1 agent');
  await submit(dialog, 'Roll back');

  await seesState(page, 'Rolled back');
  await expectAccessible(page);
  expect(fleet.everOffered('bad')).toHaveLength(1);
  expect(fleet.running('old')).toHaveLength(3);
});

test('a soaking wave counts down, and can be paused and resumed', async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  const rollout = await fleet.rollOut('new', { ...GATED, soak: '10m' });
  const page = await visit(stack.api);
  await page.goto(rollout.path);
  await sees(wave(page, 1), /Soak ends in 9:\d\d/);

  await button(page, 'Pause').click();
  await rollout.reaches('paused');
  await confirm(page, 'Resume');

  await seesState(page, 'Running');
  expect((await rollout.get()).state).toBe('running');
});

const DECISIONS = [
  { name: 'Approve wave 2', verb: 'Approve', state: 'Completed', label: 'new' },
  { name: 'Roll back', verb: 'Roll back', state: 'Rolled back', label: 'old' },
];

test.each(DECISIONS)('$verb works by touch at 390 px, without scrolling', async (decision) => {
  const { fleet, rollout } = await aWaitingRollout();
  const page = await visit(stack.api, { screen: 'phone', hasTouch: true, isMobile: true });
  await page.goto(rollout.path);

  for (const name of [decision.name, decision.verb]) {
    const control = button(page, name);
    await control.waitFor();
    await expectAccessible(page);
    await expectNoSidewaysScroll(page);
    const { x, y, width, height } = await control.boundingBox();
    expect(x + width).toBeLessThanOrEqual(390);
    expect(y + height).toBeLessThanOrEqual(844);
    await control.tap();
  }

  await seesState(page, decision.state);
  expect(fleet.running(decision.label)).toHaveLength(4);
});

test.each(DECISIONS)('$verb works by keyboard alone, from the overview', async (decision) => {
  const { fleet } = await aWaitingRollout();
  const page = await visit(stack.api);
  await page.goto('/');

  const controls = [
    card(page, 'Live rollouts').getByRole('link', { name: fleet.name }),
    button(page, decision.name),
    button(page.getByRole('dialog'), decision.verb),
  ];
  for (const control of controls) {
    await tabTo(page, control);
    await page.keyboard.press('Enter');
  }

  await seesState(page, decision.state);
  expect(fleet.running(decision.label)).toHaveLength(4);
});

test('a deploy that no build can run waits for the typed phrase', async () => {
  const fleet = await aFleet(stack, { agents: [WITHOUT_KAFKA, WITHOUT_KAFKA], running: 'old' });
  const version = await fleet.save(aKafkaConfig('kafka'));
  const page = await visit(stack.api);
  await page.goto(fleet.path);
  await link(page, 'main').click();
  await sees(page, '2 of 2 agents cannot run it');

  const dialog = await open(page, 'Deploy');
  await sees(dialog, 'none can run this version');
  const phrase = field(dialog, 'Type “deploy without exporter/kafka”');
  await phrase.fill('deploy');
  await phrase.press('Enter');
  expect(await refusalOf(button(dialog, 'Deploy'))).toBe('Type the phrase first.');
  expect((await fleet.get()).defaults.otelcol).toBe(fleet.version);

  await phrase.fill('deploy without exporter/kafka');
  await submit(dialog, 'Deploy');
  await eventually(() => expect(fleet.everOffered('kafka')).toHaveLength(2));

  await sees(card(page, 'Defaults'), version.slice(-6));
  await confirm(page, 'Revert otelcol', 'Revert');
  await eventually(() => expect(fleet.running('old')).toHaveLength(2));
});

test('a large wave is drawn from its totals, and the agents come a page at a time', async () => {
  const { fleet, rollout } = await aWaitingRollout(260);
  const page = await visit(stack.api);
  const listed = [];
  page.on('response', (response) => {
    // A read that the page gave up has no body.
    const count = ({ items = [] }) => listed.push(items.length);
    if (/\/(agents|targets)\?/.test(response.url())) response.json().then(count, () => {});
  });

  await page.goto(rollout.path);
  await confirm(page, 'Approve wave 2', 'Approve');
  await wave(page, 2).getByRole('img', { name: '259 Succeeded' }).waitFor();
  expect(await wave(page, 2).locator('.cells').count()).toBe(0);

  await page.goto(`/agents?fleet=${fleet.name}`);
  await sees(page, '1–50 of 260');
  await button(page, 'Next page').click();
  await sees(page, '51–100 of 260');
  await eventually(() => expect(Math.max(...listed)).toBe(50));
});
