import { gapsWithin, isWithin, type Range, type Span } from '../domain/release/compare.js';
import { rangeOf } from '../domain/release/range.js';
import type { Db } from './database.js';
import { readReleasedVersions, readSectionHeads, readSections, readTracker } from './releases.js';
import { readCollectorVersions, readUsage } from './usage.js';

export async function readSpan(db: Db, asked: Partial<Range> & { fleet?: string }): Promise<Span> {
  const name = asked.fleet;
  const usage = name === undefined ? undefined : await readUsage(db, name);
  const fleet =
    name === undefined ? undefined : { name, versions: await readCollectorVersions(db, name) };
  const released = await readReleasedVersions(db);
  const { gaps, ...range } = rangeOf(asked, { newest: released[0] ?? null, fleet });

  const heads = await readSectionHeads(db);
  const versions = heads
    .map(({ version }) => version)
    .filter((version) => isWithin(version, range));
  return {
    ...range,
    source: (await readTracker(db)).source,
    sections: await readSections(db, versions),
    gaps: gapsWithin(heads, released, range),
    usage: usage && { ...usage, gaps: [...usage.gaps, ...gaps] },
  };
}
