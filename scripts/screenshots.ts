// Retakes the pictures in docs/images. With `--all FOLDER`, it takes every page in every look instead.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { aRepository } from '../test/support/git.js';
import { startPrivateServices } from '../test/support/services.js';
import { startStack } from '../test/support/stack.js';
import { until } from '../test/support/until.js';
import { launchChromium, openPage, SCREENS, settled } from '../test/ui/support/chromium.js';
import { BARE_PAGES, fleetPages, SCENE_SETTINGS, setScene } from '../test/ui/support/scene.js';

const THEMES = ['light', 'dark'];

const { values } = parseArgs({ options: { all: { type: 'string' } } });
const browser = await launchChromium();
const services = await startPrivateServices();
try {
  if (values.all) await takeAll(values.all);
  else await onStage(takeForDocs);
} finally {
  await Promise.all([browser.close(), services.stop()]);
}

async function onStage(take, { isEmpty = false } = {}) {
  const repository = aRepository(mkdtempSync(join(tmpdir(), 'tidegate-repository-')));
  const settings = isEmpty ? {} : { ...SCENE_SETTINGS, gitops: { url: repository.folder } };
  const stack = await startStack({ services, settings });
  let scene;
  try {
    scene = isEmpty ? undefined : await setScene(stack, repository);
    await take(stack.api, scene);
  } finally {
    await scene?.stop();
    await stack.stop();
    rmSync(repository.outer, { recursive: true, force: true });
  }
}

async function takeForDocs(api, { pages, rollout }) {
  await rollout.act('approve', { wave: 3 });
  await until(async () => (await rollout.get()).counts.soaking === 56);
  for (const theme of THEMES) {
    const shown = { rollout: pages.rollout, config: pages.config };
    await shoot(api, shown, { theme }, (name) => ({ path: `docs/images/${name}-${theme}.png` }));
  }
}

async function takeAll(folder) {
  async function inEveryLook(api, pages, fill) {
    for (const screen of ['wide', 'phone']) {
      for (const theme of THEMES) {
        const fileOf = (name) => join(folder, `${fill}-${screen}-${theme}`, `${name}.png`);
        await shoot(api, pages, { screen, theme }, (name) => ({
          path: fileOf(name),
          fullPage: true,
        }));
      }
    }
  }
  async function takeEmpty(api) {
    await inEveryLook({ origin: api.origin }, { 'sign-in': '/' }, 'empty');
    await inEveryLook(api, BARE_PAGES, 'empty');
    await api.post('/fleets', { name: 'edge' });
    await inEveryLook(api, fleetPages('edge'), 'empty');
  }
  await onStage(takeEmpty, { isEmpty: true });
  await onStage((api, { pages }) => inEveryLook(api, pages, 'full'));
}

async function shoot({ origin, token }, pages, look, optionsOf) {
  const page = await openPage(browser, { origin, token, ...look });
  for (const [name, address] of Object.entries(pages)) {
    await page.setViewportSize(SCREENS[look.screen ?? 'wide']);
    await page.goto(address);
    await settled(page);
    if (optionsOf(name).fullPage) await fitWindowToPage(page, look.screen);
    await page.screenshot(optionsOf(name));
    console.error(`✓ ${optionsOf(name).path}`);
  }
  await page.context().close();
}

/** An editor lays out only the lines that are within the window. */
async function fitWindowToPage(page, screen) {
  const height = await page.evaluate('document.documentElement.scrollHeight');
  await page.setViewportSize({ ...SCREENS[screen], height });
  await settled(page);
}
