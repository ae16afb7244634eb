import { vi } from 'vitest';

const PATIENCE = { timeout: 45_000, interval: 40 };

/** Waits until `condition` gives something truthy, and returns that. */
export function until(condition) {
  return eventually(async () => {
    const result = await condition();
    if (!result) throw new Error(`This never came true: ${condition}`);
    return result;
  });
}

/** Repeats `assertions` until they hold. */
export function eventually(assertions) {
  return vi.waitFor(assertions, PATIENCE);
}
