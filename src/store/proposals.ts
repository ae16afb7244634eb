import { IsNull } from 'typeorm';
import type { AuditEvent } from '../domain/audit/chain.js';
import { notFound } from '../domain/errors.js';
import type { RuledFleet } from '../domain/fleet/ownership.js';
import type { Proposal } from '../domain/proposal/model.js';
import type { Db } from './database.js';
import { AuditEvents } from './entities/ledger.js';
import { Proposals } from './entities/proposals.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { insertAll } from './batches.js';
import { columns, propertiesOf, query } from './sql.js';

export async function getProposal(db: Db, id: string): Promise<Proposal> {
  const proposal = await db.findOneBy(Proposals, { id });
  if (!proposal) throw notFound('proposal', id, 'List the proposals to find its id.');
  return proposal;
}

export async function lockProposal(db: Db, id: string): Promise<Proposal> {
  await query(db, 'SELECT FROM proposals WHERE id = $1 FOR NO KEY UPDATE', [id]);
  return getProposal(db, id);
}

export function saveProposal(db: Db, proposal: Proposal): Promise<void> {
  return insertAll(db, Proposals, [proposal], 'replace');
}

export function liveProposals(db: Db): Promise<Proposal[]> {
  return db.find(Proposals, { where: { endedAt: IsNull() }, order: { id: 'ASC' } });
}

const IS_EXECUTING = `ended_at IS NULL AND state IN ('running', 'compensating')`;

/** The id of one that is moving agents into or out of a fleet, or changing its rules. */
export async function findExecuting(db: Db, fleet: string): Promise<string | undefined> {
  const sql = `SELECT id FROM proposals WHERE ${IS_EXECUTING} AND $1 = ANY(fleets) LIMIT 1`;
  const [executing] = await query<{ id: string }>(db, sql, [fleet]);
  return executing?.id;
}

/** The rules that take effect once the proposals that are running complete. */
export function readComingRules(db: Db): Promise<(RuledFleet & { proposal: string })[]> {
  return query(
    db,
    `SELECT id AS proposal, change ->> 'fleet' AS name, change -> 'rules' AS rules FROM proposals
     WHERE ended_at IS NULL AND state = 'running' AND change ->> 'operation' = 'set_rules'`,
  );
}

export interface ProposalQuery {
  fleet?: string;
  cluster?: string;
  state?: string;
  operation?: string;
  requester?: string;
  live?: boolean;
}

export function listProposals(
  db: Db,
  { fleet, cluster, state, operation, requester, live }: ProposalQuery,
  page: PageRequest,
): Promise<Page<Proposal>> {
  const listing = {
    select: columns('p', propertiesOf(Proposals)),
    from: 'proposals p',
    filter: new Filter()
      .where('? = ANY(p.fleets)', fleet)
      .where(`p.change ->> 'cluster' = ?`, cluster)
      .where('p.state = ?', state)
      .where(`p.change ->> 'operation' = ?`, operation)
      .where('p.requester = ?', requester)
      .where('(p.ended_at IS NULL) = ?', live),
    key: { column: 'p.id', of: ({ id }: Proposal) => id },
    descending: true,
  };
  return readPage(db, listing, page);
}

/** From its filing to its end, so that a later refusal does not change its evidence. */
export function readTrail(db: Db, { id, state }: Proposal): Promise<AuditEvent[]> {
  return query(
    db,
    `WITH span AS (
       SELECT min(seq) AS first, max(seq) FILTER (WHERE action = $3) AS last
       FROM audit_events WHERE subject = $2 AND outcome = 'succeeded')
     SELECT ${columns('e', propertiesOf(AuditEvents))} FROM audit_events e, span
     WHERE e.seq BETWEEN span.first AND span.last
       AND (e.subject = $2 OR e.after ->> 'proposal' = $1)
     ORDER BY e.seq`,
    [id, `proposal/${id}`, `proposal.${state}`],
  );
}
