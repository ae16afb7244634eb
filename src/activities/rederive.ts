import { checkText } from '../commands/checks.js';
import { findTwins, storeDerivation } from '../commands/rederive.js';
import { runAsSystem } from '../commands/transaction.js';
import { RULES_VERSION } from '../domain/config/rules.js';
import type { Inspector } from '../offload/inspector.js';
import type { Database } from '../store/database.js';
import { getVersion, versionsBelowRules } from '../store/versions.js';

const VERSIONS_PER_PASS = 25;

/** Each does one pass, and returns how much it got done. */
export interface RederiveActivities {
  rederiveVersions: () => Promise<number>;
  findTwins: () => Promise<number>;
}

export function rederiveActivities(database: Database, inspector: Inspector): RederiveActivities {
  // Parsing comes before the transaction, which would otherwise stay open all the while.
  async function rederive(id: string): Promise<void> {
    const version = await getVersion(database.manager, id);
    const { derivation } = await checkText(version, inspector);
    await runAsSystem(database, (tx) => storeDerivation(tx, version, derivation));
  }

  return {
    async rederiveVersions() {
      const ids = await versionsBelowRules(database.manager, RULES_VERSION, VERSIONS_PER_PASS);
      const failures: unknown[] = [];
      // One version that cannot be checked must not hold up the others.
      for (const id of ids) await rederive(id).catch((error) => failures.push(error));
      if (ids.length > 0 && failures.length === ids.length) throw failures[0];
      return ids.length - failures.length;
    },
    findTwins: () => runAsSystem(database, findTwins),
  };
}
