import { DataSource, type EntityManager } from 'typeorm';
import { ApiTokens, EnrollmentTokens, Users } from './entities/access.js';
import { Agents, Builds, Documents, Gateways, Statuses } from './entities/agents.js';
import { Configs, Defaults, Fleets, Versions } from './entities/fleets.js';
import { AuditEvents, Changes, Ledger, Outbox, RaisedEvents, Replays } from './entities/ledger.js';
import { Rollouts, Targets } from './entities/rollouts.js';
import { loadMigrations } from './migrate.js';

export type Database = DataSource;

/** The pool, or one transaction. */
export type Db = EntityManager;

const ENTITIES = [
  ...[Users, ApiTokens, EnrollmentTokens],
  ...[Fleets, Defaults, Configs, Versions],
  ...[Agents, Statuses, Documents, Builds, Gateways],
  ...[Rollouts, Targets],
  ...[Ledger, Changes, AuditEvents, Outbox, RaisedEvents, Replays],
];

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
      query_timeout: 120_000,
      // A frozen process must not keep the ledger locked against all others.
      idle_in_transaction_session_timeout: 30_000,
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
