import type { Client } from 'pg';
import { DataSource, type EntityManager } from 'typeorm';
import * as access from './entities/access.js';
import * as agents from './entities/agents.js';
import * as fleets from './entities/fleets.js';
import * as gitops from './entities/gitops.js';
import * as ledger from './entities/ledger.js';
import * as notifications from './entities/notifications.js';
import * as operators from './entities/operators.js';
import * as proposals from './entities/proposals.js';
import * as releases from './entities/releases.js';
import * as rollouts from './entities/rollouts.js';
import * as traits from './entities/traits.js';
import { loadMigrations } from './migrate.js';
import { watchConnection } from './watchdog.js';

export type Database = DataSource;

/** The pool, or one transaction. */
export type Db = EntityManager;

const ENTITIES = [
  ...Object.values(access),
  ...Object.values(agents),
  ...Object.values(fleets),
  ...Object.values(gitops),
  ...Object.values(ledger),
  ...Object.values(notifications),
  ...Object.values(operators),
  ...Object.values(proposals),
  ...Object.values(releases),
  ...Object.values(rollouts),
  ...Object.values(traits),
];

/**
 * Compiling a query over a large fleet takes seconds, and running it a fraction of that. The default
 * `work_mem` sends a join of 100,000 agents to disk. LZ4, where the server has it, packs an effective
 * config several times faster than the default does.
 */
const TUNING = `SELECT set_config('jit', 'off', false);
  SELECT set_config(name, '32MB', false) FROM pg_settings
    WHERE name = 'work_mem' AND setting::int < 32 * 1024;
  SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`;

export async function openDatabase(url: string, poolSize = 10): Promise<Database> {
  const database = new DataSource({
    type: 'postgres',
    url,
    poolSize,
    entities: ENTITIES,
    migrations: await loadMigrations(),
    applicationName: 'tidegate',
    parseInt8: true,
    installExtensions: false,
    connectTimeoutMS: 5000,
    // The pool drops a broken idle connection by itself; the next query reports the outage.
    poolErrorHandler: () => undefined,
    extra: {
      keepAlive: true,
      // A new connection takes many round trips, which are slowest just when a burst needs one.
      min: 4,
      // A frozen process must not keep its locks against all others.
      idle_in_transaction_session_timeout: 30_000,
      async onConnect(client: Client) {
        await watchConnection(client, url);
        await client.query(TUNING);
      },
    },
  });
  return database.initialize();
}

/** Runs reads that must agree with each other. */
export function inSnapshot<Result>(
  database: Database,
  read: (db: Db) => Promise<Result>,
): Promise<Result> {
  return database.transaction('REPEATABLE READ', read);
}
