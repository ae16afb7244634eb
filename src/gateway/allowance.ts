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

  refund(amount: number): void {
    this.spent -= amount;
  }
}
