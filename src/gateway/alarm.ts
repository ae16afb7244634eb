/** A timer that can also be rung by hand: Node runs none while thousands of sockets are readable. */
export class Alarm {
  private dueAt = Infinity;
  private timer: NodeJS.Timeout | undefined;
  private onRing = (): void => {};

  /** Replaces what was set before. */
  set(millis: number, onRing: () => void): void {
    clearTimeout(this.timer);
    this.dueAt = performance.now() + millis;
    this.onRing = onRing;
    this.timer = setTimeout(() => this.ring(), Math.max(0, millis)).unref();
  }

  ringIfDue(): void {
    if (performance.now() >= this.dueAt) this.ring();
  }

  private ring(): void {
    clearTimeout(this.timer);
    this.dueAt = Infinity;
    this.onRing();
  }
}
