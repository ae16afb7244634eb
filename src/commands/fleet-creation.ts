import { conflict } from '../domain/errors.js';
import { unmaskedTap } from '../domain/fleet/export-tap.js';
import { settingsOf, type Fleet, type FleetSettings, type Rule } from '../domain/fleet/schema.js';
import type { Warning } from '../domain/offer/reach.js';
import type { ConfigPolicy } from '../domain/proposal/change.js';
import type { Proposal } from '../domain/proposal/model.js';
import { assertPolicyFits, DEFAULT_TIMEOUT } from '../domain/proposal/request.js';
import { readSubjects } from '../store/agents.js';
import { Fleets } from '../store/entities/fleets.js';
import { getFleet } from '../store/fleets.js';
import { lockMembership } from '../store/locks.js';
import { insertAll } from '../store/batches.js';
import { nextTap } from './export-tap.js';
import { assertUsersExist, warningsOnReviewers } from './fleets.js';
import { fleetScope, previewRules, type MembershipPreview } from './membership.js';
import { proposeOrCarryOut } from './proposals/propose.js';
import { assertUnclaimed } from './proposals/scene.js';
import { assertAllExist, assertOwnedBy, takeSnapshot } from './proposals/snapshot.js';
import type { Tx } from './transaction.js';

export interface NewFleet extends FleetSettings {
  name: string;
  rules: Rule[];
  members: string[];
  configPolicy: ConfigPolicy;
}

/** Makes every check that creating the fleet would make, and writes nothing. */
export async function previewFleet(
  tx: Tx,
  request: NewFleet,
): Promise<MembershipPreview & { warnings: Warning[] }> {
  await checkSettings(tx, request);
  const chosen = await readSubjects(tx.db, [], { ids: request.members });
  assertAllExist(request.members, chosen);
  assertUnclaimed(chosen);
  assertOwnedBy(null, chosen);
  const preview = await previewRules(tx.db, request);
  const byId = new Map([...chosen, ...preview.joining].map((agent) => [agent.id, agent]));
  return {
    ...preview,
    joining: [...byId.values()],
    warnings: await warningsOnReviewers(tx, request),
  };
}

export async function createFleet(
  tx: Tx,
  request: NewFleet,
): Promise<{ fleet: Fleet; proposal: Proposal | null; warnings: Warning[] }> {
  const { name, rules } = request;
  tx.authorize('administer', null, fleetScope(name));
  await lockMembership(tx.db, 'exclusive');
  await checkSettings(tx, request);
  const exportTap = nextTap(tx, null, request.exportTap);
  const empty = { name, rules: [], ...settingsOf(request), exportTap, createdAt: tx.now };
  await insertAll(tx.db, Fleets, [empty]);
  tx.touch('fleets', [name]);
  tx.audit('fleet.create', fleetScope(name), { after: { ...settingsOf(empty), rules } });

  const proposal = await proposeFirstMembers(tx, request);
  const fleet = await getFleet(tx.db, name);
  return { fleet, proposal, warnings: await warningsOnReviewers(tx, fleet) };
}

async function checkSettings(tx: Tx, request: NewFleet): Promise<void> {
  const { name, configPolicy } = request;
  tx.authorize('administer', null, fleetScope(name));
  await assertUsersExist(tx, request.owners);
  if (await tx.db.existsBy(Fleets, { name })) {
    throw conflict('already_exists', `Fleet "${name}" exists.`, 'Choose another name.');
  }
  if (request.exportTap) unmaskedTap(request.exportTap, null);
  assertPolicyFits({ operation: 'add', configPolicy });
}

async function proposeFirstMembers(tx: Tx, request: NewFleet): Promise<Proposal | null> {
  const { name, rules, members, configPolicy, approval } = request;
  if (rules.length === 0 && members.length === 0) return null;
  const snapshot = await takeSnapshot(tx, {
    operation: rules.length > 0 ? 'set_rules' : 'add',
    fleet: name,
    rules: rules.length > 0 ? rules : undefined,
    agents: members,
    // A new fleet serves nothing yet, so there is nothing to deploy, and no offer to review.
    configPolicy: configPolicy === 'deploy' ? 'follow' : configPolicy,
    timeout: DEFAULT_TIMEOUT,
  });
  return proposeOrCarryOut(tx, { ...snapshot, needsReview: approval.membership });
}
