import { setTimeout as delay } from 'node:timers/promises';

const LOOK_EVERY_MS = 500;

/** Reads a rollout or a proposal until it has ended or `isThere`, and returns it. */
export async function follow({ requester, standings }, path, isThere = () => false) {
  for (;;) {
    const shown = await requester.get(path);
    if (!shown) throw new Error(`${path} was acknowledged, and is gone.`);
    standings.set(path, `${path} is ${shown.state}: ${shown.reason}`);
    if (shown.endedAt) standings.delete(path);
    if (shown.endedAt || isThere(shown)) return shown;
    await delay(LOOK_EVERY_MS);
  }
}
