import type { EntityManager } from 'typeorm';

// Locks are taken in this order: proposal or Git sync, membership, users, fleets by name, rollout,
// agents by id, their statuses, and the ledger last. For operators: proposal, catalog, cluster.

/** Keys of advisory locks. They start with "tg", to stay clear of other programs' keys. */
export const LOCKS = {
  migrations: 0x7467_0001,
  membership: 0x7467_0002,
  users: 0x7467_0003,
  outbox: 0x7467_0004,
  catalog: 0x7467_0005,
  retention: 0x7467_0010,
} as const;

/**
 * Rules change under `exclusive`, and agents are matched against them under `shared`. Otherwise a
 * new rule and a new agent could commit at once, and neither would see the other.
 */
export function lockMembership(db: EntityManager, mode: Mode): Promise<void> {
  return lockIn(mode, db, LOCKS.membership);
}

/** Plans are made under `shared`, so that no bundle goes while one comes to name it. */
export function lockCatalog(db: EntityManager, mode: Mode): Promise<void> {
  return lockIn(mode, db, LOCKS.catalog);
}

type Mode = 'shared' | 'exclusive';

async function lockIn(mode: Mode, db: EntityManager, key: number): Promise<void> {
  const take = mode === 'shared' ? 'pg_advisory_xact_lock_shared' : 'pg_advisory_xact_lock';
  await db.query(`SELECT ${take}($1)`, [key]);
}

/** Keeps two admins from removing each other, and a fleet from naming a user who is leaving. */
export async function lockUsers(db: EntityManager): Promise<void> {
  await db.query('SELECT pg_advisory_xact_lock($1)', [LOCKS.users]);
}

/** Batches take turns, so that the audit log's last pruning names the last link that went. */
export async function lockRetention(db: EntityManager): Promise<void> {
  await db.query('SELECT pg_advisory_xact_lock($1)', [LOCKS.retention]);
}

/** Makes two requests with one idempotency key, or for one new name, take turns. It comes first. */
export async function lockKey(db: EntityManager, key: string): Promise<void> {
  await db.query('SELECT pg_advisory_xact_lock(hashtextextended($1, 0))', [key]);
}
