import type { Client } from '@temporalio/client';
import { expectAnswer, expectPostgres } from '../server/readiness.js';
import type { RoleContext } from '../server/role.js';
import { pingTemporal } from '../server/temporal.js';
import type { Poller } from './poller.js';

/** `temporal` is the client that empties the outbox. Each poller has a connection of its own. */
export function addWorkerChecks(
  { database, settings, probes }: RoleContext,
  temporal: Client,
  pollers: Poller[],
): void {
  probes.require('worker', async () => {
    for (const poller of pollers) poller.connectionInUse();
    await expectPostgres(database);
  });
  probes.requireOfRoleAlone('worker', async () => {
    const connections = [temporal.connection, ...pollers.map((each) => each.connectionInUse())];
    const answers = connections.map((connection) => pingTemporal(connection, settings));
    await expectAnswer('Temporal', Promise.all(answers));
  });
}
