import { WorkflowNotFoundError, type Client } from '@temporalio/client';
import { rolloutWorkflowId, type RolloutSignal } from '../domain/rollout/standing.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import { withDeadline } from '../server/temporal.js';

const SPACING_MS = 500;

/** Wakes the workflows whose agents have news: one signal each, at most twice a second. */
export class Progress {
  readonly pump: Pump;
  private readonly due = new Set<string>();
  private lastSentAt = -Infinity;

  constructor(
    private readonly temporal: Client,
    log: Logger,
  ) {
    this.pump = new Pump('signal rollouts in Temporal', log, () => this.signalAll());
  }

  note(rolloutId: string): void {
    this.due.add(rolloutId);
    this.pump.runIn(this.untilNextMs());
  }

  private untilNextMs(): number {
    return Math.max(0, this.lastSentAt + SPACING_MS - performance.now());
  }

  private async signalAll(): Promise<void> {
    if (this.due.size === 0) return;
    if (this.untilNextMs() > 0) return this.pump.runIn(this.untilNextMs());
    this.lastSentAt = performance.now();
    await Promise.all([...this.due].map((rolloutId) => this.signal(rolloutId)));
  }

  private async signal(rolloutId: string): Promise<void> {
    this.due.delete(rolloutId);
    const workflow = this.temporal.workflow.getHandle(rolloutWorkflowId(rolloutId));
    try {
      await withDeadline(this.temporal, () => workflow.signal('progress' satisfies RolloutSignal));
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return;
      this.due.add(rolloutId);
      throw error;
    }
  }
}
