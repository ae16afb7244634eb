/** It is a rush once this many have arrived without the work catching up. */
const ARRIVALS = 200;
const LULL_MS = 1500;
const LONGEST_MS = 10_000;

/** Tells when a change is spreading, so that work that can wait leaves the processor to it. */
export class Rush {
  private arrivals = 0;
  private beganAt = 0;
  private lastAt = -Infinity;
  private isOverruled = false;

  /** How much longer to wait, unless more arrive. */
  get leftMs(): number {
    if (this.arrivals < ARRIVALS || this.isOverruled) return 0;
    const endsAt = Math.min(this.lastAt + LULL_MS, this.beganAt + LONGEST_MS);
    return Math.max(0, endsAt - performance.now());
  }

  noteArrival(): void {
    if (this.arrivals++ === 0) this.beganAt = performance.now();
    this.lastAt = performance.now();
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
