// Which APIs have to be installed or upgraded before a controller.
import { groupBy } from '../../collections.js';
import { DomainError } from '../../errors.js';
import { compareVersions, inSlot } from '../model.js';
import type { BundleSummary, ClusterFacts, Requirement } from '../model.js';
import { apiOf, assertApiMayBe, providerOf, serves, titleOf, unavailable } from './blockers.js';

export function apisFor(
  controller: BundleSummary,
  catalog: BundleSummary[],
  facts: ClusterFacts,
): BundleSummary[] {
  const apis = catalog
    .filter(({ kind }) => kind === 'api')
    .sort((left, right) => compareVersions(left.version, right.version));
  const wanted = controller.requires.filter((each) => !isServedByOthers(each, controller, facts));
  const bySupplier = groupBy(wanted, (each) => supplierOf(each, controller, apis, facts));

  const chosen: BundleSummary[] = [];
  let then = facts;
  for (const [name, requirements] of bySupplier) {
    const offered = apis.filter((api) => api.package === name);
    const api = choose(controller, requirements, { name, offered }, then);
    if (!api) continue;
    chosen.push(api);
    then = withApi(then, api);
  }
  return chosen;
}

/** A CRD that it only uses may come from any installer. */
function isServedByOthers(
  { crd, version }: Requirement,
  { manages }: BundleSummary,
  facts: ClusterFacts,
): boolean {
  if (manages.includes(crd) || providerOf(facts, crd)) return false;
  return facts.crds.some(
    ({ name, served, installedBy }) => name === crd && !installedBy && served.includes(version),
  );
}

function supplierOf(
  requirement: Requirement,
  controller: BundleSummary,
  apis: BundleSummary[],
  facts: ClusterFacts,
): string {
  if (controller.manages.includes(requirement.crd)) return controller.package;
  const able = apis.filter((api) => serves(api, requirement)).map((api) => api.package);
  const preferred = able.includes(controller.package) ? controller.package : able.sort()[0];
  return providerOf(facts, requirement.crd)?.package ?? preferred ?? '';
}

/** Undefined if the present API will do. Otherwise the lowest that fits, and that nothing blocks. */
function choose(
  controller: BundleSummary,
  requirements: Requirement[],
  { name, offered }: { name: string; offered: BundleSummary[] },
  facts: ClusterFacts,
): BundleSummary | undefined {
  const present = apiOf(facts, name);
  // An older API could lack fields that the controller writes.
  const isRecent = (api: BundleSummary): boolean =>
    name !== controller.package || compareVersions(api.version, controller.version) >= 0;
  const fits = (api: BundleSummary): boolean =>
    isRecent(api) && requirements.every((each) => serves(api, each));
  if (present?.state === 'installed' && fits(present)) return undefined;

  const candidates = offered.filter(
    (api) => fits(api) && (!present || compareVersions(api.version, present.version) >= 0),
  );
  const refusals = candidates.map((api) => refusalOf(api, facts));
  const free = candidates[refusals.indexOf(undefined)];
  if (free) return free;
  throw refusals[0] ?? noneFits(controller, requirements, present, offered);
}

function refusalOf(api: BundleSummary, facts: ClusterFacts): DomainError | undefined {
  try {
    assertApiMayBe(api, facts);
    return undefined;
  } catch (error) {
    if (error instanceof DomainError) return error;
    throw error;
  }
}

function noneFits(
  controller: BundleSummary,
  requirements: Requirement[],
  present: BundleSummary | undefined,
  offered: BundleSummary[],
): DomainError {
  const unserved = requirements.filter((each) => !present || !serves(present, each));
  if (present && unserved.length > 0) {
    const why = `API ${titleOf(present)} does not serve that, and no later one in the catalog does.`;
    return unavailable(controller, unserved, why);
  }
  const isTooOld = offered.some((api) => requirements.every((each) => serves(api, each)));
  const why = isTooOld
    ? 'Each API in the catalog that serves that is older than the controller.'
    : 'No API in the catalog serves that.';
  return unavailable(controller, requirements, why);
}

function withApi({ installs, crds }: ClusterFacts, api: BundleSummary): ClusterFacts {
  const added = { ...api, namespace: null, state: 'installed' } as const;
  return { crds, installs: [...installs.filter((each) => !inSlot(added)(each)), added] };
}
