// Each check throws a refusal that names what stands in the way. The resolver makes them on the
// last report, and sync makes them again on the cluster itself.
import { listed } from '../../build/gate.js';
import { distinct } from '../../collections.js';
import { DomainError } from '../../errors.js';
import { compareVersions, inSlot } from '../model.js';
import type { BundleSummary, ClusterFacts, Install, Requirement } from '../model.js';
import type { Blocker } from './model.js';

export function blocked(
  code: string,
  message: string,
  remedy: string,
  blockers: Blocker[],
): DomainError {
  return new DomainError({ kind: 'conflict', code, message, remedy, members: { blockers } });
}

export function apiOf({ installs }: ClusterFacts, name: string): Install | undefined {
  return installs.find(inSlot({ package: name, namespace: null }));
}

export function providerOf({ installs }: ClusterFacts, crd: string): Install | undefined {
  return installs.find(({ provides }) => provides.some((each) => each.crd === crd));
}

export function serves({ provides }: BundleSummary, { crd, version }: Requirement): boolean {
  return provides.some((each) => each.crd === crd && each.served.includes(version));
}

/** A report may be late, so the version that the installed API stores always counts. */
export function storedVersionsOf(facts: ClusterFacts, crd: string): string[] {
  const provision = providerOf(facts, crd)?.provides.find((each) => each.crd === crd);
  const reported = facts.crds.find(({ name }) => name === crd)?.storedVersions ?? [];
  return distinct([...reported, provision?.storage]).sort();
}

/** With those that an earlier version provided, and that stay until the API is removed. */
export function crdsOf(facts: ClusterFacts, name: string): string[] {
  const provided = apiOf(facts, name)?.provides.map(({ crd }) => crd) ?? [];
  const written = facts.crds.filter(({ installedBy }) => installedBy?.package === name);
  return distinct([...provided, ...written.map((crd) => crd.name)]);
}

export function assertApiMayBe(api: BundleSummary, facts: ClusterFacts): void {
  assertForward(api, facts);
  assertCrdsAreFree(api, facts);
  assertNotRequired(api.package, facts, (wanted) => !serves(api, wanted), `API ${titleOf(api)}`);
  assertKeepsStored(api, facts);
}

function assertForward(api: BundleSummary, facts: ClusterFacts): void {
  const written = facts.crds.flatMap(({ installedBy }) => installedBy ?? []);
  const newer = [apiOf(facts, api.package) ?? [], written]
    .flat()
    .find((each) => each.package === api.package && compareVersions(each.version, api.version) > 0);
  if (!newer) return;
  throw blocked(
    'api_downgrade',
    `The cluster has API ${titleOf(newer)}, and an API never goes back to ${api.version}.`,
    'Keep it: older controllers run on it as long as it serves their versions.',
    [{ package: newer.package, version: newer.version }],
  );
}

function assertCrdsAreFree(api: BundleSummary, facts: ClusterFacts): void {
  const blockers = api.provides.flatMap(({ crd }): Blocker | [] => {
    const observed = facts.crds.find(({ name }) => name === crd);
    if (observed?.installedBy === null) return { crd };
    const owner = (providerOf(facts, crd) ?? observed?.installedBy)?.package;
    const isTaken = owner === undefined ? observed !== undefined : owner !== api.package;
    return isTaken ? { crd, package: owner } : [];
  });
  if (blockers.length === 0) return;
  const taken = blockers.map(
    (each) => `${each.crd} (${each.package ? `of API ${each.package}` : 'installed by others'})`,
  );
  throw blocked(
    'crd_conflict',
    `API ${titleOf(api)} would take over ${listed(taken)}.`,
    'Remove that with whatever installed it. Deleting a CRD deletes its objects, so save those first.',
    blockers,
  );
}

function assertNotRequired(
  name: string,
  facts: ClusterFacts,
  isLost: (requirement: Requirement) => boolean,
  cause: string,
): void {
  const crds = crdsOf(facts, name);
  const blockers = facts.installs.flatMap(({ package: holder, namespace, requires }) =>
    requires
      .filter((each) => crds.includes(each.crd) && isLost(each))
      .map((each) => ({ package: holder, namespace: namespace ?? undefined, ...each })),
  );
  if (blockers.length === 0) return;
  const held = blockers.map(
    (each) => `${each.crd}/${each.version} (by ${each.package} in ${each.namespace})`,
  );
  throw blocked(
    'version_required',
    `${cause} would drop what controllers require: ${listed(held)}.`,
    'Upgrade or remove those controllers first.',
    blockers,
  );
}

function assertKeepsStored(api: BundleSummary, facts: ClusterFacts): void {
  const blockers = crdsOf(facts, api.package).flatMap((crd) => {
    const defined = api.provides.find((each) => each.crd === crd)?.defined;
    // A CRD that it no longer has stays in the cluster, but nothing would convert its objects.
    if (!defined && facts.crds.find(({ name }) => name === crd)?.objects === 0) return [];
    const lost = storedVersionsOf(facts, crd).filter((version) => !defined?.includes(version));
    return lost.map((version) => ({ package: api.package, crd, version }));
  });
  if (blockers.length === 0) return;
  const stored = blockers.map(({ crd, version }) => `${crd}/${version}`);
  throw blocked(
    'version_stored',
    `API ${titleOf(api)} lacks ${listed(stored)}, in which objects may be stored.`,
    'Under an API that stores a later version, write each object again, and then take the old ' +
      "version out of the CRD's status.storedVersions. If the whole CRD is gone, delete its objects.",
    blockers,
  );
}

export function assertApiMayGo(name: string, facts: ClusterFacts): void {
  assertNotRequired(name, facts, () => true, `Removing API ${name}`);
  const crds = crdsOf(facts, name);
  const used = facts.crds.filter(
    ({ name: crd, objects, installedBy }) =>
      crds.includes(crd) && installedBy !== null && objects !== 0,
  );
  if (used.length === 0) return;
  const counts = used.map((each) => `${each.name} (${each.objects ?? 'could not be counted'})`);
  throw blocked(
    'objects_exist',
    `Removing API ${name} would delete the objects of ${listed(counts)}.`,
    'Delete them yourself, and wait for sync to report that.',
    used.map((each) => ({ package: name, crd: each.name })),
  );
}

/** `others` are the installs that would be there beside it. */
export function assertNoOverlap(
  controller: BundleSummary,
  namespace: string,
  others: Install[],
): void {
  const blockers = others
    .filter((other) => other.namespace === namespace)
    .flatMap(({ package: name, manages }): Blocker[] => {
      const shared = manages.filter((crd) => controller.manages.includes(crd));
      if (shared.length > 0) return shared.map((crd) => ({ package: name, namespace, crd }));
      return name === controller.package ? [{ package: name, namespace }] : [];
    });
  const [first] = blockers;
  if (!first) return;
  const crds = distinct(blockers.map(({ crd }) => crd));
  throw blocked(
    'controller_overlap',
    `Namespace ${namespace} already has controller ${first.package}` +
      (crds.length > 0 ? `, which manages ${listed(crds)}.` : '.'),
    `${first.package === controller.package ? 'Upgrade' : 'Remove'} it, or choose another namespace.`,
    blockers,
  );
}

export function unavailable(
  controller: BundleSummary,
  wanted: Requirement[],
  why: string,
): DomainError {
  const names = wanted.map(({ crd, version }) => `${crd}/${version}`);
  return blocked(
    'api_unavailable',
    `Controller ${titleOf(controller)} requires ${listed(names)}. ${why}`,
    'Add an API bundle that serves it to the catalog, or choose another controller.',
    wanted.map((each) => ({ package: controller.package, ...each })),
  );
}

export function titleOf(bundle: Pick<BundleSummary, 'package' | 'version'>): string {
  return `${bundle.package} ${bundle.version}`;
}
