import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useRepository } from '../support/git.js';
import { useStack } from '../support/stack.js';
import { settled } from './support/chromium.js';
import { BARE_PAGES, SCENE_SETTINGS, setScene } from './support/scene.js';
import { button, sees } from './support/steps.js';
import { expectAccessible, expectNoSidewaysScroll, useBrowser } from './support/visitor.js';

const TOUR_MS = 300_000;
const LOOKS = [
  { screen: 'wide', theme: 'light' },
  { screen: 'phone', theme: 'dark' },
];

const repository = useRepository();
const stack = useStack({ settings: { ...SCENE_SETTINGS, gitops: repository.settings } });
const visit = useBrowser(stack);

async function tour(pages, look) {
  const page = await visit(stack.api, look);
  for (const address of Object.values(pages)) {
    await page.goto(address);
    await expectAccessible(page);
    await expectNoSidewaysScroll(page);
    expect(await page.getByRole('alert').allInnerTexts(), address).toEqual([]);
  }
}

test('every page of a new server is accessible', () => tour(BARE_PAGES, LOOKS[0]), TOUR_MS);

describe('a server in use', () => {
  let scene;
  beforeAll(async () => {
    scene = await setScene(stack, repository);
  });
  afterAll(() => scene?.stop());

  test.each(LOOKS)(
    'every page is accessible and fits: $screen, $theme',
    (look) => tour(scene.pages, look),
    TOUR_MS,
  );

  test('a Bridge is marked, and has no restart', async () => {
    const page = await visit(stack.api);
    await page.goto(scene.pages.bridge);
    await sees(page.locator('.page-title'), /^Bridge$/);
    await button(page, 'Edit').waitFor();
    expect(await button(page, 'Restart').count()).toBe(0);
  });

  test('the editor and the graph load only on pages that show them', async () => {
    const page = await visit(stack.api);
    const scripts = new Set();
    page.on('request', (request) =>
      scripts.add(/assets\/(\w+)-.*\.js$/.exec(request.url())?.[1] ?? 'index'),
    );
    for (const name of ['overview', 'agents', 'fleet', 'audit']) {
      await page.goto(scene.pages[name]);
      await settled(page);
    }
    expect([...scripts]).toEqual(['index']);

    await page.goto(scene.pages.config);
    await settled(page);
    expect([...scripts]).toEqual(expect.arrayContaining(['editor', 'graph']));
  });

  test.each([
    '/agents/none',
    '/fleets/none',
    '/fleets/edge/configs/none',
    '/rollouts/none',
    '/proposals/none',
    '/versions/none',
  ])('%s says that there is no such thing', async (address) => {
    const page = await visit(stack.api, { refusals: [404] });
    await page.goto(address);
    expect(await page.getByRole('alert').innerText()).toContain('none');
    await expectAccessible(page);
  });
});
