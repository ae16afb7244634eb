import { fleetTag, type Fleet, type Rule } from '../domain/fleet/schema.js';
import { assertUnchanged } from '../domain/patch.js';
import type { Proposal } from '../domain/proposal/model.js';
import { DEFAULT_TIMEOUT } from '../domain/proposal/request.js';
import { getFleet } from '../store/fleets.js';
import { lockMembership } from '../store/locks.js';
import { lockToGovern } from './fleets.js';
import { assertNotInGit } from './gitops/guard.js';
import { fleetScope, previewRules, type MembershipPreview } from './membership.js';
import { AwaitsReview } from './proposals/gate.js';
import { proposeOrCarryOut } from './proposals/propose.js';
import { takeSnapshot } from './proposals/snapshot.js';
import type { Tx } from './transaction.js';

interface RulesChange {
  fleet: string;
  rules: Rule[];
  ifMatch?: string;
  configPolicy?: 'follow' | 'keep';
  /** From `previewRulesTogether`, if the rules of other fleets change too. */
  matched?: MembershipPreview;
}

export async function previewRulesChange(
  tx: Tx,
  { fleet: name, rules, ifMatch }: RulesChange,
): Promise<MembershipPreview> {
  const fleet = await getFleet(tx.db, name);
  tx.authorize('govern', fleet, fleetScope(name));
  await assertNotInGit(tx, name);
  assertUnchanged(ifMatch, fleetTag(fleet));
  return previewRules(tx.db, { name, rules });
}

/** By default the agents that match get what the fleet serves, like those that match later. */
export async function setRules(
  tx: Tx,
  { fleet, rules, ifMatch, configPolicy = 'follow', matched }: RulesChange,
): Promise<{ fleet: Fleet; proposal: Proposal }> {
  const before = await lockToGovern(tx, fleet, () => lockMembership(tx.db, 'exclusive'));
  assertUnchanged(ifMatch, fleetTag(before));
  const request = { operation: 'set_rules', fleet, rules, configPolicy } as const;
  const snapshot = await takeSnapshot(tx, { ...request, timeout: DEFAULT_TIMEOUT }, { matched });
  const proposal = await proposeOrCarryOut(tx, snapshot);
  if (snapshot.needsReview) throw new AwaitsReview(proposal);
  return { fleet: { ...before, rules }, proposal };
}
