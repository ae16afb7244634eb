import { In } from 'typeorm';
import { conflict, DomainError, invalid } from '../domain/errors.js';
import { changedHeaders, unmaskedTap } from '../domain/fleet/export-tap.js';
import { fleetSettingsSchema, fleetTag, settingsOf } from '../domain/fleet/schema.js';
import type { Fleet, FleetSettings, Rule } from '../domain/fleet/schema.js';
import type { Warning } from '../domain/offer/reach.js';
import { assertUnchanged, mergePatch } from '../domain/patch.js';
import { counted } from '../domain/text.js';
import { parseInput } from '../domain/validation.js';
import { Users } from '../store/entities/access.js';
import { Agents } from '../store/entities/agents.js';
import { Fleets, Versions } from '../store/entities/fleets.js';
import { getFleet, lockFleet } from '../store/fleets.js';
import { lockMembership, lockUsers } from '../store/locks.js';
import { listRollouts } from '../store/rollouts.js';
import { insertAll } from '../store/sql.js';
import { checkTapChange, nextTap } from './export-tap.js';
import { availableAgents, fleetScope, join, joinByRule, previewRules } from './membership.js';
import type { MembershipPreview } from './membership.js';
import type { Tx } from './transaction.js';

export interface NewFleet extends FleetSettings {
  name: string;
  rules: Rule[];
  members: string[];
}

/** Makes every check that creating the fleet would make, and writes nothing. */
export async function previewFleet(tx: Tx, request: NewFleet): Promise<MembershipPreview> {
  const { name } = request;
  tx.authorize('administer', null, fleetScope(name));
  await assertUsersExist(tx, request.owners);
  if (await tx.db.existsBy(Fleets, { name })) {
    throw conflict('already_exists', `Fleet "${name}" exists.`, 'Choose another name.');
  }
  if (request.exportTap) unmaskedTap(request.exportTap, null);
  const chosen = await availableAgents(tx, request.members);
  const { joining, ownedElsewhere } = await previewRules(tx, request);
  const byId = new Map([...chosen, ...joining].map((agent) => [agent.id, agent]));
  return { joining: [...byId.values()], ownedElsewhere };
}

export async function createFleet(tx: Tx, request: NewFleet): Promise<Fleet> {
  tx.authorize('administer', null, fleetScope(request.name));
  await lockMembership(tx.db, 'exclusive');
  await previewFleet(tx, request);
  const { name, rules, members } = request;
  const exportTap = nextTap(tx, null, request.exportTap);
  const fleet = { name, rules, ...settingsOf(request), exportTap, createdAt: tx.now };
  await insertAll(tx.db, Fleets, [fleet]);
  tx.touch('fleets', [name]);
  tx.audit('fleet.create', fleetScope(name), { after: { ...settingsOf(fleet), rules } });

  const chosen = members.map((id) => ({ id }));
  await join(tx, name, chosen, 'choice');
  await joinByRule(tx);
  return fleet;
}

export async function updateFleet(
  tx: Tx,
  name: string,
  patch: Record<string, unknown>,
  ifMatch?: string,
): Promise<{ fleet: Fleet; warnings: Warning[] }> {
  const before = await lockToGovern(tx, name, () => lockUsers(tx.db));
  assertLeavesMembership(name, patch);
  assertUnchanged(ifMatch, fleetTag(before));
  const merged = mergePatch(settingsOf(before), patch);
  const settings = parseInput(fleetSettingsSchema, merged, 'The patched fleet');
  await assertUsersExist(tx, settings.owners);

  const fleet = {
    ...before,
    ...settings,
    exportTap: nextTap(tx, before.exportTap, settings.exportTap),
  };
  const warnings = fleet.exportTap === before.exportTap ? [] : await checkTapChange(tx, fleet);
  await insertAll(tx.db, Fleets, [fleet], 'replace');
  tx.touch('fleets', [name]);
  const headers = changedHeaders(before.exportTap, fleet.exportTap);
  tx.audit('fleet.update', fleetScope(name), {
    before: settingsOf(before),
    after: { ...settingsOf(fleet), changedTapHeaders: headers.length > 0 ? headers : undefined },
  });
  return { fleet, warnings };
}

function assertLeavesMembership(name: string, patch: Record<string, unknown>): void {
  if (!('rules' in patch || 'members' in patch)) return;
  throw new DomainError({
    kind: 'malformed',
    code: 'membership_in_patch',
    message: 'PATCH changes settings, not rules or members.',
    remedy: `Replace the rules with PUT /fleets/${name}/rules.`,
  });
}

export interface RulesChange {
  fleet: string;
  rules: Rule[];
  ifMatch?: string;
}

export async function previewRulesChange(
  tx: Tx,
  { fleet: name, rules, ifMatch }: RulesChange,
): Promise<MembershipPreview & { fleet: Fleet }> {
  const fleet = await getFleet(tx.db, name);
  tx.authorize('govern', fleet, fleetScope(name));
  assertUnchanged(ifMatch, fleetTag(fleet));
  return { fleet, ...(await previewRules(tx, { name, rules })) };
}

/** Members stay, whether or not the new rules match them. */
export async function setRules(tx: Tx, change: RulesChange): Promise<Fleet> {
  await lockToGovern(tx, change.fleet, () => lockMembership(tx.db, 'exclusive'));
  const { fleet: before } = await previewRulesChange(tx, change);
  const fleet = { ...before, rules: change.rules };
  await insertAll(tx.db, Fleets, [fleet], 'replace');
  tx.audit('fleet.set_rules', fleetScope(fleet.name), {
    before: { rules: before.rules },
    after: { rules: fleet.rules },
  });
  // All fleets, since a narrowed rule can settle a conflict in another's favour.
  await joinByRule(tx);
  return fleet;
}

export async function deleteFleet(tx: Tx, name: string): Promise<void> {
  const fleet = await lockToGovern(tx, name, () => lockMembership(tx.db, 'exclusive'));
  await assertUnused(tx, name);

  await tx.db.update(Versions, { fleet: name }, { retired: true });
  await tx.db.delete(Fleets, { name });
  tx.touch('fleets', [name]);
  tx.audit('fleet.delete', fleetScope(name), {
    before: { ...settingsOf(fleet), rules: fleet.rules },
  });
  await joinByRule(tx);
}

/** `lockFirst` holds up everyone, so authority is checked before it as well as under it. */
async function lockToGovern(tx: Tx, name: string, lockFirst: () => Promise<void>): Promise<Fleet> {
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
      'Clear its rules and delete its agents first.',
    );
  }
  const [live] = (await listRollouts(tx.db, { fleet: name, live: true }, { limit: 1 })).items;
  if (live) {
    throw conflict('rollout_in_progress', `Rollout ${live.id} is live.`, 'Roll it back first.');
  }
}

async function assertUsersExist(tx: Tx, names: string[]): Promise<void> {
  if (names.length === 0) return;
  await lockUsers(tx.db);
  const users = await tx.db.findBy(Users, { name: In(names) });
  const missing = names.find((name) => !users.some((user) => user.name === name));
  if (missing === undefined) return;
  throw invalid('unknown_user', `Owner "${missing}" is not a user.`, 'Create that user first.');
}
