import type { Session } from './session.js';

/** Long enough for ten thousand offers, and short enough for the lease to be renewed in between. */
const SLICE_MS = 500;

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
    const endsAt = performance.now() + SLICE_MS;
    for (const session of this.waiting) {
      if (performance.now() > endsAt) return this.schedule();
      this.waiting.delete(session);
      this.send(session);
    }
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(() => {
      this.isScheduled = false;
      this.run();
    });
  }
}
