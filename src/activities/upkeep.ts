import { runAsSystem } from '../commands/transaction.js';
import { expireAgents, reviveWorkflows } from '../commands/upkeep.js';
import type { Database } from '../store/database.js';
import { pruneBookkeeping } from '../store/retention.js';

export interface UpkeepActivities {
  reviveWorkflows: () => Promise<number>;
  expireAgents: () => Promise<number>;
  pruneBookkeeping: () => Promise<void>;
}

export function upkeepActivities(database: Database, retention: string): UpkeepActivities {
  return {
    reviveWorkflows: () => runAsSystem(database, reviveWorkflows),
    expireAgents: () => runAsSystem(database, (tx) => expireAgents(tx, retention)),
    pruneBookkeeping: () => pruneBookkeeping(database.manager),
  };
}
