import { setTimeout as delay } from 'node:timers/promises';

const INTERVAL_MS = 25;

/** Answers whether the condition came true in time. */
export async function pollUntil(
  condition: () => Promise<boolean>,
  timeoutMs: number,
): Promise<boolean> {
  const deadline = performance.now() + timeoutMs;
  while (!(await condition())) {
    if (performance.now() >= deadline) return false;
    await delay(INTERVAL_MS);
  }
  return true;
}
