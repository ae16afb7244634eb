import { z } from 'zod';
import type { Authority } from '../access/authority.js';
import type { Assignment } from '../offer/choose.js';
import { warningSchema } from '../offer/reach.js';
import type { StepProgress } from '../operator/plan/model.js';
import type { Change, MembershipChange, PlanChange } from './change.js';
import type { Reliance } from './reliance.js';
import type { ProposalPhase } from './standing.js';

export const DEFAULT_EXPIRY = '7d';

export const proposalStateSchema = z.enum([
  'waiting_approval',
  'running',
  'compensating',
  'completed',
  'failed',
  'rejected',
  'cancelled',
  'expired',
  'stale',
]);
export type ProposalState = z.infer<typeof proposalStateSchema>;

/** `applying` and `restoring` last only while an agent's answer is awaited. */
export const targetOutcomeSchema = z.enum([
  'not_started',
  'applying',
  'completed',
  'failed',
  'restoring',
  'restored',
  'rollback_failed',
]);
export type TargetOutcome = z.infer<typeof targetOutcomeSchema>;
export type OutcomeCounts = Record<TargetOutcome, number>;

export function noOutcomes(): OutcomeCounts {
  return Object.fromEntries(targetOutcomeSchema.options.map((name) => [name, 0])) as OutcomeCounts;
}

export const previewSchema = z.object({
  agents: z.number().describe('How many it reaches.'),
  warnings: z.array(warningSchema),
  comparisons: z
    .array(z.object({ from: z.string().nullable(), to: z.string() }))
    .describe('The versions that agents would leave and get.'),
});

/** What the change looked like when it was proposed. */
export type Preview = z.infer<typeof previewSchema>;

export const reviewSchema = z.object({
  reviewer: z.string(),
  verdict: z.enum(['approved', 'rejected']),
  reason: z.string().nullable(),
  time: z.string(),
});

/** What it takes to make the change, and so to review it. */
export interface Needs {
  authority: Authority;
  /** Empty for an agent without a fleet. */
  fleets: string[];
}

export interface Proposal<Kind extends Change = Change> {
  id: string;
  change: Kind;
  /** The part of the request that may hold a secret. Never shown, and erased at the end. */
  sealed: Record<string, unknown> | null;
  /** All that it touches. */
  fleets: string[];
  needs: Needs;
  reliances: Reliance[];
  preview: Preview;
  digest: string;
  state: ProposalState;
  phase: ProposalPhase;
  /** It goes into the audit log for good, and so never quotes an agent. */
  reason: string;
  advice: string | null;
  /** The batch that runs or is being restored, counted from 1. */
  batch: number;
  batches: number;
  /** For an operator plan, one for each of its steps. */
  progress: StepProgress[] | null;
  requester: string;
  motive: string | null;
  review: z.infer<typeof reviewSchema> | null;
  cancelledBy: string | null;
  result: Record<string, string> | null;
  /** False for one that had nothing to wait for, and ended within its request. */
  hasWorkflow: boolean;
  createdAt: Date;
  expiresAt: Date;
  endedAt: Date | null;
}

export type MembershipProposal = Proposal<MembershipChange>;
export type PlanProposal = Proposal<PlanChange>;

/** All that a membership change decides about an agent. */
export interface Place extends Pick<Assignment, 'fleet' | 'pin' | 'pinVersion' | 'pinUntil'> {
  explicit: boolean;
  excluded: string[];
  tenure: number;
  priorVersion: string | null;
}

/** What compensation returns a target to. */
export interface Earlier {
  place: Place;
  wasOffered: boolean;
  /** What it should have run had failed on it, or it was flapping. */
  wasHeld: boolean;
  /** It ran without its fleet's export tap, which had failed on it. */
  untapped: boolean;
  /** What it was offered, else what it ran. Null stands for its local config. */
  version: string | null;
  /** The flag variant that routed it. */
  variant?: string;
  /** That of its fleet's default. If it has risen since, a deploy has lifted the pins. */
  defaultAttempt: number | null;
  healthy: boolean | null;
}

/** The part of a target that a reviewer approves. */
export interface RecordedTarget {
  agentId: string;
  name: string;
  owner: string | null;
  tenure: number;
  /** A person chose it, not a rule. */
  explicit: boolean;
  /** What it has to apply. */
  version: string | null;
}

export interface ProposalTarget extends RecordedTarget {
  proposalId: string;
  position: number;
  batch: number;
  outcome: TargetOutcome;
  error: string | null;
  rollbackError: string | null;
  /** Null until its batch starts. */
  earlier: Earlier | null;
  /** The change sent it another config. */
  reconfigured: boolean;
  /** Its agent has yet to confirm a config. */
  awaited: boolean;
  attempt: number | null;
  /** When its timeout started. */
  since: Date | null;
  settledAt: Date | null;
}
