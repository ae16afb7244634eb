import { In } from 'typeorm';
import { hasAccess } from '../domain/access/authority.js';
import { isGroup, remarksOnEmptyGroups } from '../domain/access/owners.js';
import { conflict, DomainError, invalid } from '../domain/errors.js';
import { changedHeaders } from '../domain/fleet/export-tap.js';
import { fleetSettingsSchema, fleetTag, settingsOf } from '../domain/fleet/schema.js';
import type { Fleet, FleetSettings } from '../domain/fleet/schema.js';
import type { Warning } from '../domain/offer/reach.js';
import { assertUnchanged, mergePatch } from '../domain/patch.js';
import { hasApprovals, reviewerWarnings } from '../domain/proposal/approval.js';
import { counted } from '../domain/text.js';
import { parseInput } from '../domain/validation.js';
import { Users } from '../store/entities/access.js';
import { Agents } from '../store/entities/agents.js';
import { Fleets, Versions } from '../store/entities/fleets.js';
import { findFleets, getFleet, lockFleet } from '../store/fleets.js';
import { lockMembership, lockUsers } from '../store/locks.js';
import { dropExclusions } from '../store/movers.js';
import { withdrawWaysBack } from '../store/package-orders.js';
import { findExecuting } from '../store/proposals.js';
import { listRollouts } from '../store/rollouts.js';
import { insertAll } from '../store/batches.js';
import { checkTapChange, nextTap } from './export-tap.js';
import { assertGitLetsPatch, assertNotInGit, overruleGit } from './gitops/guard.js';
import { fleetScope, joinByRule, previewRules } from './membership.js';
import { passReview } from './proposals/gate.js';
import { fleetMotion } from './proposals/motions.js';
import type { Tx } from './transaction.js';
import { checkTargetChange, dropUnwantedOrders } from './upgrades/target.js';

export async function updateFleet(
  tx: Tx,
  name: string,
  patch: Record<string, unknown>,
  ifMatch?: string,
): Promise<{ fleet: Fleet; warnings: Warning[] }> {
  const before = await lockToGovern(tx, name, () => lockUsers(tx.db));
  assertLeavesMembership(name, patch);
  await assertGitLetsPatch(tx, name, patch);
  assertUnchanged(ifMatch, fleetTag(before));
  const merged = mergePatch(settingsOf(before), patch);
  const settings = parseInput(fleetSettingsSchema, merged, 'The patched fleet');
  await assertUsersExist(tx, settings.owners);

  const fleet = {
    ...before,
    ...settings,
    exportTap: nextTap(tx, before.exportTap, settings.exportTap),
  };
  const warnings = [
    ...(fleet.exportTap === before.exportTap ? [] : await checkTapChange(tx, fleet)),
    ...(await checkTargetChange(tx, before, settings.collector)),
    ...('approval' in patch || 'owners' in patch ? await warningsOnReviewers(tx, fleet) : []),
  ];
  const headers = changedHeaders(before.exportTap, fleet.exportTap);
  const changedTapHeaders = headers.length > 0 ? headers : undefined;
  const edit = { before: settingsOf(before), after: settingsOf(fleet) };
  await passReview(tx, hasApprovals(before) && fleetTag(fleet) !== fleetTag(before), () => {
    const change = { operation: 'update_fleet', fleet: name, ...edit, changedTapHeaders } as const;
    return fleetMotion(tx.db, change, { warnings, sealed: patch });
  });

  await insertAll(tx.db, Fleets, [fleet], 'replace');
  await dropUnwantedOrders(tx, before, fleet.collector);
  if (fleet.collector.version !== before.collector.version) {
    await overruleGit(tx, name, { sort: 'collector', agentType: 'otelcol' });
  }
  tx.touch('fleets', [name]);
  tx.audit('fleet.update', fleetScope(name), {
    ...edit,
    after: { ...edit.after, changedTapHeaders },
  });
  return { fleet, warnings };
}

function assertLeavesMembership(name: string, patch: Record<string, unknown>): void {
  if (!('rules' in patch || 'members' in patch)) return;
  throw new DomainError({
    kind: 'malformed',
    code: 'membership_in_patch',
    message: 'PATCH changes settings, not rules or members.',
    remedy: `Propose the change with POST /proposals, or use PUT /fleets/${name}/rules.`,
  });
}

export async function deleteFleet(tx: Tx, name: string): Promise<void> {
  const fleet = await lockToGovern(tx, name, () => lockMembership(tx.db, 'exclusive'));
  await assertNotInGit(tx, name);
  await assertUnused(tx, name);
  const { gaining } = await previewRules(tx.db, { name, rules: [] });
  const touched = [fleet, ...(await findFleets(tx.db, gaining))];
  await passReview(tx, touched.some(hasApprovals), () =>
    fleetMotion(tx.db, { operation: 'delete_fleet', fleet: name }, { gaining }),
  );

  await tx.db.update(Versions, { fleet: name }, { retired: true });
  await tx.db.delete(Fleets, { name });
  await dropExclusions(tx.db, name);
  await withdrawWaysBack(tx.db, name);
  tx.touch('fleets', [name]);
  tx.audit('fleet.delete', fleetScope(name), {
    before: { ...settingsOf(fleet), rules: fleet.rules },
  });
  await joinByRule(tx);
}

/** `lockFirst` holds up everyone, so authority is checked before it as well as under it. */
export async function lockToGovern(
  tx: Tx,
  name: string,
  lockFirst: () => Promise<void>,
): Promise<Fleet> {
  tx.authorize('govern', await getFleet(tx.db, name), fleetScope(name));
  await lockFirst();
  const fleet = await lockFleet(tx.db, name);
  tx.authorize('govern', fleet, fleetScope(name));
  return fleet;
}

async function assertUnused(tx: Tx, name: string): Promise<void> {
  const members = await tx.db.countBy(Agents, { fleet: name });
  if (members > 0) {
    throw conflict(
      'fleet_not_empty',
      `Fleet "${name}" has ${counted(members, 'member')}.`,
      'Move or remove them first.',
    );
  }
  const [live] = (await listRollouts(tx.db, { fleet: name, live: true }, { limit: 1 })).items;
  if (live) {
    throw conflict('rollout_in_progress', `Rollout ${live.id} is live.`, 'Roll it back first.');
  }
  const executing = await findExecuting(tx.db, name);
  if (executing) {
    throw conflict(
      'proposal_in_progress',
      `Proposal ${executing} is running.`,
      'Let it end first.',
    );
  }
}

export async function assertUsersExist(tx: Tx, owners: string[]): Promise<void> {
  const names = owners.filter((owner) => !isGroup(owner));
  if (names.length === 0) return;
  await lockUsers(tx.db);
  const users = await tx.db.findBy(Users, { name: In(names) });
  const missing = names.find((name) => !users.some((user) => user.name === name));
  if (missing === undefined) return;
  throw invalid('unknown_user', `Owner "${missing}" is not a user.`, 'Create that user first.');
}

export async function warningsOnReviewers(tx: Tx, fleet: FleetSettings): Promise<Warning[]> {
  const users = (await tx.db.find(Users)).filter((user) => hasAccess(user, tx.now));
  const onGroups = remarksOnEmptyGroups(fleet.owners, users).map((message): Warning => ({
    code: 'empty_group',
    agents: 0,
    message,
  }));
  return [...onGroups, ...reviewerWarnings(fleet, users)];
}
