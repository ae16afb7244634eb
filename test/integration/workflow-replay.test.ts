import { fileURLToPath } from 'node:url';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { expect, test } from 'vitest';
import * as workflows from '../../src/workflows/index.js';
import { recordedHistories } from '../support/histories.js';

// A workflow that is running during an upgrade replays its history on the new code. To add this
// release's, set RECORD_HISTORIES=<version> and run the tests that call `recordIfAsked`.

const codePath = fileURLToPath(new URL('../../dist/workflows.bundle.js', import.meta.url));

test('every workflow has a recorded history', async () => {
  const typeOf = ({ history }) =>
    history.events[0].workflowExecutionStartedEventAttributes.workflowType.name;

  const recorded = new Set((await recordedHistories()).map(typeOf));

  expect([...recorded].sort()).toEqual(Object.keys(workflows).sort());
});

test('every recorded history replays on this build', async () => {
  Runtime.install({ logger: new DefaultLogger('ERROR') });
  const recorded = await recordedHistories();
  const histories = recorded.map(({ name, history }) => ({ workflowId: name, history }));

  // As if this build had changed a workflow's calls. It shows that a replay can fail.
  const upkeep = JSON.stringify(histories.find((each) => /upkeep/.test(each.workflowId)).history);
  const history = JSON.parse(upkeep.replace('expireAgents', 'otherActivity'));
  histories.push({ workflowId: 'diverging', history });

  const outcomes = {};
  const replays = Worker.runReplayHistories({ workflowBundle: { codePath } }, histories);
  for await (const { workflowId, error } of replays) outcomes[workflowId] = error ?? 'replayed';

  expect(outcomes).toEqual({
    ...Object.fromEntries(recorded.map(({ name }) => [name, 'replayed'])),
    diverging: expect.objectContaining({ name: 'DeterminismViolationError' }),
  });
});
