import { z } from 'zod';
import type { VersionRefs } from './content.js';
import { ineligibility } from './eligibility.js';
import { resolve, type AgentFacts, type FleetPlan, type Resolution } from './resolve.js';

const stepSchema = z.object({
  step: z.enum(['eligibility', 'rollout', 'pin', 'default', 'hold']),
  outcome: z.enum(['passed', 'decided']),
  reason: z.string(),
});

export const explanationSchema = z
  .object({
    fleet: z.string().nullable(),
    version: z.string().nullable().describe('The version that it is offered.'),
    desired: z.string().nullable().describe('The version that it would get if nothing held it.'),
    source: z.enum(['rollout', 'pin', 'flag', 'default', 'none']),
    steps: z.array(stepSchema),
  })
  .meta({ id: 'Explanation' });

export type Explanation = z.infer<typeof explanationSchema>;
type Step = z.infer<typeof stepSchema>;

const NO_HOLDS = { failures: [], flappingAttempt: null };

/** Retells what `resolve` decided, as the steps that it passed on the way. */
export function explain(
  agent: AgentFacts,
  fleet: FleetPlan | undefined,
  versions: VersionRefs,
): Explanation {
  const resolution = resolve(agent, fleet, versions);
  const unheld = resolve({ ...agent, ...NO_HOLDS }, fleet, versions);
  return {
    fleet: agent.fleet,
    version: resolution.kind === 'offer' ? resolution.content.version : null,
    desired: resolution.desired?.version ?? null,
    source: resolution.source,
    steps: [...stepsTo(unheld, agent, fleet), ...holdSteps(resolution)],
  };
}

function stepsTo(resolution: Resolution, agent: AgentFacts, fleet?: FleetPlan): Step[] {
  const decidedAt = (step: Step['step']): Step => ({
    step,
    outcome: 'decided',
    reason: resolution.reason,
  });
  if (ineligibility(agent, fleet?.bridge)) return [decidedAt('eligibility')];

  const steps = [passed('eligibility', `It is a ${agent.kind} that accepts remote config.`)];
  if (resolution.source === 'rollout') return [...steps, decidedAt('rollout')];

  const rollout = fleet?.rollouts.get(agent.type);
  const notAdmitted = rollout ? `Rollout ${rollout.id} has not admitted it.` : undefined;
  steps.push(passed('rollout', notAdmitted ?? 'No rollout is moving its fleet forward.'));
  if (resolution.source === 'pin') return [...steps, decidedAt('pin')];

  return [...steps, passed('pin', 'It is not pinned.'), decidedAt('default')];
}

function holdSteps({ hold, reason, failure }: Resolution): Step[] {
  if (!hold) return [];
  const cause = failure ? ` The error: ${failure.error}` : '';
  return [{ step: 'hold', outcome: 'decided', reason: reason + cause }];
}

function passed(step: Step['step'], reason: string): Step {
  return { step, outcome: 'passed', reason };
}
