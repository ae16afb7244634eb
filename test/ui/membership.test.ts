import { expect, test } from 'vitest';
import { aFleet } from '../support/fleet.js';
import { uniqueName, useStack } from '../support/stack.js';
import { eventually } from '../support/until.js';
import { button, card, confirm, field, link, open, refusalOf } from './support/steps.js';
import { sees, seesState, submit } from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

const named = (...names) => names.map((hostName) => ({ hostName }));

test('one owner proposes a move, and another reviews it, approves it and sees it through', async () => {
  const [proposer, reviewer] = [await stack.user('viewer'), await stack.user('viewer')];
  const owners = [proposer.name, reviewer.name];
  const from = await aFleet(stack, { agents: named('a', 'b', 'c'), running: 'old', owners });
  const to = await aFleet(stack, { running: 'new', owners });
  await stack.api.patch(to.path, { approval: { membership: true } });

  const first = await visit(proposer);
  await first.goto(`${from.path}/members`);
  await field(first, 'Select a').check();
  await field(first, 'Select b').check();
  const dialog = await open(first, 'Move');
  await field(dialog, 'To fleet').selectOption(to.name);
  await field(dialog, 'Config').selectOption('deploy');
  await field(dialog, 'Reason').fill('They serve the shop now');
  await sees(dialog, 'This reaches 2 agents');
  await submit(dialog, 'Propose');
  await seesState(first, 'Needs approval');
  expect(await refusalOf(button(first, 'Approve'))).toContain('another user has to review it');

  const second = await visit(reviewer);
  await second.goto('/');
  await card(second, 'Open proposals').getByRole('link').click();
  await sees(second, 'They serve the shop now');
  await sees(card(second, 'Config'), 'value: new');
  await sees(card(second, 'Agents'), `${from.name} → ${to.name}`);
  await expectAccessible(second);
  expect(from.everOffered('new')).toEqual([]);
  await confirm(second, 'Approve');

  await seesState(first, 'Completed');
  await sees(card(first, 'Agents'), '2 completed');
  expect(from.running('new').map(({ hostName }) => hostName)).toEqual(['a', 'b']);
  await to.hasStats({ agents: 2 });
});

test('a change that needs a reviewer opens its proposal, which can be rejected', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const version = await fleet.save('new');
  const page = await visit(await stack.user('operator'));
  await page.goto(`/versions/${version}`);
  await confirm(page, 'Roll out', 'Propose');
  await seesState(page, 'Needs approval');

  const reviewer = await visit(stack.api);
  await reviewer.goto(page.url());
  await confirm(reviewer, 'Reject');

  await seesState(page, 'Rejected');
  expect(fleet.everOffered('new')).toEqual([]);
});

test('a proposal is withdrawn by its requester', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  await stack.api.patch(fleet.path, { approval: { deploy: true } });
  const version = await fleet.save('new');
  const requester = await stack.user('operator');
  const { proposal } = await requester.post(`${fleet.path}/actions/deploy`, { version });
  const page = await visit(requester);
  await page.goto(`/proposals/${proposal.id}`);

  await confirm(page, 'Withdraw');

  await seesState(page, 'Cancelled');
  expect(fleet.everOffered('new')).toEqual([]);
});

test('an agent is removed, becomes the member of a new fleet, and a rule takes in another', async () => {
  const [chosen, matched] = [uniqueName('chosen'), uniqueName('matched')];
  const fleet = await aFleet(stack, { agents: named(chosen, matched) });
  const name = uniqueName('new');
  const page = await visit(stack.api);
  await page.goto(`${fleet.path}/members`);
  await field(page, 'Select this page').check();
  await confirm(page, 'Remove', 'Start');
  await seesState(page, 'Completed');

  await page.goto('/fleets/-/new');
  await field(page, 'Name').fill(name);
  await field(page, chosen).check();
  await sees(card(page, 'Preview'), '1 agent would join');
  await button(page, 'Create fleet').click();
  await fleet.shows(fleet.agents[0], { fleet: name });

  await link(page, 'Rules').click();
  await button(page, 'Add rule').click();
  await field(page, 'Value').fill('matched-*');
  await sees(card(page, 'Preview'), matched);
  await confirm(page, 'Set rules', 'Start');
  await fleet.shows(fleet.agents[1], { fleet: name });
});

test('a search by selector and a facet are kept in the address', async () => {
  const fleet = await aFleet(stack, { agents: named('web-1', 'web-2', 'db-1'), running: 'old' });
  fleet.agents[1].setHealth(false, 'The disk is full');
  const page = await visit(stack.api, { refusals: [400] });
  await page.goto(`/agents?fleet=${fleet.name}`);
  await field(page, 'Search agents').fill('host.name=~(');
  await page.getByRole('alert').waitFor();
  await field(page, 'Search agents').fill('host.name=web-*');
  await card(page, '2 agents').waitFor();
  await field(page, 'Health').getByRole('button', { name: 'Unhealthy' }).click();

  await page.reload();
  await link(card(page, '1 agent'), 'web-2').click();
  await sees(card(page, 'Health'), 'The disk is full');
  await sees(card(page, 'Why it runs this'), 'Default');
  await sees(card(page, 'Effective config'), 'value: old');
  expect(page.url()).toContain(fleet.agents[1].id);
});

test('an agent is renamed, tagged, restarted and its config imported, from its page', async () => {
  const fleet = await aFleet(stack, { agents: 1, running: 'old' });
  const [agent] = fleet.agents;
  const page = await visit(stack.api);
  await page.goto(`/agents/${agent.id}`);

  const dialog = await open(page, 'Edit');
  await field(dialog, 'Name').fill('gatehouse');
  await button(dialog, 'Add tag').click();
  await field(dialog, 'Key').fill('ring');
  await field(dialog, 'Value').fill('early');
  await submit(dialog, 'Save');
  await fleet.shows(agent, { name: 'gatehouse', tags: { ring: 'early' } });

  const { restarts } = agent;
  await confirm(page, 'Restart');
  await eventually(() => expect(agent.restarts).toBe(restarts + 1));

  await confirm(page, 'Import');
  await page.waitForURL(`${fleet.path}/configs/imported`);
  await sees(page, 'value: old');
});
