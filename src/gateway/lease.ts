import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Database } from '../store/database.js';
import { releaseLease, renewLease } from '../store/leases.js';
import type { Clock } from './clock.js';

const RENEW_EVERY_MS = 1000;

interface LeaseOptions {
  gatewayId: string;
  durationMs: number;
  database: Database;
  clock: Clock;
  log: Logger;
  /** Writes all that was heard and reads all that was decided. The lease vouches for both. */
  synchronize: () => Promise<void>;
  onRegained: () => void;
}

/** While its lease has lapsed, a gateway makes no offers and its agents count as offline. */
export class Lease {
  readonly pump: Pump;
  private heldUntil = 0;
  private lastRenewalFailed = false;

  constructor(private readonly options: LeaseOptions) {
    this.pump = new Pump("renew the gateway's lease", options.log, () => this.renew());
  }

  get gatewayId(): string {
    return this.options.gatewayId;
  }

  /** By the monotonic clock, so that a process that was frozen sees that it has lapsed. */
  get isHeld(): boolean {
    return performance.now() < this.heldUntil;
  }

  get reachesDatabase(): boolean {
    return this.isHeld && !this.lastRenewalFailed;
  }

  async release(): Promise<void> {
    await this.pump.stop();
    this.heldUntil = 0;
    await releaseLease(this.options.database.manager, this.options.gatewayId);
  }

  private async renew(): Promise<void> {
    const { gatewayId, durationMs, database, clock, synchronize, onRegained } = this.options;
    const startedAt = performance.now();
    const writtenUntil = clock.now();
    try {
      await synchronize();
      const askedAt = Date.now();
      clock.adjust(
        await renewLease(database.manager, gatewayId, writtenUntil, durationMs),
        askedAt,
      );
    } catch (error) {
      this.lastRenewalFailed = true;
      throw error;
    }
    const hadLapsed = !this.isHeld && this.heldUntil > 0;
    this.heldUntil = startedAt + durationMs;
    this.lastRenewalFailed = false;
    this.pump.runIn(Math.min(RENEW_EVERY_MS, durationMs / 4));
    if (hadLapsed) onRegained();
  }
}
