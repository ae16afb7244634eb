import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';
import { until } from '../../support/until.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome'];

export const SCREENS = { wide: { width: 1360, height: 860 }, phone: { width: 390, height: 844 } };

export function launchChromium() {
  // Whatever the browser would like to fetch for itself finds no host.
  const hosts = 'MAP localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';
  const args = ['--no-proxy-server', `--host-resolver-rules=${hosts}`];
  return chromium.launch({ executablePath: findChromium(), args });
}

function findChromium() {
  const { TIDEGATE_CHROMIUM, PATH = '' } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const found = (TIDEGATE_CHROMIUM ? [TIDEGATE_CHROMIUM] : onPath).find(isProgram);
  if (found) return found;
  const place = TIDEGATE_CHROMIUM ? `at ${TIDEGATE_CHROMIUM}` : 'on the PATH';
  throw new Error(`There is no Chromium ${place}. Install it, or name it in TIDEGATE_CHROMIUM.`);
}

function isProgram(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** A browser of its own, signed in as the holder of `token` if there is one. */
export async function openPage(
  browser,
  { origin, token, screen = 'wide', theme = 'light', ...options },
) {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: SCREENS[screen],
    colorScheme: theme,
    reducedMotion: 'reduce',
    locale: 'en-GB',
    ...options,
  });
  context.setDefaultTimeout(45_000);
  if (token)
    await context.request.post('/api/v1/sign-in', { data: { token }, failOnStatusCode: true });
  return context.newPage();
}

/** Waits until the page has its title, and no read or preview is left to arrive. */
export async function settled(page) {
  await page.locator('h1').waitFor({ state: 'attached' });
  // Two frames in a row, since one answer can give rise to the next read.
  const isCalm = `new Promise((resolve) => {
    const calm = () => !document.querySelector('[aria-busy=true]');
    const before = calm();
    requestAnimationFrame(() => requestAnimationFrame(() => resolve(before && calm())));
  })`;
  await until(() => page.evaluate(isCalm));
}
