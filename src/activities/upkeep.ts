import { endIfLapsed } from '../commands/proposals/lapses.js';
import { runAsSystem } from '../commands/transaction.js';
import { expireAgents, reviveWorkflows } from '../commands/upkeep.js';
import type { Database } from '../store/database.js';
import { liveProposals } from '../store/proposals.js';
import { pruneBookkeeping } from '../store/upkeep.js';

export interface UpkeepActivities {
  /** A proposal that has lapsed ends instead. */
  reviveWorkflows: () => Promise<number>;
  expireAgents: () => Promise<number>;
  pruneBookkeeping: () => Promise<void>;
}

export function upkeepActivities(database: Database, retention: string): UpkeepActivities {
  return {
    async reviveWorkflows() {
      for (const { id } of await liveProposals(database.manager)) {
        await runAsSystem(database, (tx) => endIfLapsed(tx, id));
      }
      return runAsSystem(database, reviveWorkflows);
    },
    expireAgents: () => runAsSystem(database, (tx) => expireAgents(tx, retention)),
    pruneBookkeeping: () => pruneBookkeeping(database.manager),
  };
}
