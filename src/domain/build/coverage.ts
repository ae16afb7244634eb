import { z } from 'zod';
import { fitOf, type Needs } from './gate.js';
import type { Inventories } from './inventory.js';

const buildUseSchema = z.object({
  build: z.string().nullable().describe('Null for the agents whose build is not known.'),
  agents: z.number(),
  collectorVersions: z.array(z.string()).describe('The first few.'),
  sample: z.array(z.object({ id: z.string(), name: z.string() })).describe('The first few agents.'),
});

/** The members of a fleet that run one build. */
export type BuildUse = z.infer<typeof buildUseSchema>;

export const coverageSchema = z
  .object({
    total: z.number().describe("The fleet's collectors of this agent type, online or not."),
    supported: z.number(),
    missing: z.number().describe('Their build lacks a component.'),
    unknown: z.number().describe("Their build, or the version's requirements, are not known."),
    missingByComponent: z.record(z.string(), z.number()).describe('How many agents lack each.'),
    components: z.array(z.string()).describe("What was looked for, the export tap's too."),
    forTap: z.string().nullable().describe('The one of them that only the export tap needs.'),
    builds: z.array(
      buildUseSchema.extend({
        verdict: z.enum(['supported', 'missing', 'unknown']),
        missing: z.array(z.string()),
      }),
    ),
  })
  .meta({ id: 'Coverage' });

export type Coverage = z.infer<typeof coverageSchema>;

/** Judges each distinct build once, however many agents run it. */
export function coverageOf(needs: Needs, uses: BuildUse[], inventories: Inventories): Coverage {
  const counts = { total: 0, supported: 0, missing: 0, unknown: 0 };
  const lacking = new Map<string, number>();
  const builds = uses.map((use) => {
    const fit = fitOf(needs, inventories.of(use.build));
    const missing = fit.verdict === 'missing' ? fit.missing : [];
    counts.total += use.agents;
    counts[fit.verdict] += use.agents;
    for (const name of missing) lacking.set(name, (lacking.get(name) ?? 0) + use.agents);
    return { ...use, verdict: fit.verdict, missing };
  });
  const commonestFirst = [...lacking].sort(
    ([leftName, left], [rightName, right]) => right - left || (leftName < rightName ? -1 : 1),
  );
  const missingByComponent = Object.fromEntries(commonestFirst);
  const { components, forTap = null } = needs;
  return { ...counts, missingByComponent, components, forTap, builds };
}
