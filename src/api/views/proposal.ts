import { z } from 'zod';
import type { Snapshot } from '../../commands/proposals/snapshot.js';
import type { Warning } from '../../domain/offer/reach.js';
import { notStarted, planStepSchema, stepOutcomeSchema } from '../../domain/operator/plan/model.js';
import { changeSchema, isPlan, operationSchema } from '../../domain/proposal/change.js';
import { summaryOf } from '../../domain/proposal/describe.js';
import { previewSchema, proposalStateSchema, reviewSchema } from '../../domain/proposal/model.js';
import { targetOutcomeSchema } from '../../domain/proposal/model.js';
import type { OutcomeCounts, Proposal } from '../../domain/proposal/model.js';
import type { ProposalTarget, RecordedTarget } from '../../domain/proposal/model.js';
import { proposalWorkflowId } from '../../domain/proposal/standing.js';
import type { Settings } from '../../server/settings.js';
import type { Db } from '../../store/database.js';
import { countOutcomes, listProposalTargets } from '../../store/proposal-targets.js';
import { findLiveRollout } from '../../store/rollouts.js';
import { timeOf, timeSchema } from '../schemas.js';
import { membershipPreviewOf, membershipPreviewSchema } from './membership.js';
import { workflowUrlOf } from './workflow.js';

const TARGETS_SHOWN = 1000;

export const recordedTargetSchema = z.object({
  agent: z.string(),
  name: z.string().describe('When it was proposed.'),
  owner: z.string().nullable().describe('Its fleet when it was proposed.'),
  version: z.string().nullable().describe('What it has to apply.'),
});

export function recordedTargetOf(target: RecordedTarget): z.infer<typeof recordedTargetSchema> {
  const { agentId, name, owner, version } = target;
  return { agent: agentId, name, owner, version };
}

export const proposalTargetSchema = recordedTargetSchema
  .extend({
    batch: z.number(),
    outcome: targetOutcomeSchema,
    error: z.string().nullable(),
    rollbackError: z.string().nullable().describe('Why its earlier config was not confirmed.'),
    settledAt: timeSchema.nullable().describe('When it came to its outcome.'),
  })
  .meta({ id: 'ProposalTarget' });

export type ProposalTargetView = z.infer<typeof proposalTargetSchema>;

export function proposalTargetOf(target: ProposalTarget): ProposalTargetView {
  const { batch, outcome, error, rollbackError, settledAt } = target;
  return {
    ...recordedTargetOf(target),
    batch,
    outcome,
    error: error ?? rollbackError,
    rollbackError,
    settledAt: timeOf(settledAt),
  };
}

const proposalStepSchema = z
  .object({
    ...planStepSchema.shape,
    outcome: stepOutcomeSchema,
    error: z.string().nullable(),
    rollbackError: z.string().nullable().describe('Why it could not be undone.'),
    note: z.string().nullable().describe('What sync waits for, or has left out.'),
  })
  .meta({ id: 'ProposalStep' });

export type ProposalStepView = z.infer<typeof proposalStepSchema>;

function stepsOf({ change, progress }: Proposal): ProposalStepView[] | undefined {
  if (!isPlan(change)) return undefined;
  return change.steps.map((step, index) => {
    const { outcome, error, rollbackError, note } = progress?.[index] ?? notStarted();
    return { ...step, outcome, error, rollbackError, note };
  });
}

const outlineSchema = z.object({
  operation: operationSchema,
  fleets: z.array(z.string()).describe('All that it touches.'),
  summary: z.string(),
  change: changeSchema,
  preview: previewSchema,
  batches: z.number(),
});

export const proposalSummarySchema = outlineSchema
  .extend({
    id: z.string(),
    state: proposalStateSchema,
    reason: z.string().describe('Why it stands where it does.'),
    advice: z.string().nullable().describe('What a person should do, if compensation fell short.'),
    digest: z.string().describe('Of its exact content. A reviewer approves this.'),
    needs: z
      .object({
        authority: z.enum(['operate', 'govern', 'administer']),
        fleets: z.array(z.string()),
      })
      .describe('A reviewer needs this permission on each of these fleets.'),
    requester: z.string(),
    motive: z.string().nullable().describe('The reason that its requester gave.'),
    reviewer: z.string().nullable(),
    review: reviewSchema.nullable(),
    result: z.record(z.string(), z.string()).nullable().describe('What it started or changed.'),
    batch: z.number().describe('The batch that runs or is being restored, counted from 1.'),
    counts: z.record(targetOutcomeSchema, z.number()),
    steps: z.array(proposalStepSchema).optional().describe('Of an operator plan. Each is a batch.'),
    workflowId: z.string().nullable().describe('Null if it ended within its request.'),
    workflowUrl: z.string().nullable(),
    createdAt: timeSchema,
    expiresAt: timeSchema,
    endedAt: timeSchema.nullable(),
  })
  .meta({ id: 'ProposalSummary' });

export type ProposalSummaryView = z.infer<typeof proposalSummarySchema>;

export function proposalSummaryOf(
  proposal: Proposal,
  counts: OutcomeCounts,
  settings: Settings,
): ProposalSummaryView {
  const { id, change, preview } = proposal;
  const workflowId = proposal.hasWorkflow ? proposalWorkflowId(id) : null;
  return {
    id,
    operation: change.operation,
    fleets: proposal.fleets,
    summary: summaryOf(change, preview.agents),
    change,
    preview,
    state: proposal.state,
    reason: proposal.reason,
    advice: proposal.advice,
    digest: proposal.digest,
    needs: proposal.needs,
    requester: proposal.requester,
    motive: proposal.motive,
    reviewer: proposal.review?.reviewer ?? null,
    review: proposal.review,
    result: proposal.result,
    batch: proposal.batch,
    batches: proposal.batches,
    counts,
    steps: stepsOf(proposal),
    workflowId,
    workflowUrl: workflowId && workflowUrlOf(workflowId, settings),
    createdAt: proposal.createdAt.toISOString(),
    expiresAt: proposal.expiresAt.toISOString(),
    endedAt: timeOf(proposal.endedAt),
  };
}

export const proposalSchema = proposalSummarySchema
  .extend({ targets: z.array(proposalTargetSchema).describe(`The first ${TARGETS_SHOWN}.`) })
  .meta({ id: 'Proposal' });

export type ProposalView = z.infer<typeof proposalSchema>;

export async function proposalOf(
  db: Db,
  proposal: Proposal,
  settings: Settings,
): Promise<ProposalView> {
  const { id } = proposal;
  const countsOf = await countOutcomes(db, [id]);
  const { items } = await listProposalTargets(db, { proposalId: id }, { limit: TARGETS_SHOWN });
  const targets = items.map(proposalTargetOf);
  const warnings = [...(await warningsOfToday(db, proposal)), ...proposal.preview.warnings];
  const preview = { ...proposal.preview, warnings };
  return { ...proposalSummaryOf(proposal, countsOf(id), settings), preview, targets };
}

/** A rollout may start or end while a deploy waits for its reviewer. */
async function warningsOfToday(db: Db, { change, state, preview }: Proposal): Promise<Warning[]> {
  if (state !== 'waiting_approval' || change.operation !== 'deploy') return [];
  const live = await findLiveRollout(db, change.fleet, change.agentType);
  if (!live) return [];
  const message = `This ends rollout ${live.id}, which is live.`;
  return [{ code: 'supersedes_rollout', agents: preview.agents, message }];
}

export const heldChangeSchema = z.object({ proposal: proposalSchema }).meta({ id: 'HeldChange' });

export type HeldChangeView = z.infer<typeof heldChangeSchema>;

export const proposalPlanSchema = outlineSchema
  .extend({
    needsApproval: z.boolean(),
    targets: z.array(recordedTargetSchema).describe(`The first ${TARGETS_SHOWN}.`),
    matched: z.union([membershipPreviewSchema, z.null()]).describe('What its rules match.'),
  })
  .meta({ id: 'ProposalPlan' });

export type ProposalPlanView = z.infer<typeof proposalPlanSchema>;

export function proposalPlanOf(snapshot: Snapshot): ProposalPlanView {
  const { change, fleets, preview, targets, matched } = snapshot;
  return {
    operation: change.operation,
    fleets,
    summary: summaryOf(change, preview.agents),
    change,
    preview,
    batches: Math.ceil(targets.length / change.batchSize),
    needsApproval: snapshot.needsReview,
    targets: targets.slice(0, TARGETS_SHOWN).map(recordedTargetOf),
    matched: matched ? membershipPreviewOf(matched) : null,
  };
}
