import { Client, Connection } from '@temporalio/client';

/** Once the workflow has ended, the events of each of its runs. */
export async function historiesOf(temporalAddress, workflowId) {
  const connection = await Connection.connect({ address: temporalAddress });
  const { workflow } = new Client({ connection });
  try {
    await workflow.getHandle(workflowId).result();
    const runs = [];
    for await (const { runId } of workflow.list({ query: `WorkflowId = '${workflowId}'` })) {
      runs.push((await workflow.getHandle(workflowId, runId).fetchHistory()).events);
    }
    if (runs.length === 0) throw new Error(`Temporal does not list ${workflowId}.`);
    return runs;
  } finally {
    await connection.close();
  }
}
