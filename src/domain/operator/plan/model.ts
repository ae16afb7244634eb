import { z } from 'zod';
import { targetOutcomeSchema } from '../../proposal/model.js';
import { bundleKindSchema, type InstallState } from '../model.js';

export const DEFAULT_STEP_TIMEOUT = '10m';

export const planActionSchema = z.enum(['install', 'upgrade', 'remove']);
export type PlanAction = z.infer<typeof planActionSchema>;

export const planStepSchema = z
  .object({
    action: planActionSchema,
    kind: bundleKindSchema,
    package: z.string(),
    version: z.string(),
    namespace: z.string().nullable().describe('Null for an API.'),
  })
  .meta({ id: 'PlanStep' });
export type PlanStep = z.infer<typeof planStepSchema>;

export const blockerSchema = z.object({
  package: z.string().optional(),
  namespace: z.string().optional(),
  crd: z.string().optional(),
  version: z.string().optional().describe("Beside `crd` an API version, and otherwise a bundle's."),
});
export type Blocker = z.infer<typeof blockerSchema>;

export const stepOutcomeSchema = z
  .enum([...targetOutcomeSchema.options, 'kept'])
  .describe('`kept` is an API that compensation left, since its CRDs had been written.');

/** What has become of one step of a plan. */
export interface StepProgress {
  outcome: z.infer<typeof stepOutcomeSchema>;
  error: string | null;
  rollbackError: string | null;
  /** What sync waits for, or has left out. */
  note: string | null;
  /** What its slot held when it started. */
  earlier: { version: string; state: InstallState } | null;
  /** What the step, or its undoing, awaits from sync. */
  awaited: Awaited | null;
  /** Until sync has fetched it, there is nothing to undo. */
  wasFetched: boolean;
}

export interface Awaited {
  id: string;
  step: PlanStep;
  isUndo: boolean;
  since: string;
  /** Null until it comes. */
  report: { error: string | null } | null;
}

export function notStarted(): StepProgress {
  const remarks = { error: null, rollbackError: null, note: null };
  return { outcome: 'not_started', ...remarks, earlier: null, awaited: null, wasFetched: false };
}
