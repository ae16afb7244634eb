import { RULES_VERSION } from '../domain/config/rules.js';
import { invalid } from '../domain/errors.js';
import type { Fleet } from '../domain/fleet/schema.js';
import type { Checker } from '../offload/inspector.js';
import type { VersionRow } from '../store/entities/fleets.js';
import { getFleet, lockFleet } from '../store/fleets.js';
import { getVersion } from '../store/versions.js';
import { assertNoErrors, checkText } from './checks.js';
import { assertGitLetsServe } from './gitops/guard.js';
import { fleetScope } from './membership.js';
import { storeDerivation } from './rederive.js';
import type { Tx } from './transaction.js';

/** How a deploy and a rollout both begin. The check comes before the lock, which a rollback needs. */
export async function lockForDelivery(
  tx: Tx,
  request: { fleet: string; version: string },
  inspector: Checker,
): Promise<{ fleet: Fleet; version: VersionRow }> {
  tx.authorize('operate', await getFleet(tx.db, request.fleet), fleetScope(request.fleet));
  const version = await checkedAgain(tx, await versionOfFleet(tx, request), inspector);
  const fleet = await lockFleet(tx.db, request.fleet);
  await assertGitLetsServe(tx, version);
  return { fleet, version };
}

/** Refuses a version that this fleet could never serve. */
export async function versionOfFleet(
  tx: Tx,
  { fleet, version: id }: { fleet: string; version: string },
): Promise<VersionRow> {
  const version = await getVersion(tx.db, id);
  if (version.fleet !== fleet || version.retired) {
    const owner = version.retired ? 'a deleted fleet' : `fleet "${version.fleet}"`;
    throw invalid(
      'version_of_other_fleet',
      `Version ${id} belongs to ${owner}.`,
      `Save its text as a config of "${fleet}", and use that version.`,
    );
  }
  if (version.fragment) {
    throw invalid(
      'fragment_not_deployable',
      `Version ${id} is a fragment, which an agent cannot run alone.`,
      'Put it in a bundle, and use the version of that.',
    );
  }
  return version;
}

/** The rules may have learned something since it was saved. */
export async function checkedAgain(
  tx: Tx,
  version: VersionRow,
  inspector: Checker,
): Promise<VersionRow> {
  const { errors, derivation } = await checkText(version, inspector);
  assertNoErrors(errors);
  if (version.rulesVersion >= RULES_VERSION) return version;
  await storeDerivation(tx, version, derivation);
  return { ...version, ...derivation };
}
