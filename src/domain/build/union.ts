import { z } from 'zod';
import { groupBy } from '../collections.js';
import { isByOlderRules } from '../config/rules.js';
import type { VersionRefs } from '../offer/content.js';
import type { FleetPlan } from '../offer/plan.js';
import { TAP_COMPONENT, TAPPED_TYPE } from '../offer/tap.js';

const targetSchema = z.object({
  name: z.string().describe('As `requiredBy` has it.'),
  source: z.enum(['default', 'rollout', 'flag', 'tap']),
  version: z.string().nullable(),
});

export const unionSchema = z
  .object({
    agentType: z.string(),
    complete: z.boolean().describe('If not, the list is a floor: see `uncounted`.'),
    components: z.array(z.object({ name: z.string(), requiredBy: z.array(z.string()) })),
    plainList: z.string().describe('The names alone, one to a line.'),
    targets: z.array(targetSchema).describe('All that the fleet serves to this type.'),
    uncounted: z.array(targetSchema.extend({ reason: z.string() })),
    olderRules: z.boolean().describe('Older rules derived part of it, which may show too little.'),
  })
  .meta({ id: 'FleetRequirements' });

export type Union = z.infer<typeof unionSchema>;
type Target = z.infer<typeof targetSchema>;

interface Demand {
  target: Target;
  agentType: string;
  components: string[];
  /** Why it may need more than `components`. */
  gap?: string;
  olderRules?: boolean;
}

/** What one build per agent type has to contain in order to run all that a fleet serves. */
export function unionsOf(plan: FleetPlan, versions: VersionRefs): Union[] {
  const byType = groupBy(demandsOf(plan, versions), ({ agentType }) => agentType);
  return [...byType.keys()].sort().map((type) => unite(type, byType.get(type) ?? []));
}

function demandsOf(plan: FleetPlan, versions: VersionRefs): Demand[] {
  const demand = (agentType: string, target: Target & { version: string }): Demand => {
    const version = versions.get(target.version);
    if (!version) return { target, agentType, components: [], gap: 'It could not be read.' };
    const {
      state,
      components,
      cause = 'Its requirements are not derived yet.',
    } = version.requirements;
    const gap = state === 'derived' ? undefined : cause;
    return { target, agentType, components, gap, olderRules: isByOlderRules(version) };
  };
  const defaults = [...plan.defaults].map(([type, { version }]) =>
    demand(type, { name: versions.get(version)?.name ?? version, source: 'default', version }),
  );
  const rollouts = [...plan.rollouts].map(([type, { id, version }]) =>
    demand(type, { name: `rollout ${id}`, source: 'rollout', version }),
  );
  const variants = plan.variants.map(({ key, agentType, version }) =>
    demand(agentType, { name: key, source: 'flag', version }),
  );
  const tap: Demand = {
    target: { name: 'export tap', source: 'tap', version: null },
    agentType: TAPPED_TYPE,
    components: [TAP_COMPONENT],
  };
  return [...defaults, ...rollouts, ...variants, ...(plan.tap ? [tap] : [])];
}

function unite(agentType: string, demands: Demand[]): Union {
  const uses = demands.flatMap(({ components, target }) =>
    components.map((component) => ({ component, target: target.name })),
  );
  const byComponent = groupBy(uses, ({ component }) => component);
  const names = [...byComponent.keys()].sort();
  const uncounted = demands.flatMap(({ target, gap }) => (gap ? { ...target, reason: gap } : []));
  return {
    agentType,
    complete: uncounted.length === 0,
    components: names.map((name) => ({
      name,
      requiredBy: (byComponent.get(name) ?? []).map(({ target }) => target),
    })),
    plainList: names.map((name) => `${name}\n`).join(''),
    targets: demands.map(({ target }) => target),
    uncounted,
    olderRules: demands.some(({ olderRules }) => olderRules),
  };
}
