import type { Session } from './session.js';

const LOOK_EVERY_MS = 50;
const LONGEST_SLICE_MS = 2000;
/** With less than this share of a core, a gateway is starved. */
const LEAST_SHARE = 0.4;
/** A starved gateway waits while this many offers are unanswered, unless the answers pause that long. */
const WINDOW = { offers: 1000, patienceMs: 1000 };

/**
 * Sends to many sessions. A starved gateway sends no faster than it can take the answers, since each
 * of its queries would wait behind those, and its lease would lapse.
 */
export class PushQueue {
  private readonly waiting = new Set<Session>();
  private readonly unanswered = new Set<Session>();
  /** When an offer was last sent or answered. */
  private activeAt = 0;
  /** Once found, it holds until all are sent. */
  private isStarved = false;
  private pause: NodeJS.Timeout | undefined;

  /** `send` returns whether it has made an offer. */
  constructor(private readonly send: (session: Session) => boolean) {}

  add(session: Session): void {
    this.waiting.add(session);
  }

  noteAnswer(session: Session): void {
    if (this.unanswered.delete(session)) this.activeAt = performance.now();
  }

  run(): void {
    if (this.pause) return;
    if (!this.isStarved) this.sendFreely();
    if (this.isStarved) this.fillWindow();
    if (this.waiting.size > 0) return this.resumeIn(this.isStarved ? LOOK_EVERY_MS : 0);
    this.isStarved = false;
    this.unanswered.clear();
  }

  private sendFreely(): void {
    const [beganAt, cpuBefore] = [performance.now(), process.cpuUsage()];
    let elapsedMs = 0;
    while (this.waiting.size > 0 && !this.isStarved && elapsedMs < LONGEST_SLICE_MS) {
      const lookAt = performance.now() + LOOK_EVERY_MS;
      this.sendWhile(() => this.activeAt < lookAt);
      elapsedMs = performance.now() - beganAt;
      const { user, system } = process.cpuUsage(cpuBefore);
      this.isStarved = (user + system) / 1000 < LEAST_SHARE * elapsedMs;
    }
  }

  private fillWindow(): void {
    // Then it is the agents that are slow, and they must not hold up the others.
    if (performance.now() - this.activeAt > WINDOW.patienceMs) this.unanswered.clear();
    this.sendWhile(() => this.unanswered.size < WINDOW.offers);
  }

  private sendWhile(mayGoOn: () => boolean): void {
    for (const session of this.waiting) {
      if (!mayGoOn()) return;
      this.waiting.delete(session);
      if (this.send(session)) this.unanswered.add(session);
      this.activeAt = performance.now();
    }
  }

  private resumeIn(millis: number): void {
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.run();
    }, millis).unref();
  }
}
