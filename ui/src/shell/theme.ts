import { recall, remember } from '../session/storage';

type Theme = 'light' | 'dark';

const systemTheme = (): Theme =>
  matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';

export function applySavedTheme(): void {
  document.documentElement.dataset.theme = recall<Theme>('theme') ?? 'system';
}

/** Switching back to what the system has follows the system again. */
export function switchTheme(): void {
  const next = (recall<Theme>('theme') ?? systemTheme()) === 'dark' ? 'light' : 'dark';
  remember('theme', next === systemTheme() ? undefined : next);
  applySavedTheme();
}
