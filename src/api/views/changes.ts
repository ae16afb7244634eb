import { z } from 'zod';
import { entriesOf, type Gap, type PlacedEntry, type Span } from '../../domain/release/compare.js';
import { entryKindSchema, repoSchema, type Source } from '../../domain/release/model.js';
import { judgeFor, type Judge } from '../../domain/release/relevance.js';
import { siteOf, type ReleaseSettings } from '../../domain/release/settings.js';

export const entrySchema = z
  .object({
    kind: entryKindSchema,
    version: z.string(),
    repo: repoSchema,
    components: z.array(z.string()).describe('As the changelog spells them.'),
    text: z.string(),
    notes: z.string(),
    links: z.array(z.string()),
    affects: z.array(z.string()).optional().describe('With a fleet: those that it uses.'),
  })
  .meta({ id: 'ChangelogEntry' });

export type EntryView = z.infer<typeof entrySchema>;

export const unknownSchema = entrySchema
  .pick({ version: true, repo: true, components: true, text: true })
  .describe('A version that a changelog does not cover, with the cause. It may break anything.')
  .meta({ id: 'UnknownChangelog' });

export const changesSchema = z.object({
  breaking: z.array(entrySchema),
  deprecations: z.array(entrySchema),
  unknown: z.array(unknownSchema),
  packaging: z.array(entrySchema).describe("Both kinds, from the distributions' own changelog."),
});

export type ChangesView = z.infer<typeof changesSchema>;

export const comparisonSchema = z
  .object({
    from: z.string(),
    to: z.string(),
    fleet: z.string().nullable(),
    sample: z.boolean().describe('Made up for the demo.'),
    ...changesSchema.shape,
  })
  .meta({ id: 'ReleaseComparison' });

export type ComparisonView = z.infer<typeof comparisonSchema>;

export interface Lens {
  settings: ReleaseSettings;
  source: Source;
  judge?: Judge;
}

export function comparisonOf(
  span: Span,
  fleet: string | null,
  settings: ReleaseSettings,
): ComparisonView {
  const { from, to, source, usage } = span;
  const changes = changesOf(span, { settings, source, judge: usage && judgeFor(usage.used) });
  return { from, to, fleet, sample: source === 'samples', ...changes };
}

export function changesOf(
  { sections, gaps }: Pick<Span, 'sections' | 'gaps'>,
  lens: Lens,
): ChangesView {
  const entries = entriesOf(sections).map((entry) => entryOf(entry, lens));
  const ofCode = entries.filter(({ repo }) => repo !== 'releases');
  return {
    breaking: ofCode.filter(({ kind }) => kind === 'breaking'),
    deprecations: ofCode.filter(({ kind }) => kind === 'deprecation'),
    unknown: gaps.map(unknownOf),
    packaging: entries.filter(({ repo }) => repo === 'releases'),
  };
}

export function unknownOf({ version, repo, why }: Gap): z.infer<typeof unknownSchema> {
  return { version, repo, components: [], text: why };
}

export function entryOf(entry: PlacedEntry, { settings, source, judge }: Lens): EntryView {
  const { kind, version, repo, components, text, notes } = entry;
  const site = siteOf(settings);
  const issues = source === 'samples' ? [] : entry.issues;
  const links = issues.map((issue) => `${site}/${settings[`${repo}Repo`]}/issues/${issue}`);
  return { kind, version, repo, components, text, notes, links, affects: judge?.(entry).affects };
}
