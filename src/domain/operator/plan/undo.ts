import type { BundleSummary, ObservedCrd } from '../model.js';
import type { PlanStep, StepProgress } from './model.js';

/** The step that gives a slot back what it held. */
export function undoOf(step: PlanStep, earlier: StepProgress['earlier']): PlanStep {
  if (!earlier) return { ...step, action: 'remove' };
  const action = step.action === 'remove' ? 'install' : 'upgrade';
  return { ...step, action, version: earlier.version };
}

/** Objects may since have been stored in its versions, so such an API is never taken back. */
export function hasWrittenCrds(
  api: BundleSummary,
  earlier: BundleSummary | undefined,
  crds: ObservedCrd[],
): boolean {
  return api.provides.some(({ crd, served, storage }) => {
    const observed = crds.find(({ name }) => name === crd);
    if (!observed || observed.installedBy === null) return false;
    const { installedBy } = observed;
    if (installedBy)
      return installedBy.package === api.package && installedBy.version === api.version;
    // A report need not say who wrote it, and then its versions have to tell.
    const before = earlier?.provides.find((each) => each.crd === crd);
    const isAsOurs =
      observed.storedVersions.includes(storage) && observed.served.join() === served.join();
    return isAsOurs && (before?.storage !== storage || before.served.join() !== served.join());
  });
}
