import { setTimeout as delay } from 'node:timers/promises';
import { vi } from 'vitest';

const PATIENCE_MS = 45_000;

/** Waits until `condition` gives something truthy, and returns that. */
export function until(condition) {
  return eventually(async () => {
    const result = await condition();
    if (!result) throw new Error(`This never came true: ${condition}`);
    return result;
  });
}

/** Repeats `assertions` until they hold, ever less often, so that waiting starves no server. */
export function eventually(assertions) {
  let tries = 0;
  const attempt = async () => {
    if (tries > 0) await delay(Math.min(25 * tries, 300));
    tries += 1;
    return assertions();
  };
  return vi.waitFor(attempt, { timeout: PATIENCE_MS, interval: 20 });
}
