import type { ComparisonView } from '../api/views/changes.js';
import type { ReleaseDetailView, ReleaseView } from '../api/views/release.js';
import { distinct, groupBy } from '../domain/collections.js';
import { printChanges, printSampleMark, type Detail } from './changes-display.js';
import { isUpgrade } from './impact-display.js';
import { print, printFields, printTable, shortTime } from './output.js';
import { say } from './say.js';

/** The API has a release for each distribution. They share all but their acknowledgement. */
interface VersionRow extends ReleaseView {
  releases: ReleaseView[];
}

export function printReleases(releases: ReleaseView[], limit = Infinity): void {
  const rows = rowsByVersion(releases);
  if (rows.length === 0) return say.detail('no releases');
  printSampleMark(rows.some(({ sample }) => sample));
  printTable(rows.slice(0, limit), {
    VERSION: (row) => (row.newest ? `${row.version} (newest)` : row.version),
    PUBLISHED: (row) => row.publishedAt?.slice(0, 'yyyy-mm-dd'.length),
    BREAKING: (row) => row.breakingCount ?? 'unknown',
    DEPRECATIONS: (row) => row.deprecationCount ?? 'unknown',
    DISTRIBUTIONS: (row) => distributionsOf(row.releases),
    ACKNOWLEDGED: (row) => acknowledgementOf(row.releases),
  });
  say.detail('the counts are of core and contrib; "releases show" adds changes to the packaging');
  if (limit < rows.length) say.next(`these are ${limit} of ${rows.length}; raise --limit for more`);
}

/** `releases` are those of its version, in each distribution that was asked for. */
export function printRelease(release: ReleaseDetailView, releases: ReleaseView[]): void {
  printSampleMark(release.sample);
  printFields({
    Version: release.newest ? `${release.version} (newest)` : release.version,
    Published: shortTime(release.publishedAt) ?? undefined,
    URL: release.url ?? undefined,
    Distributions: distributionsOf(releases),
    Acknowledged: acknowledgementOf(releases),
  });
  printChanges(release, { notes: true });
}

export function printComparison(comparison: ComparisonView, detail: Detail): void {
  const { from, to, fleet } = comparison;
  printSampleMark(comparison.sample);
  if (!isUpgrade(comparison)) {
    return print(`From ${from} to ${to} is no upgrade, so no changelog was looked at.`);
  }
  const marks = fleet === null ? '' : `, with ▸ at those on components that fleet ${fleet} uses`;
  print(`Changes after ${from}, up to ${to}${marks}`);
  printChanges(comparison, detail);
}

export function distributionsOf(releases: ReleaseView[]): string {
  const names = releases.map(({ distribution }) => distribution);
  return names.sort().join(', ');
}

function rowsByVersion(all: ReleaseView[]): VersionRow[] {
  const groups = [...groupBy(all, ({ version }) => version).values()];
  return groups.flatMap((releases) => (releases[0] ? { ...releases[0], releases } : []));
}

function acknowledgementOf(releases: ReleaseView[]): string {
  const reviewed = releases.filter(({ acknowledged }) => acknowledged);
  if (reviewed.length === 0) return 'no';
  const reviewers = distinct(reviewed.map(({ acknowledgedBy }) => acknowledgedBy)).sort();
  const scope = reviewed.length < releases.length ? `, only ${distributionsOf(reviewed)}` : '';
  return `by ${reviewers.join(' and ')}${scope}`;
}
