import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Database } from '../store/database.js';
import { releaseLease, renewLease } from '../store/leases.js';
import { Alarm } from './alarm.js';
import type { Clock } from './clock.js';

const RENEW_EVERY_MS = 1000;
/** A renewal waits this long for the reports, and goes ahead unless they are that many leases behind. */
const SLOW_WRITES = { waitMs: 250, leases: 3 };

interface LeaseOptions {
  gatewayId: string;
  durationMs: number;
  database: Database;
  clock: Clock;
  log: Logger;
  writeReports: () => Promise<void>;
  /** Given the ledger's revision, it makes no query if it has read that far. */
  readChanges: (revision?: number) => Promise<void>;
  onRegained: () => void;
}

/** While its lease has lapsed, a gateway makes no offers and its agents count as offline. */
export class Lease {
  readonly pump: Pump;
  /** Whoever reads the sockets rings it when it is due. */
  readonly alarm = new Alarm();
  private heldUntil = 0;
  private lastRenewalFailed = false;
  /** All that was heard by then is stored. */
  private writtenUntil = new Date(0);
  private writing: Promise<void> | undefined;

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
    const { gatewayId, durationMs, database, clock, readChanges, onRegained } = this.options;
    const startedAt = performance.now();
    let renewedAt: number;
    try {
      await this.awaitWrites();
      // Otherwise one round trip must do, since each waits behind all that agents have sent.
      if (!this.reachesDatabase) await readChanges();
      const askedAt = Date.now();
      renewedAt = performance.now();
      const { now, revision } = await renewLease(
        database.manager,
        gatewayId,
        this.writtenUntil,
        durationMs,
      );
      clock.adjust(now, askedAt);
      await readChanges(revision);
    } catch (error) {
      this.lastRenewalFailed = true;
      throw error;
    }
    const hadLapsed = !this.isHeld && this.heldUntil > 0;
    this.heldUntil = renewedAt + durationMs;
    this.lastRenewalFailed = false;
    const pauseMs = Math.min(RENEW_EVERY_MS, durationMs / 4);
    this.alarm.set(startedAt + pauseMs - performance.now(), () => this.pump.kick());
    if (hadLapsed && this.isHeld) onRegained();
  }

  /**
   * A gateway that is only busy keeps its lease, or the load of a large wave would put its agents
   * offline. Timeouts lose nothing by that, since they run only up to `writtenUntil`.
   */
  private awaitWrites(): Promise<void> {
    const { clock, durationMs } = this.options;
    this.writing ??= this.write().finally(() => (this.writing = undefined));
    const behindMs = clock.now().getTime() - this.writtenUntil.getTime();
    if (!this.reachesDatabase || behindMs > SLOW_WRITES.leases * durationMs) return this.writing;
    const waited = new Promise<void>((resolve) => this.alarm.set(SLOW_WRITES.waitMs, resolve));
    return Promise.race([this.writing, waited]);
  }

  private async write(): Promise<void> {
    const heardUntil = this.options.clock.now();
    await this.options.writeReports();
    this.writtenUntil = heardUntil;
  }
}
