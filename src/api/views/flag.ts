import { z } from 'zod';
import { flagWarnings, previewFlag, variantPreviewSchema } from '../../domain/flag/preview.js';
import { flagSpecSchema, specOf, type Flag } from '../../domain/flag/schema.js';
import { flagKeys } from '../../domain/flag/selection.js';
import { warningSchema } from '../../domain/offer/reach.js';
import { readMemberFacts } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { Flags } from '../../store/entities/fleets.js';
import { readFleetSurroundings } from '../../store/fleets.js';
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
  const { fleet, name, variants } = flag;
  const enabled = await db.findBy(Flags, { fleet, enabled: true });
  const others = enabled.filter((other) => other.name !== name);
  const members = await readMemberFacts(db, { fleet }, flagKeys([flag, ...others]));
  const versions = variants.map(({ version }) => version);
  const { plan, known } = await readFleetSurroundings(db, fleet, members, versions);
  const preview = previewFlag(flag, { others, plan, known, members });
  return { ...flagOf(flag), preview, warnings: flagWarnings(flag, preview, plan) };
}
