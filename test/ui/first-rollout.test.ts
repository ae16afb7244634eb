import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { SimulatedAgent } from '../../src/dev/simulation/index.js';
import { aConfig } from '../support/configs.js';
import { useStack } from '../support/stack.js';
import {
  button,
  card,
  field,
  link,
  open,
  sees,
  seesState,
  submit,
  write,
} from './support/steps.js';
import { expectAccessible, useBrowser } from './support/visitor.js';

const stack = useStack();
const visit = useBrowser(stack);

test('a new user goes from no agent to a completed rollout, with nothing but the UI', async () => {
  const page = await visit(stack.api);
  await page.goto('/');
  await button(page, 'Create a token').click();
  await sees(page, 'Waiting for it to connect');
  await expectAccessible(page);

  const { server } = parse(await field(page, 'supervisor config').innerText());
  const token = server.headers.Authorization.replace('Bearer ', '');
  const agent = new SimulatedAgent({ url: server.endpoint, token, hostName: 'web-1' });
  onTestFinished(() => agent.vanish());
  await agent.start();
  await sees(page, 'web-1 has connected.');

  await link(page, 'Create a fleet').click();
  await field(page, 'Name').fill('web');
  await button(page, 'Add rule').click();
  await field(page, 'Value').fill('web-*');
  await sees(card(page, 'Preview'), '1 agent would join');
  await expectAccessible(page);
  await button(page, 'Create fleet').click();
  await sees(page, '1 agent.');

  await link(page, 'New config').click();
  await field(page, 'Name').fill('main');
  await write(page, aConfig('first'));
  await sees(card(page, 'Pipelines'), 'attributes');
  await sees(card(page, 'Coverage'), '1 of 1 agent');
  await button(page, 'Save version').click();
  await page.waitForURL('/fleets/web/configs/main');

  const dialog = await open(page, 'Roll out');
  await sees(dialog, 'This takes it to 1 agent');
  await dialog.getByText('Change the waves').click();
  await field(dialog, 'Soak').fill('0s');
  await sees(dialog, 'Soak 0s');
  await expectAccessible(page);
  await submit(dialog, 'Start rollout');

  await seesState(page, 'Completed');
  await expectAccessible(page);
  expect(agent.running).toBe(aConfig('first'));
});
