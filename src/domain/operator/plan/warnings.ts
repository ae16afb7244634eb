import { listed } from '../../build/gate.js';
import { missingFields, type Fields } from '../bundle/fields.js';
import { inSlot } from '../model.js';
import type { BundleSummary, ClusterFacts, Install, OperatorWarning } from '../model.js';
import { subjectOf } from '../step.js';
import { apiOf, providerOf, titleOf } from './blockers.js';
import type { PlanStep } from './model.js';

export function bundleOf<Bundle extends BundleSummary>(
  step: Pick<PlanStep, 'kind' | 'package' | 'version'>,
  catalog: Bundle[],
): Bundle {
  const bundle = catalog.find(
    ({ kind, package: name, version }) =>
      kind === step.kind && name === step.package && version === step.version,
  );
  if (!bundle) throw new Error(`The catalog lacks ${step.kind} ${titleOf(step)}.`);
  return bundle;
}

function installsAfter(
  steps: PlanStep[],
  catalog: BundleSummary[],
  installs: Install[],
): Install[] {
  return steps.reduce<Install[]>((before, step) => {
    const others = before.filter((each) => !inSlot(step)(each));
    if (step.action === 'remove') return others;
    const { namespace } = step;
    return [...others, { ...bundleOf(step, catalog), namespace, state: 'installed' }];
  }, installs);
}

/** Each controller with each API that it uses, where the plan changes one of the two. */
export function pairsChangedBy(
  steps: PlanStep[],
  catalog: BundleSummary[],
  facts: ClusterFacts,
): { controller: Install; api: Install }[] {
  const then = { ...facts, installs: installsAfter(steps, catalog, facts.installs) };
  return then.installs.flatMap((controller) => {
    const apis = new Set(controller.requires.flatMap(({ crd }) => providerOf(then, crd) ?? []));
    return [...apis]
      .filter((api) => steps.some(inSlot(api)) || steps.some(inSlot(controller)))
      .map((api) => ({ controller, api }));
  });
}

export function fieldWarnings(
  controller: Install & { fields: Fields },
  api: Install & { fields: Fields },
): OperatorWarning[] {
  return Object.entries(controller.fields).flatMap(([key, wanted]) => {
    const offered = Object.hasOwn(api.fields, key) ? api.fields[key] : undefined;
    const missing = offered ? missingFields(wanted, offered) : [];
    if (missing.length === 0) return [];
    const message =
      `API ${titleOf(api)} lacks fields of ${key} that ${subjectOf(controller)} was built for: ` +
      `${listed(missing)}. The API server drops them from objects.`;
    return { code: 'fields_removed', message };
  });
}

export function stepWarnings(
  step: PlanStep,
  catalog: BundleSummary[],
  facts: ClusterFacts,
): OperatorWarning[] {
  if (step.action === 'remove') return [];
  const { provides, warnings } = bundleOf(step, catalog);
  const before = step.kind === 'api' ? (apiOf(facts, step.package)?.provides ?? []) : [];
  const left = before
    .map(({ crd }) => crd)
    .filter((crd) => !provides.some((each) => each.crd === crd));
  if (left.length === 0) return warnings;
  const message = `API ${titleOf(step)} no longer has ${listed(left)}, which stays until the API is removed.`;
  return [...warnings, { code: 'crd_left', message }];
}
