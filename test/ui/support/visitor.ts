import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished } from 'vitest';
import { launchChromium, openPage, settled } from './chromium.js';

const SERIOUS = ['serious', 'critical'];

/**
 * One Chromium for all tests of a file. Returns `visit(user, options)`, which gives a page that is
 * signed in with that user's token. Its test fails on any console error, and on any request to
 * another host than `elsewhere`. The browser logs each refused request too: list those that are
 * meant as `refusals`.
 */
export function useBrowser(stack) {
  let browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());

  return async function visit(user, { refusals = [], elsewhere = [], ...options } = {}) {
    const { origin } = user ?? stack.api;
    const page = await openPage(browser, { origin, token: user?.token, ...options });
    const faults = watch(page, [origin, ...elsewhere], refusals);
    let lastText;
    onTestFailed(() => console.error(`The page at the end:\n${lastText}`));
    onTestFinished(async () => {
      lastText = await page.locator('body').innerText();
      const seen = [...faults];
      await page.context().close();
      expect(seen).toEqual([]);
    });
    return page;
  };
}

function watch(page, origins, refusals) {
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`A script opened a dialog: ${dialog.message()}`));
  page.on('request', (request) => {
    const isKnown = origins.some((origin) => request.url().startsWith(`${origin}/`));
    if (!isKnown) faults.push(`It loaded ${request.url()}`);
  });
  page.on('console', (message) => {
    const isMeant = refusals.some((status) => isRefusal(message.text(), status));
    if (message.type() !== 'error' || isMeant) return;
    faults.push(`${message.text()} (${message.location().url})`);
  });
  return faults;
}

function isRefusal(text, status) {
  return text.startsWith('Failed to load resource') && text.includes(String(status));
}

export async function expectAccessible(page) {
  await settled(page);
  if (!(await page.evaluate('"axe" in window'))) await page.evaluate(axe.source);
  const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"] })');
  const findings = violations
    .filter(({ impact }) => SERIOUS.includes(impact))
    .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\n${node.failureSummary}`));
  expect(findings, page.url()).toEqual([]);
}

export async function expectNoSidewaysScroll(page) {
  const excess = await page.evaluate('document.documentElement.scrollWidth - innerWidth');
  expect(excess, page.url()).toBeLessThanOrEqual(0);
}
