// What a user does, in a user's words. `place` is a page, or a part of one.
import { expect } from 'vitest';
import { expectAccessible } from './visitor.js';

const MOST_TABS = 60;

export const button = (place, name) => place.getByRole('button', { name, exact: true });
export const link = (place, name) => place.getByRole('link', { name, exact: true });
export const field = (place, name) => place.getByLabel(name, { exact: true });
export const card = (page, name) => page.getByRole('region', { name, exact: true });
export const wave = (page, number) => page.getByRole('listitem', { name: `Wave ${number}` });

export function sees(place, text) {
  return place.getByText(text).filter({ visible: true }).first().waitFor();
}

/** Waits for a word beside the page's title. */
export function seesState(page, word) {
  return page.locator('.page-title').getByText(word, { exact: true }).waitFor();
}

/** Presses a button, and returns its dialog once axe has passed it. */
export async function open(page, name, place = page) {
  await button(place, name).click();
  const dialog = page.getByRole('dialog');
  await dialog.waitFor();
  await expectAccessible(page);
  return dialog;
}

export async function submit(dialog, verb) {
  await button(dialog, verb).click();
  await dialog.waitFor({ state: 'detached' });
}

export async function confirm(page, name, verb = name) {
  await submit(await open(page, name), verb);
}

/** Replaces all text in the config editor. */
export async function write(page, text) {
  await page.getByRole('textbox', { name: 'Config', exact: true }).click();
  await page.keyboard.press('ControlOrMeta+A');
  await page.keyboard.insertText(text);
}

export async function editorText(page) {
  const editor = page.getByRole('textbox', { name: 'Config', exact: true });
  await editor.waitFor();
  return (await editor.locator('.cm-line').allTextContents()).join('\n');
}

export async function tabTo(page, control) {
  await control.waitFor();
  const hasFocus = () => control.evaluate((element) => element.matches(':focus-visible'));
  for (let tabs = 0; tabs < MOST_TABS && !(await hasFocus()); tabs++)
    await page.keyboard.press('Tab');
  expect(await hasFocus(), 'The keyboard reaches it').toBe(true);
}

/** Why a control cannot be used, as a screen reader would say it. Null if it can be. */
export function refusalOf(control) {
  return control.evaluate((element) => {
    const reason = element.ownerDocument.getElementById(element.getAttribute('aria-describedby'));
    return element.ariaDisabled === 'true' ? (reason?.textContent ?? 'busy') : null;
  });
}
