/** Counts events by key. Each count is forgotten a fixed time after its first event. */
export class Tally {
  /** Oldest first. */
  private readonly counts = new Map<string, { count: number; until: number }>();

  constructor(private readonly windowMs: number) {}

  /** Returns the count, this event included. */
  add(key: string): number {
    const now = performance.now();
    for (const [oldest, { until }] of this.counts) {
      if (until > now) break;
      this.counts.delete(oldest);
    }
    const entry = this.counts.get(key) ?? { count: 0, until: now + this.windowMs };
    this.counts.set(key, entry);
    return ++entry.count;
  }

  forget(key: string): void {
    this.counts.delete(key);
  }
}
