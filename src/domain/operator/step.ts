// The CLI imports this at its start, so it imports nothing that runs.
import type { PlanStep } from './plan/model.js';

type Subject = Omit<PlanStep, 'action'>;

/** Such as "controller foo 2.0.0 in team-a". */
export function subjectOf({ kind, package: name, version, namespace }: Subject): string {
  return kind === 'api'
    ? `API ${name} ${version}`
    : `controller ${name} ${version} in ${namespace}`;
}

export function describeStep(step: PlanStep): string {
  return `${step.action === 'upgrade' ? 'upgrade to' : step.action} ${subjectOf(step)}`;
}
