import { z } from 'zod';
import { ineligibility } from '../offer/eligibility.js';
import { fitFor, servedVariants, type FleetPlan, type Known } from '../offer/plan.js';
import type { Warning } from '../offer/reach.js';
import { resolve, type AgentFacts } from '../offer/resolve.js';
import type { Subject } from '../selector/match.js';
import { counted } from '../text.js';
import { gate, listed } from '../build/gate.js';
import type { Flag } from './schema.js';
import { compileSelection, variantKey } from './selection.js';

const SAMPLE_SIZE = 100;

export const variantPreviewSchema = z
  .object({
    name: z.string(),
    selected: z.number().describe('By its match and weight. The next five add up to this.'),
    reached: z.number(),
    missing: z.number().describe('Withheld by the gate: their build lacks a component.'),
    unknown: z.number().describe('Withheld by the gate: build or requirements are unknown.'),
    outranked: z.number().describe('A proposal, a rollout, a pin or an earlier variant has them.'),
    ineligible: z.number().describe('They can be sent no config, or not this one.'),
    missingComponents: z.array(z.string()),
    agents: z
      .array(z.object({ id: z.string(), name: z.string() }))
      .describe(`The first ${SAMPLE_SIZE} that it reaches.`),
  })
  .meta({ id: 'VariantPreview' });

export type VariantPreview = z.infer<typeof variantPreviewSchema>;
type Outcome = 'reached' | 'missing' | 'unknown' | 'outranked' | 'ineligible';

interface Scene {
  /** The fleet's other flags. */
  others: Flag[];
  plan: FleetPlan;
  known: Known;
  members: (AgentFacts & Subject)[];
}

/** Whom each variant reaches while the flag is enabled, by asking `resolve` for every member. */
export function previewFlag(
  flag: Flag,
  { others, known, members, ...scene }: Scene,
): VariantPreview[] {
  const flags = [...others, { ...flag, enabled: true }].filter(({ enabled }) => enabled);
  const plan = { ...scene.plan, variants: servedVariants(flags) };
  const select = compileSelection(flags);
  const routed = members.map((member) => {
    const agent = { ...member, variants: select(member) };
    return { agent, resolution: resolve(agent, plan, known) };
  });

  return flag.variants.map(({ name, version }) => {
    const key = variantKey(flag.name, name);
    const selected = routed.filter(({ agent }) => agent.variants.includes(key));
    const counts = { reached: 0, missing: 0, unknown: 0, outranked: 0, ineligible: 0 };
    const lacking = new Set<string>();
    const sample: VariantPreview['agents'] = [];
    for (const { agent, resolution } of selected) {
      const fit = fitFor(agent, plan, version, known);
      let outcome: Outcome = 'outranked';
      if (ineligibility(agent, plan.bridge)) outcome = 'ineligible';
      else if (resolution.variant === key) outcome = resolution.desired ? 'reached' : 'ineligible';
      else if (fit.verdict !== 'supported' && gate(fit, flag.allowUnknown)) outcome = fit.verdict;

      counts[outcome] += 1;
      if (fit.verdict === 'missing') fit.missing.forEach((component) => lacking.add(component));
      if (outcome === 'reached' && sample.length < SAMPLE_SIZE) {
        sample.push({ id: agent.id, name: agent.name });
      }
    }
    const missingComponents = [...lacking].sort();
    return { name, selected: selected.length, ...counts, missingComponents, agents: sample };
  });
}

export function flagWarnings(flag: Flag, previews: VariantPreview[], plan: FleetPlan): Warning[] {
  return previews.flatMap((preview, index) => {
    const { name, selected, reached, missing, unknown, missingComponents } = preview;
    const agentType = flag.variants[index]?.agentType ?? '';
    const warnings: Warning[] = [];
    const warn = (code: string, agents: number, text: string): void => {
      warnings.push({ code, agents, message: `Variant "${name}" ${text}` });
    };
    if (selected === 0) warn('selects_nobody', 0, 'selects no member. Check its match and weight.');
    if (missing > 0) {
      const lack = `whose builds lack ${listed(missingComponents)}`;
      warn('missing_component', missing, `is withheld from ${counted(missing, 'agent')}, ${lack}.`);
    }
    if (unknown > 0) {
      const why = 'whose fit is unknown. Set allowUnknown to send it anyway';
      warn('unknown_fit', unknown, `is withheld from ${counted(unknown, 'agent')}, ${why}.`);
    }
    if (reached > 0 && !plan.defaults.has(agentType)) {
      const why = `the fleet has no ${agentType} default, so agents that leave it keep running it`;
      warn('no_default', reached, `has no way back: ${why}. Deploy a default.`);
    }
    return warnings;
  });
}
