import { test } from 'vitest';
import { endOfLogs } from './stack.js';

/**
 * Returns a `test` whose tests run side by side on one stack, for those that mostly wait. Vitest's
 * global hooks cannot tell such tests apart, so each gets a view of the stack with its own.
 */
export function scenarios(stack) {
  return (title, run) =>
    test.concurrent(title, (context) => {
      context.onTestFailed(() => console.error(endOfLogs(stack)));
      return run({ ...stack, test: context });
    });
}
