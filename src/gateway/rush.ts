/** It is a rush once this many have arrived without the work catching up. */
const ARRIVALS = 200;
/** A rollout's next wave takes some seconds to begin, unless the last one soaks. */
const PATIENCE = {
  atOnce: { lullMs: 1500, longestMs: 30_000 },
  inWaves: { lullMs: 10_000, longestMs: 120_000 },
};

export type Spread = keyof typeof PATIENCE;

/** Tells when a change is spreading, so that work that can wait leaves the processor to it. */
export class Rush {
  private arrivals = 0;
  private beganAt = 0;
  private endsAt = 0;
  private isOverruled = false;

  /** How much longer to wait, unless more arrive. */
  get leftMs(): number {
    if (this.arrivals < ARRIVALS || this.isOverruled) return 0;
    return Math.max(0, this.endsAt - performance.now());
  }

  noteArrival(spread: Spread): void {
    const now = performance.now();
    const { lullMs, longestMs } = PATIENCE[spread];
    if (this.arrivals++ === 0) this.beganAt = now;
    this.endsAt = Math.min(now + lullMs, this.beganAt + longestMs);
  }

  /** All the work is done, so what arrives next may wait anew. */
  end(): void {
    this.arrivals = 0;
  }

  /** For good. */
  overrule(): void {
    this.isOverruled = true;
  }
}
