import { z } from 'zod';
import { distinct, groupBy } from '../../domain/collections.js';
import type { ComponentPlace } from '../../domain/config/otelcol/places.js';
import { entriesOf, type Span } from '../../domain/release/compare.js';
import { judgeFor, type Relevance } from '../../domain/release/relevance.js';
import type { Served } from '../../domain/release/usage.js';
import type { Db } from '../../store/database.js';
import { readDeliverables } from '../../store/versions.js';
import type { Services } from '../route.js';
import { entryOf, entrySchema, unknownOf, unknownSchema } from './changes.js';
import type { EntryView } from './changes.js';

const useSchema = z.object({
  component: z.string(),
  id: z.string().nullable().describe('As the config names it.'),
  config: z.string().describe('The name of the config or bundle.'),
  file: z.string().nullable().describe("The key of a bundle's entry."),
  line: z.number().nullable().describe('Null for the export tap, which Tidegate adds.'),
  version: z.string().nullable(),
  source: z.enum(['default', 'rollout', 'flag', 'tap', 'pin']),
});

type Use = z.infer<typeof useSchema>;

export const impactSchema = z
  .object({
    fleet: z.string(),
    from: z.string(),
    to: z.string(),
    sample: z.boolean().describe('Made up for the demo.'),
    affected: z.array(z.object({ ...entrySchema.shape, uses: z.array(useSchema) })),
    everyone: z.array(entrySchema),
    unrecognised: z.array(entrySchema).describe('They name nothing known, and so may apply.'),
    unrelated: z.number().describe('How many entries name only components that it does not use.'),
    unknown: z.array(unknownSchema),
    gaps: z.array(z.string()).describe('Why the fleet may use more than was looked at.'),
    complete: z.boolean().describe('There is nothing in `unknown` or `gaps`.'),
  })
  .meta({ id: 'UpgradeImpact' });

export type ImpactView = z.infer<typeof impactSchema>;

export async function impactOf(
  span: Span,
  { fleet, db, settings, inspector }: Services & { fleet: string; db: Db },
): Promise<ImpactView> {
  const { from, to, source, usage } = span;
  const { served = [], used = new Map<string, string[]>(), built, gaps = [] } = usage ?? {};
  const judge = judgeFor(used, built);
  const groups = groupBy(entriesOf(span.sections), (entry) => judge(entry).to);
  const viewsOf = (relevance: Relevance['to']): EntryView[] =>
    (groups.get(relevance) ?? []).map((entry) =>
      entryOf(entry, { settings: settings.releases, source, judge }),
    );

  const affected = viewsOf('used');
  const named = new Set(affected.flatMap(({ affects = [] }) => affects));
  const uses = await readUses(served, named, { db, inspector });
  return {
    fleet,
    from,
    to,
    sample: source === 'samples',
    affected: affected.map((entry) => ({
      ...entry,
      uses: uses.filter(({ component }) => entry.affects?.includes(component)),
    })),
    everyone: viewsOf('everyone'),
    unrecognised: viewsOf('unrecognised'),
    unrelated: groups.get('unrelated')?.length ?? 0,
    unknown: span.gaps.map(unknownOf),
    gaps,
    complete: span.gaps.length + gaps.length === 0,
  };
}

async function readUses(
  served: Served[],
  named: Set<string>,
  { db, inspector }: Pick<Services, 'inspector'> & { db: Db },
): Promise<Use[]> {
  const uses: Use[] = [];
  for (const { components, ...where } of served) {
    const hit = components.filter((component) => named.has(component));
    if (hit.length === 0) continue;
    const [stored] = await readDeliverables(db, distinct([where.version]));
    const places: ComponentPlace[] = stored ? await inspector.place(stored.files) : [];
    for (const component of hit) {
      const own = places.filter((place) => place.component === component);
      if (own.length === 0) uses.push({ ...where, component, id: null, file: null, line: null });
      for (const place of own) {
        uses.push({ ...where, ...place, file: stored?.kind === 'bundle' ? place.file : null });
      }
    }
  }
  return uses;
}
