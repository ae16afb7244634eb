// Workflows import this file, so it imports nothing that runs. Recorded histories hold these
// shapes and names: add to them, but never change or remove.

/** What a proposal needs next. */
export type ProposalPhase =
  | 'review'
  | 'recheck'
  | 'start_batch'
  | 'confirm_batch'
  | 'complete'
  | 'restore_batch'
  | 'verify_batch'
  | 'conclude'
  | 'ended';

/** Where a proposal stands after a step. */
export interface ProposalStanding {
  phase: ProposalPhase;
  state: string;
  batch: number;
  batches: number;
  /** How long to wait before the next step, unless a signal comes first. */
  waitMs: number;
}

/** Names one step. It writes nothing if the proposal has moved on since. */
export interface ProposalStep {
  proposalId: string;
  batch: number;
}

export interface ProposalInput {
  proposalId: string;
  fleet?: string;
  /** Whether this Temporal namespace knows our search attributes. */
  searchable?: boolean;
  /** The number of events after which it continues as new. */
  longestHistory?: number;
}

export const PROPOSAL_WORKFLOW = 'proposalWorkflow';

export const PROPOSAL_SIGNALS = ['progress', 'approve', 'reject', 'cancel', 'lapse'] as const;

export type ProposalSignal = (typeof PROPOSAL_SIGNALS)[number];

export function proposalWorkflowId(proposalId: string): string {
  return `proposal/${proposalId}`;
}
