import { MoreThan } from 'typeorm';
import { ownerEntriesOf, type Member } from '../domain/access/owners.js';
import { AUDIT_PRUNED, CHAIN_START, linkFault } from '../domain/audit/chain.js';
import type { AuditEvent, ChainHead, Pruning } from '../domain/audit/chain.js';
import type { Db } from './database.js';
import { AuditEvents } from './entities/ledger.js';
import { readHead } from './ledger.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { columns, propertiesOf, query } from './sql.js';

export interface AuditQuery {
  fleet?: string;
  agent?: string;
  actor?: string;
  /** A trailing `*` matches a group. */
  action?: string;
  subject?: string;
  outcome?: string;
  search?: string;
  from?: string;
  to?: string;
}

/** An earlier fleet of the same name was somebody else's. */
const OWNED = `EXISTS (SELECT FROM fleets f
  WHERE f.name = ANY(e.fleets) AND f.owners && ?::text[] AND e.time >= f.created_at)`;

const TEXT = `concat_ws(' ', e.actor, e.action, e.subject, e.fleets, e.reason, e.before, e.after)`;
const EVENT = columns('e', propertiesOf(AuditEvents));
const EVENTS_PER_READ = 500;

/** With `owner`, only the events that touch one of that user's fleets. */
function filterOf(asked: AuditQuery, owner: Member | undefined): Filter {
  const { action } = asked;
  const isGroup = action?.endsWith('*');
  return new Filter()
    .where(OWNED, owner && ownerEntriesOf(owner))
    .where('? = ANY(e.fleets)', asked.fleet)
    .where('?::uuid = ANY(e.agents)', asked.agent)
    .where('e.actor = ?', asked.actor)
    .where('e.action = ?', isGroup ? undefined : action)
    .where('starts_with(e.action, ?)', isGroup ? action?.slice(0, -1) : undefined)
    .where('e.subject = ?', asked.subject)
    .where('e.outcome = ?', asked.outcome)
    .where(`strpos(lower(${TEXT}), lower(?)) > 0`, asked.search)
    .where('e.time >= ?', asked.from)
    .where('e.time <= ?', asked.to);
}

export function listAudit(
  db: Db,
  asked: AuditQuery,
  owner: Member | undefined,
  page: PageRequest,
): Promise<Page<AuditEvent>> {
  const listing = {
    select: EVENT,
    from: 'audit_events e',
    filter: filterOf(asked, owner),
    key: { column: 'e.seq', of: ({ seq }: AuditEvent) => seq, shape: /^\d{1,15}$/ },
    descending: true,
  };
  return readPage(db, listing, page);
}

/** Newest first. It holds no connection between reads, so a slow download costs nothing. */
export async function* readAllAudit(
  db: Db,
  asked: AuditQuery,
  owner: Member | undefined,
): AsyncIterable<AuditEvent> {
  let last: AuditEvent | undefined;
  do {
    const filter = filterOf(asked, owner).where('e.seq < ?', last?.seq);
    const events = await query<AuditEvent>(
      db,
      `SELECT ${EVENT} FROM audit_events e WHERE ${filter.sql}
       ORDER BY e.seq DESC LIMIT ${EVENTS_PER_READ}`,
      filter.parameters,
    );
    yield* events;
    last = events[EVENTS_PER_READ - 1];
  } while (last);
}

export interface Verification {
  ok: boolean;
  /** How many events were found whole. */
  events: number;
  /** How many before them retention has removed. */
  pruned: number;
  /** The hash of the last of them. Kept elsewhere, it also exposes a rewritten chain. */
  head: string;
  headSeq: number;
  oldestAt: Date | null;
  fault: string | null;
}

/** The event that says so is itself a link, and is checked in its turn. */
async function readChainStart(db: Db): Promise<ChainHead> {
  const last = await db.findOne(AuditEvents, { where: AUDIT_PRUNED, order: { seq: 'DESC' } });
  const { seq, hash } = (last?.after as Partial<Pruning> | null)?.through ?? CHAIN_START;
  const isInChain = last !== null && Number.isInteger(seq) && seq < last.seq;
  return isInChain ? { seq, hash } : CHAIN_START;
}

/** Walks the whole chain. Call it inside a snapshot. */
export async function verifyAudit(db: Db): Promise<Verification> {
  const { auditSeq, auditHash } = await readHead(db);
  const start = await readChainStart(db);
  const [oldest] = await db.find(AuditEvents, { order: { seq: 'ASC' }, take: 1 });
  let head = start;
  const verdict = (fault: string | null): Verification => ({
    ok: fault === null,
    events: head.seq - start.seq,
    pruned: start.seq,
    head: head.hash,
    headSeq: head.seq,
    oldestAt: oldest?.time ?? null,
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
