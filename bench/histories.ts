import { Client, Connection } from '@temporalio/client';

/** Once the workflow has ended, the events of each run, back from the last one to the first. */
export async function historiesOf(temporalAddress, workflowId) {
  const connection = await Connection.connect({ address: temporalAddress });
  const { workflow } = new Client({ connection });
  try {
    await workflow.getHandle(workflowId).result();
    const runs = [];
    let runId;
    do {
      const { events } = await workflow.getHandle(workflowId, runId).fetchHistory();
      runs.push(events);
      runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
    } while (runId);
    return runs;
  } finally {
    await connection.close();
  }
}
