import { z } from 'zod';

// Apart from the checks, so that a thread that runs those need not load zod.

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
