/** An agent may send so many seconds' worth of messages at once. */
export const BURST_SECONDS = 10;

/** A budget that refills at a steady rate, and may be overdrawn. */
export class Allowance {
  private spent = 0;
  private refilledAt = performance.now();

  /** Returns how many milliseconds it takes until `burst` covers what has been spent. */
  spend(amount: number, perSecond: number, burst: number): number {
    const now = performance.now();
    const refill = ((now - this.refilledAt) / 1000) * perSecond;
    this.spent = Math.max(0, this.spent - refill) + amount;
    this.refilledAt = now;
    return Math.max(0, ((this.spent - burst) / perSecond) * 1000);
  }

  /** Spends one, unless that would overdraw it. */
  take(perSecond: number, burst: number): boolean {
    if (this.spend(1, perSecond, burst) === 0) return true;
    this.spent -= 1;
    return false;
  }
}
