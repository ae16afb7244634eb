import { CODE_REPOS, isSettled } from './model.js';
import type { Entry, Repo, Section, SectionHead, Source } from './model.js';
import type { Usage } from './usage.js';
import { compareVersions, isNewer, minorOf, newestFirst, nextMinor } from './version.js';

/** After `from`, up to and including `to`. */
export interface Range {
  from: string;
  to: string;
}

export interface PlacedEntry extends Entry {
  repo: Repo;
  version: string;
}

/** A version of which one changelog says nothing yet, or not all. */
export interface Gap {
  repo: Repo;
  version: string;
  why: string;
}

export function isWithin(version: string, { from, to }: Range): boolean {
  return isNewer(version, from) && !isNewer(version, to);
}

/** Oldest first, as an upgrade meets them. */
export function entriesOf(sections: Section[]): PlacedEntry[] {
  const inOrder = sections.toSorted(
    (left, right) => compareVersions(left.version, right.version) || rankOf(left) - rankOf(right),
  );
  return inOrder.flatMap(({ repo, version, entries }) =>
    entries.map((entry) => ({ ...entry, repo, version })),
  );
}

function rankOf({ repo }: SectionHead): number {
  return ['core', 'contrib', 'releases'].indexOf(repo);
}

/** Silence is "nothing changed" only between two headings of one text. */
function isCovered(heads: SectionHead[], repo: Repo, version: string): boolean {
  const ofRepo = heads.filter((head) => head.repo === repo);
  const own = ofRepo.find((head) => head.version === version);
  return own ? isSettled(own) : isPassedOver(ofRepo, version);
}

/**
 * The headings of one changelog go from a newer version straight to an older one, and one of the two
 * is of the same minor release. A whole minor release without a heading is text that has gone missing.
 */
export function isPassedOver(heads: SectionHead[], version: string): boolean {
  return heads.some(({ version: newer, previous: older }) => {
    if (older === null || !isNewer(version, older) || !isNewer(newer, version)) return false;
    return [older, newer].map(minorOf).includes(minorOf(version));
  });
}

export function gapsAt(heads: SectionHead[], version: string): Gap[] {
  const uncovered = CODE_REPOS.filter((repo) => !isCovered(heads, repo, version));
  return uncovered.map((repo) => ({ repo, version, why: whyUnknown(heads, repo, version) }));
}

/** `released` are the versions that the tracker has found. */
export function gapsWithin(heads: SectionHead[], released: string[], range: Range): Gap[] {
  const headed = heads.filter(({ repo }) => repo !== 'releases').map(({ version }) => version);
  const seen = [...released, ...headed];
  // Where the range starts before all that we have seen, its first step stands for that stretch.
  const first = nextMinor(range.from);
  const start = seen.some((version) => minorOf(version) === first) ? [] : [first];
  const versions = newestFirst([...seen, ...start, range.to]).reverse();
  return versions
    .filter((version) => isWithin(version, range))
    .flatMap((version) => {
      const gaps = gapsAt(heads, version);
      if (gaps.length > 0 || version !== range.to || seen.includes(version)) return gaps;
      return CODE_REPOS.map((repo) => ({ repo, version, why: `No release ${version} is known.` }));
    });
}

function whyUnknown(heads: SectionHead[], repo: Repo, version: string): string {
  const ofRepo = heads.filter((head) => head.repo === repo);
  const state = ofRepo.find((head) => head.version === version)?.state;
  if (state === 'unread') return `The ${repo} changelog at the tag v${version} could not be read.`;
  const [newest] = newestFirst(ofRepo.map((head) => head.version));
  if (newest === undefined) return `The ${repo} changelog has not been read.`;
  if (state === 'partial') return `The ${repo} changelog broke off within ${version}.`;
  if (isNewer(version, newest)) return `The ${repo} changelog, as last read, ends at ${newest}.`;
  return `What was read of the ${repo} changelog does not cover ${version}.`;
}

/** What the changelogs say on a range, and what a fleet runs. */
export interface Span extends Range {
  source: Source;
  sections: Section[];
  gaps: Gap[];
  usage: Usage | undefined;
}
