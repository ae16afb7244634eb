import { Client, Connection } from '@temporalio/client';

const SCHEDULES = ['upkeep', 'releases'];
const DEADLINE_MS = 10_000;

/** Left behind, they would fire until the run ends, on the Temporal that all later tests share. */
export async function dropSchedules(address, taskQueue) {
  const connection = Connection.lazy({ address });
  const { schedule } = new Client({ connection });
  const drop = (name) => schedule.getHandle(`${name}/${taskQueue}`).delete();
  // A stack without a worker has none, and a test may have killed its Temporal.
  await connection.withDeadline(Date.now() + DEADLINE_MS, () =>
    Promise.allSettled(SCHEDULES.map(drop)),
  );
  await connection.close();
}
