import { stringify } from 'yaml';
import { z } from 'zod';
import { distinct } from '../../domain/collections.js';
import { gapsAt } from '../../domain/release/compare.js';
import { sourceSchema, type Entry, type Tracker } from '../../domain/release/model.js';
import { isTracking, type ReleaseSettings } from '../../domain/release/settings.js';
import type { Db } from '../../store/database.js';
import { readNewestRelease, readSectionHeads, readSections } from '../../store/releases.js';
import { readTracker, type Release } from '../../store/releases.js';
import { timeOf, timeSchema } from '../schemas.js';
import { changesSchema, changesOf } from './changes.js';

export const releaseSchema = z
  .object({
    distribution: z.string(),
    version: z.string(),
    publishedAt: timeSchema.nullable(),
    url: z.string().nullable(),
    sample: z.boolean().describe('Made up for the demo.'),
    newest: z.boolean(),
    breakingCount: z.number().nullable().describe('Null while a changelog is unknown.'),
    deprecationCount: z.number().nullable(),
    acknowledged: z.boolean(),
    acknowledgedBy: z.string().nullable(),
    acknowledgedAt: timeSchema.nullable(),
  })
  .meta({ id: 'Release' });

export type ReleaseView = z.infer<typeof releaseSchema>;

/** Reads what these releases' views share, and returns the function that makes each. */
export async function releaseViewer(
  db: Db,
  releases: Release[],
): Promise<(release: Release) => ReleaseView> {
  const heads = await readSectionHeads(db);
  const sections = await readSections(db, distinct(releases.map(({ version }) => version)));
  const newest = await readNewestRelease(db);

  return ({ distribution, version, source, url, publishedAt, acknowledgedBy, acknowledgedAt }) => {
    const own = sections.filter((each) => each.version === version && each.repo !== 'releases');
    const entries = own.flatMap((section) => section.entries);
    const isKnown = gapsAt(heads, version).length === 0;
    const count = (kind: Entry['kind']): number | null =>
      isKnown ? entries.filter((entry) => entry.kind === kind).length : null;
    return {
      distribution,
      version,
      publishedAt: timeOf(publishedAt),
      url,
      sample: source === 'samples',
      newest: version === newest,
      breakingCount: count('breaking'),
      deprecationCount: count('deprecation'),
      acknowledged: acknowledgedAt !== null,
      acknowledgedBy,
      acknowledgedAt: timeOf(acknowledgedAt),
    };
  };
}

export const releaseDetailSchema = releaseSchema
  .extend(changesSchema.shape)
  .extend({ snippet: z.string().describe('YAML that makes it the target in a fleet file.') })
  .meta({ id: 'ReleaseDetail' });

export type ReleaseDetailView = z.infer<typeof releaseDetailSchema>;

export async function releaseDetailOf(
  db: Db,
  release: Release,
  settings: ReleaseSettings,
): Promise<ReleaseDetailView> {
  const { distribution, version, source } = release;
  const known = {
    sections: await readSections(db, [version]),
    gaps: gapsAt(await readSectionHeads(db), version),
  };
  return {
    ...(await releaseViewer(db, [release]))(release),
    ...changesOf(known, { settings, source }),
    snippet: stringify({ spec: { collector: { distribution, version } } }),
  };
}

export const trackerSchema = z
  .object({
    state: z.enum(['ok', 'failing', 'pending', 'offline']).describe('`pending`: no poll yet.'),
    source: sourceSchema.describe('Where the stored releases came from.'),
    newest: z.string().nullable(),
    lastAttemptAt: timeSchema.nullable(),
    lastSuccessAt: timeSchema.nullable(),
    error: z.string().nullable(),
    retryAt: timeSchema.nullable().describe("GitHub's rate limit bars requests until then."),
    pollInterval: z.string(),
  })
  .meta({ id: 'ReleaseStatus' });

export type TrackerView = z.infer<typeof trackerSchema>;

export async function trackerOf(db: Db, settings: ReleaseSettings): Promise<TrackerView> {
  const tracker = await readTracker(db);
  const { source, error, notBefore } = tracker;
  return {
    state: isTracking(settings) ? stateOf(tracker) : 'offline',
    source,
    newest: await readNewestRelease(db),
    lastAttemptAt: timeOf(tracker.lastAttemptAt),
    lastSuccessAt: timeOf(tracker.lastSuccessAt),
    error,
    retryAt: notBefore && notBefore > new Date() ? timeOf(notBefore) : null,
    pollInterval: settings.pollInterval,
  };
}

function stateOf({ lastAttemptAt, error }: Tracker): TrackerView['state'] {
  if (lastAttemptAt === null) return 'pending';
  return error === null ? 'ok' : 'failing';
}

export const refreshSchema = trackerSchema
  .extend({
    requestedAt: timeSchema,
    finished: z.boolean().describe('If not, the poll goes on, and the status will show it.'),
  })
  .meta({ id: 'ReleaseRefresh' });

export type RefreshView = z.infer<typeof refreshSchema>;
