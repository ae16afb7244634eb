import type { Session } from './session.js';

const LOOK_EVERY_MS = 50;
const LONGEST_SLICE_MS = 2000;
/** With less than this share of a core, for that long, a gateway is starved. */
const STARVED = { share: 0.4, forMs: 200 };
/** A starved gateway leaves at most this many offers unanswered, and waits that long for each. */
const WINDOW = { offers: 1000, patienceMs: 3000 };

/**
 * Sends to many sessions. A starved gateway sends no faster than it can take and store the answers,
 * since each of its queries would wait behind those, and its lease would lapse.
 */
export class PushQueue {
  private readonly waiting = new Set<Session>();
  /** When each was sent its offer, the oldest first. */
  private readonly unanswered = new Map<Session, number>();
  /** Once found, it holds until all are sent. */
  private isStarved = false;
  private pause: NodeJS.Timeout | undefined;

  constructor(
    /** Returns whether it has made an offer. */
    private readonly send: (session: Session) => boolean,
    private readonly areWritesBehind: () => boolean,
  ) {}

  add(session: Session): void {
    this.waiting.add(session);
  }

  /** Whether its offer has to wait for its turn, and so must not go with a heartbeat's reply. */
  holdsBack(session: Session): boolean {
    return this.isStarved && session.link.transport === 'websocket' && this.waiting.has(session);
  }

  noteAnswer(session: Session): void {
    this.unanswered.delete(session);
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
      this.sendWhile(() => performance.now() < lookAt);
      elapsedMs = performance.now() - beganAt;
      const { user, system } = process.cpuUsage(cpuBefore);
      const share = (user + system) / 1000 / elapsedMs;
      this.isStarved = elapsedMs >= STARVED.forMs && share < STARVED.share;
    }
  }

  private fillWindow(): void {
    for (const [session, sentAt] of this.unanswered) {
      if (performance.now() - sentAt < WINDOW.patienceMs) break;
      this.unanswered.delete(session);
    }
    if (!this.areWritesBehind()) this.sendWhile(() => this.unanswered.size < WINDOW.offers);
  }

  private sendWhile(mayGoOn: () => boolean): void {
    for (const session of this.waiting) {
      if (!mayGoOn()) return;
      this.waiting.delete(session);
      const isNewlyAwaited = this.send(session) && !this.unanswered.has(session);
      if (isNewlyAwaited) this.unanswered.set(session, performance.now());
    }
  }

  private resumeIn(millis: number): void {
    this.pause = setTimeout(() => {
      this.pause = undefined;
      this.run();
    }, millis).unref();
  }
}
