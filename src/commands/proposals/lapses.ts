import { hasAccess, mayAll } from '../../domain/access/authority.js';
import { membershipNeedsReview } from '../../domain/proposal/approval.js';
import { isMembershipChange, isPlan } from '../../domain/proposal/change.js';
import type { Proposal } from '../../domain/proposal/model.js';
import { describeChangeOf } from '../../domain/proposal/reliance.js';
import type { Db } from '../../store/database.js';
import { Users } from '../../store/entities/access.js';
import { Clusters } from '../../store/entities/operators.js';
import { findFleets } from '../../store/fleets.js';
import { findStray } from '../../store/proposal-targets.js';
import { lockProposal } from '../../store/proposals.js';
import { matchRules } from '../membership.js';
import { RefusalWithAftermath, type Tx } from '../transaction.js';
import { digestOfFact } from './facts.js';
import { decide, end } from './transitions.js';

const NOW_GOVERNED = 'Approval has been turned on, and nobody has reviewed it.';

export interface Lapse {
  state: 'expired' | 'stale';
  reason: string;
}

/** Why a proposal that has not begun to change anything may no longer run, if it may not. */
export async function lapseOf({ db, now }: Tx, proposal: Proposal): Promise<Lapse | undefined> {
  if (proposal.state === 'waiting_approval' && proposal.expiresAt <= now) {
    return { state: 'expired', reason: 'Nobody reviewed it in time.' };
  }
  for (const check of [changedFact, lostAuthority, changedMembership, unreviewedPlan]) {
    const reason = await check(db, proposal, now);
    if (reason) return { state: 'stale', reason };
  }
  return undefined;
}

async function changedFact(db: Db, { reliances }: Proposal): Promise<string | undefined> {
  for (const { fact, digest } of reliances) {
    if ((await digestOfFact(db, fact)) !== digest) return describeChangeOf(fact);
  }
  return undefined;
}

async function lostAuthority(db: Db, proposal: Proposal, now: Date): Promise<string | undefined> {
  const { requester, needs, createdAt } = proposal;
  const user = await db.findOneBy(Users, { name: requester });
  if (!user || user.createdAt > createdAt) return `Its requester, ${requester}, has been deleted.`;
  if (!hasAccess(user, now)) return `Its requester, ${requester}, has lost access to Tidegate.`;
  if (mayAll(user, needs.authority, await findFleets(db, needs.fleets))) return undefined;
  return `Its requester, ${requester}, may no longer make this change.`;
}

async function changedMembership(db: Db, proposal: Proposal): Promise<string | undefined> {
  const { change } = proposal;
  if (!isMembershipChange(change)) return undefined;
  const stray = await findStray(db, proposal.id);
  if (stray) return `Agent ${stray} has joined or left a fleet.`;

  const fleets = isUnreviewed(proposal) && (await findFleets(db, proposal.fleets));
  if (fleets && membershipNeedsReview(change, fleets)) return NOW_GOVERNED;
  if (!change.rules) return undefined;
  const ruled = { name: change.fleet, rules: change.rules };
  const { overlap } = await matchRules(db, ruled, proposal.createdAt);
  return overlap && "Its rules now overlap another fleet's.";
}

async function unreviewedPlan(db: Db, proposal: Proposal): Promise<string | undefined> {
  const { change } = proposal;
  if (!isPlan(change) || !isUnreviewed(proposal)) return undefined;
  const isGoverned = await db.existsBy(Clusters, { name: change.cluster, approval: true });
  return isGoverned ? NOW_GOVERNED : undefined;
}

function isUnreviewed({ state, review }: Proposal): boolean {
  return state === 'running' && review === null;
}

/** Refuses to go on with a proposal that has lapsed, and ends it. */
export async function assertFresh(tx: Tx, proposal: Proposal): Promise<void> {
  const lapse = await lapseOf(tx, proposal);
  if (lapse) throw lapsed(proposal.id, lapse);
}

export function lapsed(id: string, lapse: Lapse): RefusalWithAftermath {
  const refusal = {
    kind: 'conflict',
    code: lapse.state === 'stale' ? 'stale_proposal' : 'proposal_expired',
    message: `Proposal ${id} is ${lapse.state}. ${lapse.reason}`,
    remedy: 'Propose the change again if it is still wanted.',
  } as const;
  return new RefusalWithAftermath(refusal, async (tx) => {
    const proposal = await lockProposal(tx.db, id);
    if (proposal.state === 'waiting_approval') await endAsLapsed(tx, proposal, lapse);
  });
}

/** So that nobody is asked to review what could no longer run. */
export async function endIfLapsed(tx: Tx, id: string): Promise<void> {
  const proposal = await lockProposal(tx.db, id);
  const lapse = proposal.state === 'waiting_approval' && (await lapseOf(tx, proposal));
  if (lapse) await endAsLapsed(tx, proposal, lapse);
}

async function endAsLapsed(tx: Tx, proposal: Proposal, { state, reason }: Lapse): Promise<void> {
  end(tx, proposal, state, reason);
  await decide(tx, proposal, 'lapse');
}
