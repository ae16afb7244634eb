import { distinct } from '../../domain/collections.js';
import { invalid } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { destinationOf } from '../../domain/proposal/change.js';
import type { MembershipProposal } from '../../domain/proposal/model.js';
import { assertCoherentRequest, type MembershipRequest } from '../../domain/proposal/request.js';
import type { Inspector } from '../../offload/inspector.js';
import { PastDefaults } from '../../store/entities/fleets.js';
import { getFleet } from '../../store/fleets.js';
import { saveProposal } from '../../store/proposals.js';
import { checkedAgain, versionOfFleet } from '../deliverable.js';
import { assertGitLetsPin } from '../gitops/guard.js';
import { fleetScope } from '../membership.js';
import type { Tx } from '../transaction.js';
import { claimTargets } from './claims.js';
import { finish, placeBatch } from './execution.js';
import { fileProposal } from './filing.js';
import { restorableVersions } from './restorable.js';
import { lockSides, sidesOf } from './scene.js';
import { takeSnapshot, type Snapshot } from './snapshot.js';
import { advance } from './transitions.js';

/** Makes every check that proposing the change would make. */
export async function previewMembership(
  tx: Tx,
  request: MembershipRequest,
  inspector: Inspector,
): Promise<Snapshot> {
  const { fleet, agents = [], configPolicy } = request;
  const sides = [];
  for (const name of sidesOf(request)) sides.push(await getFleet(tx.db, name));
  authorize(tx, request, sides);
  assertCoherentRequest(request);

  // Configs are checked before the locks, which a rollback needs.
  await assertApprovedVersion(tx, request, inspector);
  const restorable =
    configPolicy === 'restore'
      ? await restorableVersions(tx, fleet, distinct(agents), inspector)
      : undefined;
  if (!tx.isDryRun) authorize(tx, request, await lockSides(tx, request, !!request.rules));
  const snapshot = await takeSnapshot(tx, request, { restorable: restorable?.versions });
  return tx.isDryRun && restorable ? withoutVersions(snapshot, restorable.made) : snapshot;
}

/** Those that a dry run makes are never stored, so their ids would lead nowhere. */
function withoutVersions(snapshot: Snapshot, ids: Set<string>): Snapshot {
  const comparisons = snapshot.preview.comparisons.filter(({ to }) => !ids.has(to));
  const targets = snapshot.targets.map((target) =>
    ids.has(target.version ?? '') ? { ...target, version: null } : target,
  );
  return { ...snapshot, targets, preview: { ...snapshot.preview, comparisons } };
}

export async function proposeMembership(
  tx: Tx,
  request: MembershipRequest,
  inspector: Inspector,
): Promise<MembershipProposal> {
  const snapshot = await previewMembership(tx, request, inspector);
  const proposal = await fileProposal(tx, snapshot, snapshot.needsReview ? 'review' : 'workflow');
  if (!snapshot.needsReview) await claimTargets(tx, proposal);
  return proposal;
}

/**
 * For a change that awaits no agent's answer. Without a reviewer to wait for either, it is carried
 * out here and now, whether or not Temporal is up.
 */
export async function proposeOrCarryOut(tx: Tx, snapshot: Snapshot): Promise<MembershipProposal> {
  if (snapshot.needsReview) return fileProposal(tx, snapshot, 'review');
  const change = { ...snapshot.change, batchSize: Math.max(1, snapshot.targets.length) };
  const proposal = await fileProposal(tx, { ...snapshot, change }, 'at_once');
  advance(proposal);
  await placeBatch(tx.within(proposal), proposal);
  await finish(tx.within(proposal), proposal);
  await saveProposal(tx.db, proposal);
  return proposal;
}

function authorize(tx: Tx, request: MembershipRequest, sides: Fleet[]): void {
  const scope = { ...fleetScope(request.fleet), fleets: sidesOf(request) };
  for (const side of sides) tx.authorize('govern', side, scope);
}

async function assertApprovedVersion(
  tx: Tx,
  request: MembershipRequest,
  inspector: Inspector,
): Promise<void> {
  const { version } = request;
  const fleet = destinationOf(request);
  if (version === undefined || fleet === null) return;
  await checkedAgain(tx, await versionOfFleet(tx, { fleet, version }), inspector);
  await assertGitLetsPin(tx, fleet, version);

  const { approval } = await getFleet(tx.db, fleet);
  if (!approval.deploy || (await tx.db.existsBy(PastDefaults, { version }))) return;
  throw invalid(
    'version_not_approved',
    `Fleet "${fleet}" reviews its deploys, and version ${version} has never been its default.`,
    'Deploy it or roll it out there first, or name a version that has been.',
  );
}
