import type { PlanStep } from '#api';

export const KINDS = { api: 'API', controller: 'Controller' };

const VERBS = { install: 'Install', upgrade: 'Upgrade to', remove: 'Remove' };

export function subjectOf(step: Omit<PlanStep, 'action'>): string {
  const release = `${step.package} ${step.version}`;
  return step.kind === 'api' ? `API ${release}` : `controller ${release} in ${step.namespace}`;
}

export function describeStep(step: PlanStep): string {
  return `${VERBS[step.action]} ${subjectOf(step)}`;
}
