import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import type { AgentStatus } from '../domain/agent/status.js';
import { proposalWorkflowId } from '../domain/proposal/standing.js';
import { rolloutWorkflowId, type RolloutSignal } from '../domain/rollout/standing.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import { withDeadline } from '../server/temporal.js';
import type { Session } from './session.js';

const SPACING_MS = 500;
/** While this many more reports are about to be written, good news waits for them, up to this long. */
const GATHER = { backlog: 100, longestMs: 10_000, lookEveryMs: 20 };

/** Wakes the workflows whose agents have news: one signal each, at most twice a second. */
export class Progress {
  readonly pump: Pump;
  private readonly due = new Set<string>();
  private lastSentAt = -Infinity;
  /** Until then, all that is due may wait for more. */
  private patientUntil = 0;

  constructor(
    private readonly temporal: Client,
    private readonly backlog: () => number,
    log: Logger,
  ) {
    this.pump = new Pump('signal workflows in Temporal', log, () => this.signalAll());
  }

  /** `written` is the status as it is stored now. */
  noteNewsOf(session: Session, written: AgentStatus): void {
    const { orders, resolution } = session;
    const isCalm = written.connected && written.healthy !== false && written.relapse === null;
    const isWell = isCalm && !resolution?.failure;
    // That it has been sent a config, or is applying it, changes no verdict.
    if (orders?.admittedBy && !(isWell && written.appliedAt === null)) {
      this.note(rolloutWorkflowId(orders.admittedBy), isWell);
    }
    if (orders?.upgrade) this.note(rolloutWorkflowId(orders.upgrade.rolloutId));
    // An order outlasts its rollout, and only a change of its status is news.
    if (orders?.package && written.install !== session.signalledInstall) {
      session.signalledInstall = written.install;
      this.note(rolloutWorkflowId(orders.package.rolloutId));
    }
    if (!orders?.claim?.watched) return;
    // A proposal has many batches and no soak, so it is spared the steps on the way to a verdict.
    const isDecisive = written.appliedAt !== null || resolution?.failure || !written.connected;
    if (isDecisive) this.note(proposalWorkflowId(orders.claim.proposal), isWell);
  }

  private note(workflowId: string, mayWait = false): void {
    if (!mayWait) this.patientUntil = 0;
    else if (this.due.size === 0) this.patientUntil = performance.now() + GATHER.longestMs;
    this.due.add(workflowId);
    this.pump.runIn(this.untilNextMs());
  }

  private untilNextMs(): number {
    return Math.max(0, this.lastSentAt + SPACING_MS - performance.now());
  }

  private async signalAll(): Promise<void> {
    if (this.due.size === 0) return;
    if (this.untilNextMs() > 0) return this.pump.runIn(this.untilNextMs());
    const expectsMore = this.backlog() > GATHER.backlog && performance.now() < this.patientUntil;
    if (expectsMore) return this.pump.runIn(GATHER.lookEveryMs);
    this.lastSentAt = performance.now();
    await Promise.all([...this.due].map((workflowId) => this.signal(workflowId)));
  }

  private async signal(workflowId: string): Promise<void> {
    this.due.delete(workflowId);
    const workflow = this.temporal.workflow.getHandle(workflowId);
    try {
      await withDeadline(this.temporal, () => workflow.signal('progress' satisfies RolloutSignal));
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return;
      this.due.add(workflowId);
      throw error;
    }
  }
}
