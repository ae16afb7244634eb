import semver from 'semver';
import { conflict, invalid, notFound } from '../../errors.js';
import { API_NAMESPACE, compareVersions, inSlot } from '../model.js';
import type { BundleKind, BundleSummary, ClusterFacts, Install, Slot } from '../model.js';
import { subjectOf } from '../step.js';
import { assertApiMayBe, assertApiMayGo, assertNoOverlap } from './blockers.js';
import { apisFor } from './dependencies.js';
import type { PlanAction, PlanStep } from './model.js';

export interface PlanRequest extends Slot {
  action: PlanAction;
  /** By default the newest in the catalog, and for a removal the installed one. */
  version?: string;
}

/** The steps in the order in which they run, of which the last is what was asked for. Or it throws. */
export function resolvePlan(
  request: PlanRequest,
  catalog: BundleSummary[],
  facts: ClusterFacts,
): PlanStep[] {
  const { action, namespace } = request;
  assertUsable(namespace);
  const present = facts.installs.find(inSlot(request));
  if (action !== 'install') assertPresent(present, request);
  if (action === 'remove' && present) return [removal(present, request, facts)];

  const bundle = fromCatalog(request, catalog, present);
  const isUsable = present?.state === 'installed';
  if (namespace !== null) {
    const isReplaced = action === 'upgrade' || !isUsable;
    const others = facts.installs.filter((each) => each !== present || !isReplaced);
    assertNoOverlap(bundle, namespace, others);
  }
  if (isUsable && present.version === bundle.version) {
    const message = `The cluster already has ${subjectOf(present)}.`;
    throw conflict('already_installed', message, 'Name another version.');
  }
  if (namespace === null) {
    assertApiMayBe(bundle, facts);
    return [stepTo(bundle, null, facts)];
  }
  // What the controller that it replaces requires still counts: that runs until the last step.
  const apis = apisFor(bundle, catalog, facts);
  return [...apis.map((api) => stepTo(api, null, facts)), stepTo(bundle, namespace, facts)];
}

/** A controller may read the Secrets of its namespace. */
function assertUsable(namespace: string | null): void {
  if (namespace !== API_NAMESPACE && !namespace?.startsWith('kube-')) return;
  throw invalid(
    'namespace_reserved',
    `Namespace ${namespace} is reserved, and no controller goes there.`,
    'Name the namespace of a team, or leave it out for the API.',
  );
}

function kindOf({ namespace }: Slot): BundleKind {
  return namespace === null ? 'api' : 'controller';
}

function assertPresent(present: Install | undefined, request: PlanRequest): void {
  if (present) return;
  const { namespace } = request;
  const noun = namespace === null ? 'installed API' : `controller in ${namespace} of package`;
  throw notFound(noun, request.package, 'Show the cluster to see what it has.');
}

function removal(present: Install, { version }: PlanRequest, facts: ClusterFacts): PlanStep {
  if (version !== undefined && version !== present.version) {
    const message = `The cluster has ${subjectOf(present)}, and not version ${version}.`;
    throw conflict('version_mismatch', message, 'Name that version, or none.');
  }
  if (present.kind === 'api') assertApiMayGo(present.package, facts);
  return stepOf('remove', present, present.namespace);
}

function fromCatalog(
  request: PlanRequest,
  catalog: BundleSummary[],
  present?: Install,
): BundleSummary {
  const { package: name, version } = request;
  const kind = kindOf(request);
  const offered = catalog
    .filter((each) => each.kind === kind && each.package === name)
    .sort((left, right) => compareVersions(right.version, left.version));
  // A prerelease is passed over, unless that would take the install back.
  const isDefault = (each: BundleSummary): boolean =>
    !semver.prerelease(each.version) &&
    (!present || compareVersions(each.version, present.version) >= 0);
  const bundle =
    version === undefined
      ? (offered.find(isDefault) ?? offered[0])
      : offered.find((each) => each.version === version);
  if (bundle) return bundle;
  const versions = offered.map((each) => each.version).join(', ');
  throw notFound(
    `${kind === 'api' ? 'API' : kind} bundle`,
    [name, version].join(' ').trim(),
    versions ? `The catalog has ${versions}.` : 'Split its bundle, and add that to the catalog.',
  );
}

function stepTo(bundle: BundleSummary, namespace: string | null, facts: ClusterFacts): PlanStep {
  const present = facts.installs.find(inSlot({ package: bundle.package, namespace }));
  const isUpgrade = present !== undefined && present.version !== bundle.version;
  return stepOf(isUpgrade ? 'upgrade' : 'install', bundle, namespace);
}

function stepOf(action: PlanAction, bundle: BundleSummary, namespace: string | null): PlanStep {
  return { action, kind: bundle.kind, package: bundle.package, version: bundle.version, namespace };
}
