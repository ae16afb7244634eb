import type { Session } from './session.js';

/**
 * The first is long enough for ten thousand offers. A gateway that needs more is short of processor
 * time, and goes on in short ones, so that the answers to each do not keep its lease waiting.
 */
const SLICE_MS = { first: 500, later: 50 };

/** Sends to many sessions without holding the event loop for all of that time. */
export class PushQueue {
  private readonly waiting = new Set<Session>();
  private isScheduled = false;

  constructor(private readonly send: (session: Session) => void) {}

  add(session: Session): void {
    this.waiting.add(session);
  }

  /** Begins at once. What does not fit into one slice follows in the next turns. */
  run(): void {
    if (!this.isScheduled) this.sendFor(SLICE_MS.first);
  }

  private sendFor(millis: number): void {
    const endsAt = performance.now() + millis;
    for (const session of this.waiting) {
      if (performance.now() > endsAt) return this.schedule();
      this.waiting.delete(session);
      this.send(session);
    }
  }

  private schedule(): void {
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      this.sendFor(SLICE_MS.later);
    });
  }
}
