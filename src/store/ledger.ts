import { append, type AuditEntry, type AuditEvent } from '../domain/audit/chain.js';
import type { Notice } from '../domain/notification/model.js';
import type { Db } from './database.js';
import { CHANNELS } from './doorbell.js';
import { AuditEvents, Changes, Outbox } from './entities/ledger.js';
import type { ChangeRow, LedgerRow, OutboxMessage } from './entities/ledger.js';
import { Notices } from './entities/notifications.js';
import { insertAll, recordset } from './batches.js';
import { columns, query, queryOne } from './sql.js';

export type Changed = Pick<ChangeRow, 'fleets' | 'agents' | 'tokens'>;

/** What a transaction leaves behind besides its writes. */
export interface Journal {
  audit: AuditEntry[];
  changed: Changed;
  outbox: OutboxMessage[];
  notices: Notice[];
}

const HEAD = `${columns('l', ['revision', 'auditSeq', 'auditHash'])}, clock_timestamp() AS now`;

/** A process that freezes with the lock loses it before other gateways' leases can lapse. */
const SHORT_FUSE = `set_config('idle_in_transaction_session_timeout', '5s', true)`;

type Head = Omit<LedgerRow, 'id'> & { now: Date };

export function readHead(db: Db): Promise<Head> {
  return queryOne<Head>(db, `SELECT ${HEAD} FROM ledger l`);
}

/** The last step of a transaction. From here to the commit it holds the lock that all others need. */
export async function writeJournal(db: Db, journal: Journal): Promise<void> {
  const { audit, changed, outbox, notices } = journal;
  const hasChanges = changed.fleets.length + changed.agents.length + changed.tokens.length > 0;
  const hasMail = outbox.length + notices.length > 0;
  if (!hasChanges && !hasMail && audit.length === 0) return;

  const head = await queryOne<Head>(db, `SELECT ${HEAD}, ${SHORT_FUSE} FROM ledger l FOR UPDATE`);
  const revision = head.revision + (hasChanges ? 1 : 0);
  const events: AuditEvent[] = [];
  let chain = { seq: head.auditSeq, hash: head.auditHash };
  for (const entry of audit) {
    const event = append(chain, entry, head.now);
    events.push(event);
    chain = event;
  }

  await insertAll(db, AuditEvents, events);
  if (hasChanges) await insertAll(db, Changes, [{ ...changed, revision, time: head.now }]);
  if (outbox.length > 0) await enqueue(db, outbox);
  const unrouted = notices.map((notice) => ({ ...notice, time: head.now, routed: false }));
  await insertAll(db, Notices, unrouted, 'keep');
  const bells = [hasChanges && CHANNELS.changes, hasMail && CHANNELS.outbox];
  await query(
    db,
    `WITH moved AS (UPDATE ledger SET revision = $1, audit_seq = $2, audit_hash = $3)
     SELECT pg_notify(channel, '') FROM unnest($4::text[]) AS channel`,
    [revision, chain.seq, chain.hash, bells.filter(Boolean)],
  );
}

async function enqueue(db: Db, messages: OutboxMessage[]): Promise<void> {
  const source = recordset(Outbox, ['kind', 'workflowId', 'name', 'payload', 'summary']);
  await query(
    db,
    `INSERT INTO outbox (kind, workflow_id, name, payload, summary) SELECT * FROM ${source}`,
    [JSON.stringify(messages)],
  );
}

/** All that changed in `(from, to]`, or undefined if the feed no longer reaches back that far. */
export async function changesBetween(
  db: Db,
  from: number,
  to: number,
): Promise<Changed | undefined> {
  if (from === to) return { fleets: [], agents: [], tokens: [] };
  const rows = await query<Changed>(
    db,
    'SELECT fleets, agents::text[], tokens FROM changes WHERE revision > $1 AND revision <= $2',
    [from, to],
  );
  if (rows.length !== to - from) return undefined;
  const union = (kind: keyof Changed): string[] => [...new Set(rows.flatMap((row) => row[kind]))];
  return { fleets: union('fleets'), agents: union('agents'), tokens: union('tokens') };
}

/** Those of `keys` that nobody has claimed before. */
export async function claimEventKeys(db: Db, keys: string[]): Promise<Set<string>> {
  const claimed = await query<{ key: string }>(
    db,
    'INSERT INTO raised_events SELECT unnest($1::text[]) ON CONFLICT DO NOTHING RETURNING key',
    [keys.toSorted()],
  );
  return new Set(claimed.map(({ key }) => key));
}
