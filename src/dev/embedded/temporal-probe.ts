import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { defineSearchAttributeKey } from '@temporalio/common';
import { SEARCH_ATTRIBUTES } from '../../domain/rollout/standing.js';

export const KEYWORD_ATTRIBUTES = Object.values(SEARCH_ATTRIBUTES);

const PROBE = 'tidegate-readiness';
const TIMEOUT_MS = 5000;

export function serverVersionAt(address: string): Promise<string> {
  return withConnection(address, async (connection) => {
    const { serverVersion } = await connection.workflowService.getSystemInfo({});
    return serverVersion;
  });
}

/**
 * The server reports itself healthy before all its parts know the namespace and the search
 * attributes. Only starting a workflow that uses both proves that they do.
 */
export function startProbeWorkflow(address: string): Promise<void> {
  return withConnection(address, async (connection) => {
    const client = new Client({ connection });
    const probe = await client.workflow.start(PROBE, {
      workflowId: `${PROBE}/${randomUUID()}`,
      taskQueue: PROBE,
      workflowExecutionTimeout: '1 minute',
      typedSearchAttributes: KEYWORD_ATTRIBUTES.map((name) => ({
        key: defineSearchAttributeKey(name, 'KEYWORD'),
        value: PROBE,
      })),
    });
    await connection.workflowService.deleteWorkflowExecution({
      namespace: client.options.namespace,
      workflowExecution: { workflowId: probe.workflowId },
    });
  });
}

async function withConnection<Result>(
  address: string,
  use: (connection: Connection) => Promise<Result>,
): Promise<Result> {
  // Without the retrying interceptor, a refusal comes back at once, and the caller decides.
  const connection = Connection.lazy({ address, interceptors: [] });
  try {
    return await connection.withDeadline(Date.now() + TIMEOUT_MS, () => use(connection));
  } finally {
    await connection.close();
  }
}
