import { may, type Actor } from '../access/authority.js';
import { DomainError } from '../errors.js';
import type { Fleet } from '../fleet/schema.js';
import type { Warning } from '../offer/reach.js';
import type { MembershipChange } from './change.js';

type Governed = Pick<Fleet, 'approval'>;

export function hasApprovals({ approval }: Governed): boolean {
  return approval.membership || approval.deploy;
}

/** New rules also decide what agents that match later are offered, whatever the policy. */
export function membershipNeedsReview(
  { operation, configPolicy }: Pick<MembershipChange, 'operation' | 'configPolicy'>,
  fleets: Governed[],
): boolean {
  const altersOffers = configPolicy !== 'keep' || operation === 'set_rules';
  return fleets.some(({ approval }) => approval.membership || (approval.deploy && altersOffers));
}

export function selfApproval(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'forbidden', code: 'self_approval', message, remedy });
}

/** For a fleet whose approvals are being turned on or whose owners change. */
export function reviewerWarnings(
  fleet: Pick<Fleet, 'approval' | 'owners'>,
  users: Actor[],
): Warning[] {
  const governors = users.filter((user) => may(user, 'govern', fleet));
  if (!hasApprovals(fleet) || governors.length > 1) return [];
  const message =
    'Only one user governs this fleet, so nobody can approve their changes to its membership ' +
    'or settings, not even one that turns approval off. Make a second admin.';
  return [{ code: 'no_second_reviewer', agents: 0, message }];
}
