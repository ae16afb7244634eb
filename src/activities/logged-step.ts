import { runAsSystem, type Tx } from '../commands/transaction.js';
import type { AuditEntry } from '../domain/audit/chain.js';
import type { Logger } from '../server/logger.js';
import type { Database } from '../store/database.js';

/** Runs a step, and once it has committed logs what it did to any rollout or proposal. */
export async function runLoggedStep<Result>(
  database: Database,
  log: Logger,
  step: (tx: Tx) => Promise<Result>,
): Promise<Result> {
  const { result, events } = await runAsSystem(database, async (tx) => ({
    result: await step(tx),
    events: tx.journal.audit,
  }));
  for (const event of events) logTransition(log, event);
  return result;
}

/** The reason stays out, since an agent's error can quote a config. */
function logTransition(log: Logger, { action, subject, fleets, after }: AuditEntry): void {
  const [kind, id] = subject.split('/');
  if (kind !== 'rollout' && kind !== 'proposal') return;
  const { state, wave } = (after ?? {}) as { state?: string; wave?: number };
  log.info({ [kind]: id, fleets, state, wave }, action);
}
