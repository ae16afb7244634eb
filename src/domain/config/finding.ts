import { z } from 'zod';

export const findingSchema = z
  .object({
    code: z.string().describe('Stable: programs match on it.'),
    message: z.string(),
    path: z.string().optional().describe('The keys that lead to the place, joined by "::".'),
    file: z.string().optional().describe('In a bundle, the key of the entry that it is in.'),
    line: z.int().positive().optional(),
    column: z.int().positive().optional(),
  })
  .meta({ id: 'Finding' });

export const requirementsSchema = z
  .object({
    state: z.enum(['derived', 'underivable', 'not_derived']),
    components: z.array(z.string()).describe('Sorted kind/type; incomplete unless derived.'),
    cause: z.string().optional().describe('Why they could not be derived.'),
    requiredBy: z
      .record(z.string(), z.array(z.string()))
      .optional()
      .describe('For each component, the keys of the entries that need it.'),
  })
  .meta({ id: 'Requirements' });

export type Finding = z.infer<typeof findingSchema>;
export type Requirements = z.infer<typeof requirementsSchema>;

/** The pipelines of a collector config to which the export tap can add its exporter. */
export interface TapPoints {
  /** With names and ids as the config spells them. */
  pipelines: { name: string; exporters: string[] }[];
  /** False when a reference, or the host's part of a partial bundle, may hold more. */
  complete: boolean;
}

export interface ConfigCheck {
  /** The agent would not start on the config. */
  errors: Finding[];
  notes: Finding[];
  requirements: Requirements;
  tapPoints?: TapPoints;
}

/** More than this helps nobody, and a generated file could yield millions. */
export const MAX_FINDINGS = 100;

/** The verdict on a file that could not be read far enough to see any component. */
export function unreadable(error: Finding): ConfigCheck {
  const requirements: Requirements = { state: 'underivable', components: [], cause: error.message };
  return { errors: [error], notes: [], requirements };
}

/** Quotes a user's text for a message, short and without raw control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}
