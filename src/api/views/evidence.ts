import { z } from 'zod';
import { conflict } from '../../domain/errors.js';
import { changeSchema } from '../../domain/proposal/change.js';
import { previewSchema, reviewSchema, type Proposal } from '../../domain/proposal/model.js';
import type { Settings } from '../../server/settings.js';
import type { Db } from '../../store/database.js';
import { countOutcomes, readTargets } from '../../store/proposal-targets.js';
import { readTrail } from '../../store/proposals.js';
import { auditEventOf, auditEventSchema } from './audit.js';
import { proposalSummaryOf, proposalSummarySchema, proposalTargetOf } from './proposal.js';
import { proposalTargetSchema, recordedTargetOf, recordedTargetSchema } from './proposal.js';

const FORMAT = 'tidegate.proposal-evidence/1';

export const evidenceSchema = z
  .object({
    format: z.literal(FORMAT),
    proposal: proposalSummarySchema.omit({ workflowUrl: true }),
    snapshot: z.object({
      digest: z.string(),
      change: changeSchema,
      preview: previewSchema,
      reliances: z
        .array(z.object({ fact: z.record(z.string(), z.string()), digest: z.string() }))
        .describe('What it took as given.'),
      targets: z.array(recordedTargetSchema),
    }),
    review: reviewSchema.nullable(),
    outcomes: z.array(proposalTargetSchema),
    audit: z.array(auditEventSchema).describe('From its filing to its end, oldest first.'),
  })
  .meta({ id: 'Evidence' });

export type EvidenceView = z.infer<typeof evidenceSchema>;

/** The same document whenever it is asked for. */
export async function evidenceOf(
  db: Db,
  proposal: Proposal,
  settings: Settings,
): Promise<EvidenceView> {
  const { id, state, digest, change, preview, reliances, review } = proposal;
  if (proposal.endedAt === null) {
    const message = `Proposal ${id} has not ended: its state is ${state}.`;
    throw conflict('not_final', message, 'Export it once it has ended.');
  }
  const counts = (await countOutcomes(db, [id]))(id);
  const targets = await readTargets(db, id);
  // The link follows a setting, and so could change.
  const { workflowUrl, ...summary } = proposalSummaryOf(proposal, counts, settings);
  return {
    format: FORMAT,
    proposal: summary,
    snapshot: { digest, change, preview, reliances, targets: targets.map(recordedTargetOf) },
    review,
    outcomes: targets.map(proposalTargetOf),
    audit: (await readTrail(db, proposal)).map(auditEventOf),
  };
}
