import type { Client } from '@temporalio/client';
import { expectAnswer, expectPostgres } from '../server/readiness.js';
import type { RoleContext } from '../server/role.js';
import { withDeadline } from '../server/temporal.js';
import type { Poller } from './poller.js';

/** `temporal` is the client that empties the outbox. Each poller has a connection of its own. */
export async function checkWorker(
  { database, settings }: RoleContext,
  temporal: Client,
  pollers: Poller[],
): Promise<void> {
  const { namespace } = settings.temporal;
  const ask = (): Promise<object> => temporal.workflowService.describeNamespace({ namespace });
  await Promise.all([
    expectPostgres(database),
    expectAnswer('Temporal', withDeadline(temporal, ask)),
    ...pollers.map((poller) => poller.check()),
  ]);
}
