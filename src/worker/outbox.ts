import { WorkflowExecutionAlreadyStartedError, WorkflowNotFoundError } from '@temporalio/client';
import type { Client } from '@temporalio/client';
import { SearchAttributeType } from '@temporalio/common';
import { groupBy } from '../domain/collections.js';
import { SEARCH_ATTRIBUTES } from '../domain/rollout/standing.js';
import type { Logger } from '../server/logger.js';
import { Pump } from '../server/pump.js';
import { withDeadline } from '../server/temporal.js';
import type { Database } from '../store/database.js';
import type { OutboxRow } from '../store/entities/ledger.js';
import { claimOutbox, removeFromOutbox } from '../store/outbox.js';
import type { Namespace } from './namespace.js';

const BATCH_SIZE = 100;
/** In case a ring is lost. */
const LOOK_EVERY_MS = 1000;

/** Delivers starts and signals to Temporal at least once, and in order for each workflow. */
export class OutboxRelay {
  readonly pump: Pump;

  constructor(
    private readonly database: Database,
    private readonly temporal: Client,
    private readonly namespace: Namespace,
    log: Logger,
  ) {
    this.pump = new Pump('deliver to Temporal', log, () => this.drain());
  }

  private async drain(): Promise<void> {
    const { read, failure } = await this.database.transaction(async (db) => {
      const rows = await claimOutbox(db, BATCH_SIZE);
      const delivered: number[] = [];
      const queues = [...groupBy(rows, (row) => row.workflowId).values()];
      const outcomes = await Promise.allSettled(
        queues.map(async (queue) => {
          for (const row of queue) {
            await this.deliver(row);
            delivered.push(row.id);
          }
        }),
      );
      await removeFromOutbox(db, delivered);
      return { read: rows.length, failure: outcomes.find((each) => each.status === 'rejected') };
    });
    if (failure) throw failure.reason;
    if (read === BATCH_SIZE) this.pump.kick();
    this.pump.runIn(LOOK_EVERY_MS);
  }

  private async deliver(row: OutboxRow): Promise<void> {
    const { workflow } = this.temporal;
    try {
      if (row.kind === 'start') return await this.start(row);
      const handle = workflow.getHandle(row.workflowId);
      await withDeadline(this.temporal, () => handle.signal(row.name, row.payload));
    } catch (error) {
      // Either way the workflow reads the decision from Postgres, or no longer needs it.
      const isMoot =
        error instanceof WorkflowExecutionAlreadyStartedError ||
        error instanceof WorkflowNotFoundError;
      if (!isMoot) throw error;
    }
  }

  private async start({ workflowId, name, payload, summary }: OutboxRow): Promise<void> {
    const searchable = await this.namespace.isSearchable();
    const key = { name: SEARCH_ATTRIBUTES.fleet, type: SearchAttributeType.KEYWORD } as const;
    const fleet = 'fleet' in payload ? String(payload.fleet) : undefined;
    await withDeadline(this.temporal, () =>
      this.temporal.workflow.start(name, {
        workflowId,
        taskQueue: this.namespace.taskQueue,
        args: [{ ...payload, searchable }],
        staticSummary: summary ?? undefined,
        typedSearchAttributes: searchable && fleet ? [{ key, value: fleet }] : [],
        // After a worker dies in the middle of a task, this is how long its workflow stands still.
        workflowTaskTimeout: '5 seconds',
      }),
    );
  }
}
