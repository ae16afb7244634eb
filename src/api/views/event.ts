import { z } from 'zod';

export const changeEventSchema = z
  .object({
    kind: z
      .enum([
        'all',
        'agent',
        'fleet',
        'rollout',
        'proposal',
        'release',
        'gitops',
        'cluster',
        'operator_bundle',
        'delivery',
        'user',
        'enrollment_token',
        'audit',
      ])
      .describe('What to read again. `all` comes first, and whenever events may have been lost.'),
    id: z.string().nullable().describe('Its id or name. Null stands for any of that kind.'),
  })
  .meta({ id: 'ChangeEvent' });

export type ChangeEventView = z.infer<typeof changeEventSchema>;
