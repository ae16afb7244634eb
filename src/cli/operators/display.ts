import type { ClusterView } from '../../api/views/operator.js';
import type { ProposalStepView } from '../../api/views/proposal.js';
import type { BundleSummary } from '../../domain/operator/model.js';
import { describeStep } from '../../domain/operator/step.js';
import { print, printFields, printHeading, printTable, shortTime } from '../output.js';
import { say } from '../say.js';

export function printBundle(bundle: BundleSummary, place: string): void {
  const { kind, provides, manages, requires } = bundle;
  print(`${place}: ${kind === 'api' ? 'API' : kind} ${bundle.package} ${bundle.version}`);
  for (const { crd, served, storage } of provides) {
    print(`  provides ${crd}: serves ${served.join(', ')}; stores ${storage}`);
  }
  if (kind === 'api') print(`  conversion: ${bundle.conversion}`);
  for (const { crd, version } of requires) {
    print(`  ${manages.includes(crd) ? 'manages and requires' : 'requires'} ${crd}/${version}`);
  }
}

export function printCluster(cluster: ClusterView): void {
  const { name, approval, installs, reportedAt, proposal, problems } = cluster;
  printFields({
    Cluster: name,
    Approval: approval,
    'Last report': shortTime(reportedAt) ?? 'never',
    'Running plan': proposal ?? undefined,
  });
  if (installs.length > 0) {
    printHeading('Installs');
    printTable(installs, {
      PACKAGE: (install) => install.package,
      KIND: (install) => install.kind,
      VERSION: (install) => install.version,
      NAMESPACE: (install) => install.namespace,
      STATE: (install) => install.state,
    });
    printApiVersions(cluster);
  }
  problems.forEach(say.warn);
}

function printApiVersions({ installs, crds }: ClusterView): void {
  const rows = installs
    .flatMap(({ provides }) => provides)
    .flatMap(({ crd, served }) => served.map((version) => ({ crd, version })));
  if (rows.length === 0) return;
  printHeading('API versions');
  printTable(rows, {
    CRD: ({ crd }) => crd,
    VERSION: ({ version }) => version,
    STORED: ({ crd, version }) =>
      crds.find(({ name }) => name === crd)?.storedVersions.includes(version),
    'HELD BY': (row) =>
      installs
        .filter(({ requires }) =>
          requires.some(({ crd, version }) => crd === row.crd && version === row.version),
        )
        .map((holder) => `${holder.namespace} (${holder.version})`)
        .join(', '),
  });
}

export function printSteps(steps: ProposalStepView[]): void {
  print();
  printTable(steps, {
    STEP: describeStep,
    OUTCOME: (step) => step.outcome,
    NOTE: (step) => step.note,
  });
}

export function stepFailures(steps: ProposalStepView[]): string[] {
  return steps.flatMap((step) => [
    ...(step.error === null ? [] : [`${describeStep(step)}: ${step.error}`]),
    ...(step.rollbackError === null
      ? []
      : [`undoing "${describeStep(step)}": ${step.rollbackError}`]),
  ]);
}
