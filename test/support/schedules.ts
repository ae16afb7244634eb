import { connectTemporal, withDeadline } from '../../src/server/temporal.js';

const SCHEDULES = ['upkeep', 'retention', 'gitops', 'releases'];

/** Left behind, they would fire until the run ends, on the Temporal that all later tests share. */
export async function dropSchedules(address, taskQueue) {
  const client = connectTemporal({ temporal: { address, namespace: 'default' } });
  const drop = (name) => client.schedule.getHandle(`${name}/${taskQueue}`).delete();
  // A stack without a worker has none, and a test may have killed its Temporal.
  await withDeadline(client, () => Promise.allSettled(SCHEDULES.map(drop)));
  await client.connection.close();
}
