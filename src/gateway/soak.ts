import type { Trial } from '../domain/agent/status.js';
import type { Session } from './session.js';
import type { WriteBehind } from './write-behind.js';

/** A long soak is written down this often, which is the most that a crash can lose of it. */
const CHECKPOINT_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

type Written = 'writtenSoakMs' | 'writtenUpgradeSoakMs';

/** A soak ends only with a sign of life, so a socket is pinged when the time is up. */
export function watchSoaks(session: Session, writeBehind: WriteBehind, now: Date): void {
  const { status, orders } = session;
  clearTimeout(session.soakTimer);
  session.soakTimer = undefined;

  function leftOf(
    trial: Trial | null,
    needed: number | null | undefined,
    written: Written,
  ): number {
    const soakedMs = trial?.soakedMs ?? null;
    if (needed == null || soakedMs === null) return Infinity;
    if (soakedMs < session[written]) session[written] = 0;
    const isDone = soakedMs >= needed;
    const isCheckpoint = isDone || soakedMs - session[written] >= CHECKPOINT_MS;
    if (isCheckpoint && session[written] < needed) writeBehind.mark(session);
    return isDone ? Infinity : needed - soakedMs;
  }

  const leftMs = Math.min(
    leftOf(status, orders?.soakMs, 'writtenSoakMs'),
    leftOf(status.upgrade, orders?.upgrade?.soakMs, 'writtenUpgradeSoakMs'),
  );
  if (leftMs === Infinity) return;
  const silentMs = now.getTime() - status.seenAt.getTime();
  const waitMs = Math.min(Math.max(0, leftMs - silentMs), LONGEST_TIMER_MS - 1);
  session.soakTimer = setTimeout(() => session.link.ping(), waitMs + 1);
}
