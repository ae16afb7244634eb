import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import { recordedHistories } from '../support/histories.js';

// A workflow that is running during an upgrade replays its history on the new code. To add this
// release's, set RECORD_HISTORIES=<version> and run the tests that call `recordIfAsked`.

const codePath = fileURLToPath(new URL('../../dist/workflows.bundle.js', import.meta.url));

test('every recorded history replays on this build', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const recorded = await recordedHistories();
  const histories = recorded.map(({ name, history }) => ({ workflowId: name, history }));

  const outcomes = {};
  const replays = Worker.runReplayHistories({ workflowBundle: { codePath } }, histories);
  for await (const { workflowId, error } of replays) outcomes[workflowId] = error ?? 'replayed';

  expect(recorded.length).toBeGreaterThanOrEqual(4);
  expect(outcomes).toEqual(Object.fromEntries(recorded.map(({ name }) => [name, 'replayed'])));
});
