import { setTimeout as delay } from 'node:timers/promises';

const LOOK_EVERY_MS = 100;
/** Shorter than the patience of clients and load balancers. */
const LONGEST_WAIT_MS = 20_000;

/** Reads until a worker has done its part. After 20 seconds it returns what it last read. */
export async function readUntil<State>(
  read: () => Promise<State>,
  isDone: (state: State) => boolean,
): Promise<State> {
  const deadline = performance.now() + LONGEST_WAIT_MS;
  let state = await read();
  while (!isDone(state) && performance.now() < deadline) {
    await delay(LOOK_EVERY_MS);
    state = await read();
  }
  return state;
}
