import { setTimeout as delay } from 'node:timers/promises';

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
export async function eventually(assertions) {
  const deadline = performance.now() + PATIENCE_MS;
  for (let tries = 1; ; tries++) {
    try {
      return await assertions();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await delay(Math.min(20 + 25 * tries, 300));
  }
}
