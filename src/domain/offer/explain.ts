import { z } from 'zod';
import { gate } from '../build/gate.js';
import { selects } from './choose.js';
import { ineligibility } from './eligibility.js';
import { fitFor, type FleetPlan, type Known } from './plan.js';
import { resolve, type AgentFacts, type Resolution } from './resolve.js';

const stepSchema = z.object({
  step: z.enum(['eligibility', 'rollout', 'pin', 'flag', 'default', 'hold']),
  outcome: z.enum(['passed', 'decided']),
  reason: z.string(),
});

export const explanationSchema = z
  .object({
    fleet: z.string().nullable(),
    version: z.string().nullable().describe('The version that it is offered.'),
    desired: z.string().nullable().describe('The version that it would get if nothing held it.'),
    source: z.enum(['rollout', 'pin', 'flag', 'default', 'none']),
    variant: z.string().nullable().describe('`flag/variant`, if a flag routes it.'),
    exportTap: z.boolean().describe("Whether its offer includes the fleet's export tap."),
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
  known: Known,
): Explanation {
  const resolution = resolve(agent, fleet, known);
  const unheld = resolve({ ...agent, ...NO_HOLDS }, fleet, known);
  return {
    fleet: agent.fleet,
    version: resolution.kind === 'offer' ? resolution.content.version : null,
    desired: resolution.desired?.version ?? null,
    source: resolution.source,
    variant: resolution.variant ?? null,
    exportTap: resolution.kind === 'offer' && resolution.content.tap !== undefined,
    steps: [...stepsTo(unheld, { agent, fleet, known }), ...holdSteps(resolution)],
  };
}

interface Case {
  agent: AgentFacts;
  fleet: FleetPlan | undefined;
  known: Known;
}

function stepsTo(resolution: Resolution, facts: Case): Step[] {
  const { agent, fleet } = facts;
  const decidedAt = (step: Step['step']): Step => ({
    step,
    outcome: 'decided',
    reason: resolution.reason,
  });
  if (ineligibility(agent, fleet?.bridge)) return [decidedAt('eligibility')];

  const steps = [passed('eligibility', `It is a ${agent.kind} that accepts remote config.`)];
  if (agent.claim) return [...steps, decidedAt('pin')];
  if (resolution.source === 'rollout') return [...steps, decidedAt('rollout')];

  steps.push(passed('rollout', whyNoRollout(facts)));
  if (resolution.source === 'pin') return [...steps, decidedAt('pin')];

  const unpinned = agent.pin === null ? 'It is not pinned.' : 'Its build now fits the default.';
  steps.push(passed('pin', unpinned), ...variantsPassed(facts, resolution.variant));
  return [...steps, decidedAt(resolution.source === 'flag' ? 'flag' : 'default')];
}

function whyNoRollout({ agent, fleet, known }: Case): string {
  const rollout = fleet?.rollouts.get(agent.type);
  if (!fleet || !rollout) return 'No rollout is moving its fleet forward.';
  const withheld = gate(fitFor(agent, fleet, rollout.version, known), rollout.allowUnknown);
  if (withheld) return `The gate withholds rollout ${rollout.id}. ${withheld.reason}`;
  return `Rollout ${rollout.id} has not admitted it.`;
}

/** One step for each variant that was tried before the one that routes it. */
function variantsPassed({ agent, fleet, known }: Case, winner: string | undefined): Step[] {
  if (!fleet) return [];
  const tried = fleet.variants.filter(({ agentType }) => agentType === agent.type);
  const end = winner === undefined ? tried.length : tried.findIndex(({ key }) => key === winner);
  return tried.slice(0, end).map((variant) => {
    const { key, version, allowUnknown } = variant;
    const withheld =
      selects(variant, agent) && gate(fitFor(agent, fleet, version, known), allowUnknown);
    const reason = withheld
      ? `Flag variant ${key} selects it, but the gate withholds it. ${withheld.reason}`
      : `Flag variant ${key} does not select it, by its match or its weight.`;
    return passed('flag', reason);
  });
}

function holdSteps({ hold, reason, failure }: Resolution): Step[] {
  if (!hold) return [];
  const cause = failure ? ` The error: ${failure.error}` : '';
  return [{ step: 'hold', outcome: 'decided', reason: reason + cause }];
}

function passed(step: Step['step'], reason: string): Step {
  return { step, outcome: 'passed', reason };
}
