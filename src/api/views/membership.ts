import { z } from 'zod';
import type { MembershipPreview } from '../../commands/membership.js';
import { warningSchema } from '../../domain/offer/reach.js';

const SAMPLE_SIZE = 100;

const agentSampleSchema = z.object({
  total: z.number(),
  agents: z
    .array(z.object({ id: z.string(), name: z.string(), kind: z.string() }))
    .describe(`The first ${SAMPLE_SIZE}.`),
});

export const membershipPreviewSchema = z
  .object({
    joining: agentSampleSchema.describe('Unassigned agents that would join.'),
    ownedElsewhere: agentSampleSchema.describe('Matched, but they stay in their present fleet.'),
    excluded: agentSampleSchema.describe('Matched, but a person removed or moved them.'),
    warnings: z.array(warningSchema).optional().describe('On the settings of a new fleet.'),
  })
  .meta({ id: 'MembershipPreview' });

export type MembershipPreviewView = z.infer<typeof membershipPreviewSchema>;

export function membershipPreviewOf(preview: MembershipPreview): MembershipPreviewView {
  const sample = (agents: MembershipPreview['joining']): MembershipPreviewView['joining'] => ({
    total: agents.length,
    agents: agents.slice(0, SAMPLE_SIZE).map(({ id, name, kind }) => ({ id, name, kind })),
  });
  return {
    joining: sample(preview.joining),
    ownedElsewhere: sample(preview.ownedElsewhere),
    excluded: sample(preview.excluded),
  };
}
