import { flagWarnings, previewFlag, type VariantPreview } from '../domain/flag/preview.js';
import type { Flag } from '../domain/flag/schema.js';
import { flagKeys } from '../domain/flag/selection.js';
import type { Warning } from '../domain/offer/reach.js';
import { readMemberFacts } from '../store/agents.js';
import type { Db } from '../store/database.js';
import { Flags } from '../store/entities/fleets.js';
import { readFleetSurroundings } from '../store/fleets.js';

/** Whom each variant reaches while the flag is enabled. */
export async function reachOfFlag(
  db: Db,
  flag: Flag,
): Promise<{ preview: VariantPreview[]; warnings: Warning[] }> {
  const { fleet, name, variants } = flag;
  const enabled = await db.findBy(Flags, { fleet, enabled: true });
  const others = enabled.filter((other) => other.name !== name);
  const members = await readMemberFacts(db, { fleet }, flagKeys([flag, ...others]));
  const versions = variants.map(({ version }) => version);
  const { plan, known } = await readFleetSurroundings(db, fleet, members, versions);
  const preview = previewFlag(flag, { others, plan, known, members });
  return { preview, warnings: flagWarnings(flag, preview, plan) };
}
