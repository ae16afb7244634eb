const TOLERANCE_MS = 50;

/** The database's time, without a query: timeouts compare a gateway's times with other hosts'. */
export class Clock {
  private offsetMs = 0;

  now(): Date {
    return new Date(Date.now() + this.offsetMs);
  }

  /** `reading` was taken at some moment between `askedAt`, by this host's clock, and now. */
  adjust(reading: Date, askedAt: number): void {
    const least = reading.getTime() - Date.now() - TOLERANCE_MS;
    const most = reading.getTime() - askedAt + TOLERANCE_MS;
    this.offsetMs = Math.min(most, Math.max(least, this.offsetMs));
  }
}
