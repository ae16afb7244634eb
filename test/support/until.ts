import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'vitest';

const PATIENCE_MS = 45_000;
/** A workflow takes dozens of steps in turn, and each waits for the cores that all tests share. */
const WORKFLOW_PATIENCE_MS = 120_000;

/** Waits until `condition` gives something truthy, and returns that. */
export function until(condition) {
  return eventually(async () => {
    const result = await condition();
    if (!result) throw new Error(`This never came true: ${condition}`);
    return result;
  });
}

/** Repeats `assertions` until they hold, ever less often, so that waiting starves no server. */
export async function eventually(assertions, { patienceMs = PATIENCE_MS } = {}) {
  const deadline = performance.now() + patienceMs;
  for (let tries = 1; ; tries++) {
    try {
      return await assertions();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await delay(Math.min(20 + 25 * tries, 300));
  }
}

/** Waits until the rollout or proposal that `read` gives has this state, or these fields. */
export function workflowReaches(read, expected) {
  const fields = typeof expected === 'string' ? { state: expected } : expected;
  const isThere = async () => {
    const shown = await read();
    expect(shown, shown.reason).toMatchObject(fields);
    return shown;
  };
  return eventually(isThere, { patienceMs: WORKFLOW_PATIENCE_MS });
}
