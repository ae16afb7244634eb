import type { AgentFacts } from '../domain/offer/resolve.js';
import { noOutcomes, type OutcomeCounts } from '../domain/proposal/model.js';
import type { ProposalTarget, TargetOutcome } from '../domain/proposal/model.js';
import type { Evidence } from '../domain/rollout/evidence.js';
import { EVIDENCE, FACTS, WITH_ADMISSION } from './agent-sql.js';
import type { Db } from './database.js';
import { ProposalTargets } from './entities/proposals.js';
import { Filter, readPage, type Page, type PageRequest } from './paging.js';
import { updateAll } from './batches.js';
import { columns, propertiesOf, query, queryOne } from './sql.js';

/** In their recorded order: all, or those of one batch. */
export function readTargets(db: Db, proposalId: string, batch?: number): Promise<ProposalTarget[]> {
  const where = batch === undefined ? { proposalId } : { proposalId, batch };
  return db.find(ProposalTargets, { where, order: { position: 'ASC' } });
}

export function updateTargets(db: Db, targets: ProposalTarget[]): Promise<void> {
  return updateAll(db, ProposalTargets, targets, {
    where: ['proposalId', 'position'],
    set: [
      'outcome',
      'error',
      'rollbackError',
      'earlier',
      'reconfigured',
      'awaited',
      'attempt',
      'since',
      'settledAt',
    ],
  });
}

export function listProposalTargets(
  db: Db,
  { proposalId, outcome }: { proposalId: string; outcome?: string },
  page: PageRequest,
): Promise<Page<ProposalTarget>> {
  const listing = {
    select: columns('p', propertiesOf(ProposalTargets)),
    from: 'proposal_targets p',
    filter: new Filter().where('p.proposal_id = ?', proposalId).where('p.outcome = ?', outcome),
    key: {
      column: 'p.position',
      of: ({ position }: ProposalTarget) => position,
      shape: /^\d{1,9}$/,
    },
  };
  return readPage(db, listing, page);
}

/** Returns the function that gives the counts of each of these proposals. */
export async function countOutcomes(
  db: Db,
  proposalIds: string[],
): Promise<(proposalId: string) => OutcomeCounts> {
  const rows = await query<{ id: string; outcome: TargetOutcome; count: number }>(
    db,
    `SELECT proposal_id AS id, outcome, count(*) AS count FROM proposal_targets
     WHERE proposal_id = ANY($1) GROUP BY proposal_id, outcome`,
    [proposalIds],
  );
  return (proposalId) => {
    const counts = noOutcomes();
    for (const { id, outcome, count } of rows) {
      if (id === proposalId) counts[outcome] = count;
    }
    return counts;
  };
}

export async function lastSettledAt(db: Db, proposalId: string): Promise<Date> {
  const sql = `SELECT coalesce(max(settled_at), 'epoch') AS at FROM proposal_targets WHERE proposal_id = $1`;
  return (await queryOne<{ at: Date }>(db, sql, [proposalId])).at;
}

/** The first target whose owner has changed since it was recorded. A deleted record has none. */
export async function findStray(db: Db, proposalId: string): Promise<string | undefined> {
  const [stray] = await query<{ id: string }>(
    db,
    `SELECT a.id FROM proposal_targets p JOIN agents a ON a.id = p.agent_id
     WHERE p.proposal_id = $1 AND (a.fleet IS DISTINCT FROM p.owner OR a.tenure > p.tenure)
     ORDER BY p.position LIMIT 1`,
    [proposalId],
  );
  return stray?.id;
}

/** Leaves out the targets about which there can be no news. */
const WORTH_A_LOOK = {
  forward: `p.awaited OR (p.outcome = 'completed' AND p.reconfigured AND p.version IS NOT NULL
    AND (s.relapse IS NOT NULL OR s.healthy IS FALSE OR s.failures <> '[]'))`,
  back: 'p.awaited AND p.batch = $2',
};

export interface WatchedTarget extends ProposalTarget, AgentFacts, Evidence {}

export function readWatchedTargets(
  db: Db,
  { id, batch }: { id: string; batch: number },
  direction: keyof typeof WORTH_A_LOOK,
): Promise<WatchedTarget[]> {
  return query(
    db,
    `SELECT ${columns('p', propertiesOf(ProposalTargets))}, ${FACTS}, ${EVIDENCE}
     FROM ${WITH_ADMISSION} JOIN proposal_targets p ON p.agent_id = a.id
     WHERE p.proposal_id = $1 AND p.batch <= $2 AND (${WORTH_A_LOOK[direction]})
     ORDER BY p.position`,
    [id, batch],
  );
}
