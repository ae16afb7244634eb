import semver from 'semver';
import { distinct } from '../collections.js';
import { parseModule } from './module.js';
import { newNameOf } from './renames.js';

export interface ReportedBuild {
  /** The module text of each type, by plural kind. */
  components: Record<string, Record<string, string>>;
  /** Whether an agent of the fleet in question reported it. */
  own: boolean;
}

/** A module that some build has for a component. */
export interface Candidate {
  path: string;
  version: string;
  /** The collector release that it goes with, without the patch level: `v0.159`. */
  release: string | undefined;
  own: boolean;
}

const UPSTREAM =
  /^(?:go\.opentelemetry\.io\/collector|github\.com\/open-telemetry\/opentelemetry-collector-contrib)\//;

/**
 * Gives a way to look up the modules that can serve a component. An old name also takes its new
 * name's; a new name takes only those that were seen to have it.
 */
export function candidatesIn(builds: ReportedBuild[]): (component: string) => Candidate[] {
  const catalogues = builds.map(catalogueOf);
  return (component) => {
    const names = distinct([component, newNameOf(component)]);
    const all = catalogues.flatMap((modules) => names.flatMap((name) => modules.get(name) ?? []));
    // Another fleet may offer another version of the fleet's module, but never a fork of it.
    const ownPaths = new Set(all.filter(({ own }) => own).map(({ path }) => path));
    return ownPaths.size === 0 ? all : all.filter(({ path }) => ownPaths.has(path));
  };
}

/**
 * The builder refuses modules newer than itself, so a release that has every component comes
 * first, then one that the fleet runs, then the most complete, then the newest.
 */
export function chooseRelease(needs: Candidate[][]): string | undefined {
  const known = needs.filter((candidates) => candidates.length > 0);
  const all = known.flat();
  const ownReleases = new Set(all.filter(({ own }) => own).map(({ release }) => release));
  const ranked = distinct(all.map(({ release }) => release)).map((release) => {
    const served = known.filter((candidates) => candidates.some((each) => fits(each, release)));
    return { release, missing: known.length - served.length };
  });
  ranked.sort(
    (a, b) =>
      trueFirst(a.missing === 0, b.missing === 0) ||
      trueFirst(ownReleases.has(a.release), ownReleases.has(b.release)) ||
      a.missing - b.missing ||
      newestReleaseFirst(a.release, b.release),
  );
  return ranked[0]?.release;
}

export function chooseModule(
  candidates: Candidate[],
  release: string | undefined,
): Candidate | undefined {
  return candidates.toSorted(
    (a, b) =>
      trueFirst(fits(a, release), fits(b, release)) ||
      trueFirst(a.own, b.own) ||
      semver.rcompare(a.version, b.version) ||
      trueFirst(a.path < b.path, b.path < a.path),
  )[0];
}

export function fits(candidate: Candidate, release: string | undefined): boolean {
  return candidate.release === undefined || candidate.release === release;
}

function catalogueOf({ components, own }: ReportedBuild): Map<string, Candidate> {
  const catalogue = new Map<string, Candidate>();
  for (const [kinds, types] of Object.entries(components)) {
    for (const [type, text] of Object.entries(types)) {
      const { path, version } = parseModule(text) ?? {};
      if (!path || !version) continue;
      const release = releaseOf(path, version);
      catalogue.set(`${kinds.slice(0, -1)}/${type}`, { path, version, release, own });
    }
  }
  // Stable and third-party modules have their own numbers, and go with the build around them.
  const candidates = [...catalogue.values()];
  const [newest] = distinct(candidates.map(({ release }) => release)).sort(newestReleaseFirst);
  for (const candidate of candidates) candidate.release ??= newest;
  return catalogue;
}

function releaseOf(path: string, version: string): string | undefined {
  return UPSTREAM.test(path) ? /^v0\.[1-9]\d*/.exec(version)?.[0] : undefined;
}

function newestReleaseFirst(a: string, b: string): number {
  return semver.rcompare(`${a}.0`, `${b}.0`);
}

function trueFirst(a: boolean, b: boolean): number {
  return Number(b) - Number(a);
}
