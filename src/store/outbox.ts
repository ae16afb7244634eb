import type { Db } from './database.js';
import { Outbox, type OutboxRow } from './entities/ledger.js';
import { LOCKS } from './locks.js';
import { query, queryOne } from './sql.js';

/** The oldest rows, or none while another worker is delivering. Ids follow the order of commits. */
export async function claimOutbox(db: Db, limit: number): Promise<OutboxRow[]> {
  const sql = 'SELECT pg_try_advisory_xact_lock($1) AS taken';
  const { taken } = await queryOne<{ taken: boolean }>(db, sql, [LOCKS.outbox]);
  return taken ? db.find(Outbox, { order: { id: 'ASC' }, take: limit }) : [];
}

export async function removeFromOutbox(db: Db, ids: number[]): Promise<void> {
  if (ids.length > 0) await query(db, 'DELETE FROM outbox WHERE id = ANY($1)', [ids]);
}
