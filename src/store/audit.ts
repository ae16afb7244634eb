import { MoreThan } from 'typeorm';
import { CHAIN_START, linkFault, type AuditEvent } from '../domain/audit/chain.js';
import type { Db } from './database.js';
import { AuditEvents } from './entities/ledger.js';
import { readHead } from './ledger.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf } from './sql.js';

export interface AuditQuery {
  fleet?: string;
  agent?: string;
  actor?: string;
  /** A trailing `*` matches a group. */
  action?: string;
  subject?: string;
  outcome?: string;
  from?: string;
  to?: string;
}

/** An earlier fleet of the same name was somebody else's. */
const OWNED = `EXISTS (SELECT FROM fleets f
  WHERE f.name = ANY(e.fleets) AND ? = ANY(f.owners) AND e.time >= f.created_at)`;

/** With `owner`, only the events that touch one of that user's fleets. */
export function listAudit(
  db: Db,
  { fleet, agent, actor, action, subject, outcome, from, to }: AuditQuery,
  owner: string | undefined,
  page: PageRequest,
): Promise<Page<AuditEvent>> {
  const isGroup = action?.endsWith('*');
  const filter = new Filter()
    .where(OWNED, owner)
    .where('? = ANY(e.fleets)', fleet)
    .where('?::uuid = ANY(e.agents)', agent)
    .where('e.actor = ?', actor)
    .where('e.action = ?', isGroup ? undefined : action)
    .where('starts_with(e.action, ?)', isGroup ? action?.slice(0, -1) : undefined)
    .where('e.subject = ?', subject)
    .where('e.outcome = ?', outcome)
    .where('e.time >= ?', from)
    .where('e.time <= ?', to);
  const listing = {
    select: columns('e', propertiesOf(AuditEvents)),
    from: 'audit_events e',
    filter,
    key: { column: 'e.seq', of: ({ seq }: AuditEvent) => seq, shape: /^\d{1,15}$/ },
    descending: true,
  };
  return readPage(db, listing, page);
}

export interface Verification {
  ok: boolean;
  /** How many events were found whole. */
  events: number;
  /** The hash of the last of them. Kept elsewhere, it also exposes a rewritten chain. */
  head: string;
  fault: string | null;
}

/** Walks the whole chain. Call it inside a snapshot. */
export async function verifyAudit(db: Db): Promise<Verification> {
  const { auditSeq, auditHash } = await readHead(db);
  let head = CHAIN_START;
  const verdict = (fault: string | null): Verification => ({
    ok: fault === null,
    events: head.seq,
    head: head.hash,
    fault,
  });

  for (;;) {
    const events = await db.find(AuditEvents, {
      where: { seq: MoreThan(head.seq) },
      order: { seq: 'ASC' },
      take: 1000,
    });
    if (events.length === 0) break;
    for (const event of events) {
      const fault = linkFault(head, event);
      if (fault) return verdict(fault);
      head = event;
    }
  }
  if (head.seq < auditSeq) return verdict(`Event ${head.seq + 1} is missing.`);
  return verdict(
    head.hash === auditHash ? null : `Event ${head.seq} is not the recorded last one.`,
  );
}
