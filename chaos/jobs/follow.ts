import { setTimeout as delay } from 'node:timers/promises';
import { say } from '../say.js';

const LOOK_EVERY_MS = 500;
/** A wait that ends in time breaks no promise, and is still worth knowing of. */
const REMARK_EVERY_MS = 45_000;

/** Reads a rollout or a proposal until it has ended or `isThere`, and returns it. */
export async function follow({ requester, standings }, path, isThere = () => false) {
  let remarkedAt = performance.now();
  for (;;) {
    const shown = await requester.get(path);
    if (!shown) throw new Error(`${path} was acknowledged, and is gone.`);
    standings.set(path, `${path} is ${shown.state}: ${shown.reason}`);
    if (shown.endedAt) standings.delete(path);
    if (shown.endedAt || isThere(shown)) return shown;

    if (performance.now() - remarkedAt > REMARK_EVERY_MS) {
      say(`  ${standings.get(path)}`);
      remarkedAt = performance.now();
    }
    await delay(LOOK_EVERY_MS);
  }
}
