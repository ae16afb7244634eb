import { setTimeout as delay } from 'node:timers/promises';

export const PATIENCE_MS = 600_000;
const SHORTEST_PAUSE_MS = 100;

/** Rests at least as long as it took to ask, so that asking does not become the load. */
export async function until(condition) {
  const deadline = performance.now() + PATIENCE_MS;
  for (let askedAt = performance.now(); !(await condition()); askedAt = performance.now()) {
    if (askedAt > deadline) throw new Error(`This never came true: ${condition}`);
    await delay(Math.max(SHORTEST_PAUSE_MS, performance.now() - askedAt));
  }
}
