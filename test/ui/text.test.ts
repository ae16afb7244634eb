import { expect, test } from 'vitest';
import { aChangelog, useFixtures } from '../support/changelogs.js';
import { aConfig } from '../support/configs.js';
import { aFleet } from '../support/fleet.js';
import { useStack } from '../support/stack.js';
import { settled } from './support/chromium.js';
import { button, card, link, sees } from './support/steps.js';
import { useBrowser } from './support/visitor.js';

const markup = (id) => `<img id="planted" src=${id} onerror=alert(1)>`;

const fixtures = await useFixtures({
  'core-CHANGELOG.md': aChangelog({
    '0.166.0': {
      breaking: [
        `\`exporter/debug\`: Drop ${markup('changelog')} (#7)`,
        '`receiver/zipkin`: Listen elsewhere (#8)',
      ],
    },
    '0.165.0': {},
  }),
  'contrib-CHANGELOG.md': aChangelog({ '0.166.0': {}, '0.165.0': {} }),
});
const stack = useStack({ settings: { releases: { fixtures } } });
const visit = useBrowser(stack);

async function expectText(page, address, ids) {
  await page.goto(address);
  for (const id of ids) await sees(page, markup(id));
  await settled(page);
  expect(await page.locator('#planted').count(), address).toBe(0);
}

test('markup in a name, an attribute, an error, a config or a reason shows as text', async () => {
  const options = { hostName: markup('name'), attributes: { [markup('key')]: markup('value') } };
  const fleet = await aFleet(stack, { agents: [options], running: 'old' });
  const [agent] = fleet.agents;
  const rollout = await fleet.rollOut(aConfig('new', `fail ${markup('error')}`), {
    onFailure: 'pause',
  });
  await rollout.reaches('paused');
  await rollout.act('rollback', { reason: markup('reason') });
  await rollout.reaches('rolled_back');
  agent.setHealth(false, markup('health'));
  const page = await visit(stack.api);

  await expectText(page, '/', ['health', 'name']);
  await expectText(page, '/agents', ['name']);
  await expectText(page, `/agents/${agent.id}`, ['name', 'key', 'value', 'health']);
  await expectText(page, rollout.path, ['error', 'name', 'reason']);
  await expectText(page, `${fleet.path}/configs/main`, ['error']);
  await expectText(page, '/audit', ['reason']);
});

test("a release's banner leads to its impact, in which a changelog's markup shows as text", async () => {
  const fleet = await aFleet(stack, { agents: 2, running: 'old' });
  await stack.api.post('/releases/actions/refresh', {});
  const page = await visit(stack.api);
  await page.goto('/');
  await sees(page, 'New collector version: 0.166.0');
  await link(page, 'See what breaks').click();

  await sees(page, `From 0.165.0 to 0.166.0: 1 change to components that ${fleet.name} uses`);
  await sees(card(page, 'In this fleet’s configs (1)'), 'debug in main, line 10');
  await sees(card(page, 'For the fleet file'), 'version: 0.166.0');
  expect(await page.content()).not.toContain('zipkin');
  await expectText(page, '/releases', ['changelog']);
  await expectText(page, '/releases/compare', ['changelog']);

  await page.goto('/');
  await button(page, 'Acknowledge').click();
  await page.getByText('New collector version').waitFor({ state: 'detached' });
  const { items } = await stack.api.get('/releases?acknowledged=true');
  expect(items).toMatchObject([{ version: '0.166.0', acknowledgedBy: 'admin' }]);
});
