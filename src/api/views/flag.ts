import { z } from 'zod';
import { reachOfFlag } from '../../commands/flag-preview.js';
import { variantPreviewSchema } from '../../domain/flag/preview.js';
import { flagSpecSchema, specOf, type Flag } from '../../domain/flag/schema.js';
import { warningSchema } from '../../domain/offer/reach.js';
import type { Db } from '../../store/database.js';
import { timeSchema } from '../schemas.js';

export const flagSchema = z
  .object({
    fleet: z.string(),
    name: z.string(),
    ...flagSpecSchema.shape,
    updatedBy: z.string(),
    updatedAt: timeSchema,
  })
  .meta({ id: 'Flag' });

export type FlagView = z.infer<typeof flagSchema>;

export function flagOf(flag: Flag): FlagView {
  const { fleet, name, updatedBy, updatedAt } = flag;
  return { fleet, name, ...specOf(flag), updatedBy, updatedAt: updatedAt.toISOString() };
}

export const previewedFlagSchema = flagSchema
  .extend({
    preview: z
      .array(variantPreviewSchema)
      .describe('Whom each variant reaches while it is enabled.'),
    warnings: z.array(warningSchema),
  })
  .meta({ id: 'PreviewedFlag' });

export type PreviewedFlagView = z.infer<typeof previewedFlagSchema>;

export async function previewedFlagOf(db: Db, flag: Flag): Promise<PreviewedFlagView> {
  return { ...flagOf(flag), ...(await reachOfFlag(db, flag)) };
}
