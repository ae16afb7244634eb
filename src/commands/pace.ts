import type { Vantage } from '../store/evidence.js';

/** Deadlines are measured against gateways' leases, which move about once a second. */
const SHORTEST_WAIT_MS = 400;
/** With no gateway for this long, deadlines stand still and there is no point in watching them. */
const BLIND_MS = 5000;

/** How long a workflow may wait for a signal before it takes its next step anyway. */
export class Pace {
  private readonly shortestMs: number;

  constructor(
    public waitMs: number,
    { witnessedUntil }: Vantage,
    now: Date,
  ) {
    const isBlind = now.getTime() - witnessedUntil.getTime() > BLIND_MS;
    this.shortestMs = isBlind ? BLIND_MS : SHORTEST_WAIT_MS;
  }

  /** Asks for the next step within this time. */
  readonly recheckIn = (millis: number): void => {
    this.waitMs = Math.min(this.waitMs, Math.max(millis, this.shortestMs));
  };
}
