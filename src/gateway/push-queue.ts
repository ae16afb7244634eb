import type { Session } from './session.js';

const LOOK_EVERY_MS = 50;
const LONGEST_SLICE_MS = 2000;
/** With less than this share of a core, a gateway is starved. */
const LEAST_SHARE = 0.4;
/** The answers to a slice take about four times as long as the slice. */
const STARVED_PAUSE_MS = 4 * LOOK_EVERY_MS;

/**
 * Sends to many sessions. A starved gateway sends no faster than it can take the answers, since each
 * of its queries would wait behind those, and its lease would lapse.
 */
export class PushQueue {
  private readonly waiting = new Set<Session>();
  private pause: NodeJS.Timeout | undefined;

  constructor(private readonly send: (session: Session) => void) {}

  add(session: Session): void {
    this.waiting.add(session);
  }

  run(): void {
    if (this.pause) return;
    const [beganAt, cpuBefore] = [performance.now(), process.cpuUsage()];
    while (this.sendUntil(performance.now() + LOOK_EVERY_MS)) {
      const elapsedMs = performance.now() - beganAt;
      const { user, system } = process.cpuUsage(cpuBefore);
      if ((user + system) / 1000 < LEAST_SHARE * elapsedMs) return this.resumeIn(STARVED_PAUSE_MS);
      if (elapsedMs > LONGEST_SLICE_MS) return this.resumeIn(0);
    }
  }

  /** Returns whether any are left. */
  private sendUntil(time: number): boolean {
    for (const session of this.waiting) {
      this.waiting.delete(session);
      this.send(session);
      if (performance.now() > time) break;
    }
    return this.waiting.size > 0;
  }

  private resumeIn(millis: number): void {
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.run();
    }, millis).unref();
  }
}
