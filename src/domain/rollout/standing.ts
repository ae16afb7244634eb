// Workflows import this file, so it imports nothing that runs. Recorded histories hold these
// shapes and names: add to them, but never change or remove.

/** What a rollout needs next. */
export type Phase = 'open_wave' | 'watch_wave' | 'held' | 'promote' | 'verify_rollback' | 'ended';

/** Where a rollout stands after a step. Its reason stays out, since an error can quote a config. */
export interface Standing {
  phase: Phase;
  state: string;
  wave: number;
  epoch: number;
  /** How long to wait before the next step, unless a signal comes first. */
  waitMs: number;
  /** Something to do outside Tidegate before the next step. */
  errand?: Errand;
}

export type Errand = 'findPackages' | 'callExecutor';

/** Names one step. It writes nothing if a decision has moved the epoch since. */
export interface Step {
  rolloutId: string;
  epoch: number;
}

export interface RolloutInput {
  rolloutId: string;
  fleet: string;
  /** Whether this Temporal namespace knows our search attributes. */
  searchable?: boolean;
  /** The number of events after which it continues as new. */
  longestHistory?: number;
}

export const ROLLOUT_WORKFLOW = 'rolloutWorkflow';

export const ROLLOUT_SIGNALS = [
  'progress',
  'approve',
  'pause',
  'resume',
  'retry-failed',
  'rollback',
  'supersede',
] as const;

export type RolloutSignal = (typeof ROLLOUT_SIGNALS)[number];

export const SEARCH_ATTRIBUTES = { fleet: 'TidegateFleet', phase: 'TidegatePhase' } as const;

export function rolloutWorkflowId(rolloutId: string): string {
  return `rollout/${rolloutId}`;
}
