import { recordReports, type Report } from '../commands/reports.js';
import { runAsSystem } from '../commands/transaction.js';
import { chunks } from '../domain/collections.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import type { Database } from '../store/database.js';
import { isBadData } from '../store/sql.js';
import type { Session, Unwritten } from './session.js';

const GATHER_MS = 100;
const REPORTS_PER_TRANSACTION = 1000;
/** Answers are awaited until they pause for this long, or for that long in all. */
const ANSWERS = { pauseMs: 3000, longestMs: 30_000 };

export interface Written {
  session: Session;
  report: Report & Unwritten;
}

/** Writes changed sessions in batches. Through an outage it keeps the latest state of each. */
export class WriteBehind {
  readonly pump: Pump;
  private readonly changed = new Set<Session>();
  private readonly awaited = new Set<Session>();
  private awaitedSince = 0;
  private answeredAt = 0;
  private writing = 0;

  constructor(
    private readonly database: Database,
    private readonly log: Logger,
    private readonly onWritten: (batch: Written[]) => void,
  ) {
    this.pump = new Pump("write agents' reports to Postgres", log, () => this.flush());
  }

  get backlog(): number {
    return this.changed.size + this.awaited.size + this.writing;
  }

  /** More is due than the next transaction will take. */
  get isBehind(): boolean {
    return this.changed.size > REPORTS_PER_TRANSACTION;
  }

  mark(session: Session): void {
    this.changed.add(session);
    if (this.awaited.delete(session)) this.answeredAt = performance.now();
    this.pump.runIn(GATHER_MS);
  }

  /**
   * For a change of ours that the agent is about to answer. When thousands are, each is written once,
   * with its answer. Nothing that was heard waits, and an offer that a crash unrecords is made again.
   */
  markAwaitingAnswer(session: Session): void {
    if (this.changed.has(session)) return;
    if (this.awaited.size === 0) this.awaitedSince = this.answeredAt = performance.now();
    this.awaited.add(session);
    this.pump.runIn(GATHER_MS);
  }

  private takeAwaited(): void {
    const isWorthTheWait = this.awaited.size > REPORTS_PER_TRANSACTION;
    const until = Math.min(
      this.answeredAt + ANSWERS.pauseMs,
      this.awaitedSince + ANSWERS.longestMs,
    );
    if (isWorthTheWait && performance.now() < until) return this.pump.runIn(GATHER_MS);
    // A few at a time, since the lease waits for the end of a pass.
    for (const session of [...this.awaited].slice(0, REPORTS_PER_TRANSACTION)) {
      this.awaited.delete(session);
      this.changed.add(session);
    }
    if (this.awaited.size > 0) this.pump.runIn(0);
  }

  private async flush(): Promise<void> {
    this.takeAwaited();
    for (const sessions of chunks([...this.changed], REPORTS_PER_TRANSACTION)) {
      for (const session of sessions) this.changed.delete(session);
      const batch = sessions.map((session) => ({ session, report: session.takeReport() }));
      this.writing = batch.length;
      try {
        await this.write(batch);
      } catch (error) {
        for (const { session, report } of batch) {
          session.returnReport(report);
          this.changed.add(session);
        }
        throw error;
      } finally {
        this.writing = 0;
      }
      this.onWritten(batch);
    }
  }

  private async write(batch: Written[]): Promise<void> {
    const reports = batch.map(({ report }) => report);
    try {
      await runAsSystem(this.database, (tx) => recordReports(tx, reports));
    } catch (error) {
      if (!isBadData(error)) throw error;
      // One agent's report must not hold up everyone's for ever.
      if (batch.length === 1) {
        this.log.error({ err: error, agent: batch[0]?.session.id }, 'Dropped a report.');
        return;
      }
      for (const half of chunks(batch, Math.ceil(batch.length / 2))) await this.write(half);
    }
  }
}
