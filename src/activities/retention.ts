import { Counter, type Registry } from 'prom-client';
import { removeExpired, RETAINED } from '../commands/retention.js';
import { runAsSystem } from '../commands/transaction.js';
import type { Retained, RetentionSettings } from '../domain/retention/settings.js';
import type { Database } from '../store/database.js';
import { recordRetentionRun } from '../store/expiry.js';
import { databaseTime } from '../store/sql.js';
import { attend } from './attend.js';

/** So that a backlog of one kind does not keep the others waiting. */
const BATCHES_PER_PASS = 50;

export interface RetentionActivities {
  /** Returns whether nothing is left to remove. */
  applyRetention: () => Promise<boolean>;
}

export function retentionActivities(
  database: Database,
  settings: RetentionSettings,
  metrics: Registry,
): RetentionActivities {
  const removals = new Counter({
    name: 'tidegate_retention_removed_total',
    help: 'Records that retention has removed.',
    labelNames: ['kind'],
    registers: [metrics],
  });

  async function clear(kind: Retained, period: string, asOf: Date): Promise<boolean> {
    for (let batch = 0; batch < BATCHES_PER_PASS; batch++) {
      const count = await runAsSystem(database, (tx) => removeExpired(tx, kind, period, asOf));
      removals.inc({ kind }, count);
      if (count === 0) return true;
    }
    return false;
  }

  async function pass(): Promise<boolean> {
    // One time for all batches, or a short period would have the audit log prune its prunings.
    const asOf = await databaseTime(database.manager);
    let isDone = true;
    for (const kind of RETAINED) {
      const period = settings[kind];
      if (period !== undefined && !(await clear(kind, period, asOf))) isDone = false;
    }
    if (isDone) await recordRetentionRun(database.manager);
    return isDone;
  }

  return { applyRetention: () => attend(pass()) };
}
