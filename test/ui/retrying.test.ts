import { expect, test } from 'vitest';
import { deliveryReaches, useStackWithChannels } from '../support/channels.js';
import { aFleet } from '../support/fleet.js';
import { aScript, hasBeenOffered } from '../support/rollouts.js';
import { button, confirm, sees, seesState } from './support/steps.js';
import { useBrowser } from './support/visitor.js';

const stack = useStackWithChannels({ chat: { type: 'slack', events: ['release.new'] } });
const visit = useBrowser(stack);

test('a paused rollout completes once its failed agents are retried', async () => {
  const script = aScript({ new: { fail: 'not yet' } });
  const fleet = await aFleet(stack, { agents: [script], running: 'old' });
  const rollout = await fleet.rollOut('new', { onFailure: 'pause' });
  const page = await visit(stack.api);
  await page.goto(rollout.path);
  await seesState(page, 'Paused');

  script.outcomes.new = 'apply';
  await confirm(page, 'Retry failed');

  await seesState(page, 'Completed');
  expect(fleet.running('new')).toHaveLength(1);
});

test("a config that failed is offered again from the agent's page", async () => {
  const script = aScript({ new: { fail: 'not yet' } });
  const fleet = await aFleet(stack, { agents: [script], running: 'old' });
  const [agent] = fleet.agents;
  await fleet.deploy('new');
  await fleet.shows(agent, { config: { status: 'degraded' } });
  const page = await visit(stack.api);
  await page.goto(`/agents/${agent.id}`);
  await sees(page, 'not yet');

  script.outcomes.new = 'apply';
  await confirm(page, 'Retry config');

  await seesState(page, 'Applied');
  await hasBeenOffered(agent, ['old', 'new', 'old', 'new']);
});

test('a failed delivery arrives once it is retried', async () => {
  const { chat } = stack.channels;
  chat.answer = () => 400;
  const { id } = await stack.api.post('/notifications/channels/chat/actions/test');
  await deliveryReaches(stack.api, id, { state: 'failed' });
  const page = await visit(stack.api);
  await page.goto('/settings/notifications');

  chat.answer = chat.accept;
  await button(page, 'Retry').click();

  await deliveryReaches(stack.api, id, { state: 'delivered' });
  expect(chat.messages).toHaveLength(1);
});
