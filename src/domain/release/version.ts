import { z } from 'zod';

const STABLE = /^v?(0|[1-9]\d{0,4})\.(0|[1-9]\d{0,4})\.(0|[1-9]\d{0,4})$/;
const REPORTED = /^(v?\d+\.\d+\.\d+)(?:[-+].*)?$/;
const ADVICE = 'Give a collector version, such as 0.159.0.';

/** The version without its `v`, if it is three numbers and nothing else. */
export function stableVersion(text: string): string | undefined {
  return STABLE.test(text) ? text.replace(/^v/, '') : undefined;
}

/** The release that an agent's `service.version` stands for, whatever a build has appended. */
export function reportedRelease(reported: string | null): string | undefined {
  return stableVersion(REPORTED.exec(reported ?? '')?.[1] ?? '');
}

export const releaseVersionSchema = z
  .string(ADVICE)
  .regex(STABLE, ADVICE)
  .overwrite((text) => text.replace(/^v/, ''));

/** Text that sorts as the versions do. */
export function sortKeyOf(version: string): string {
  const parts = version.split('.');
  return parts.map((part) => part.padStart(5, '0')).join('.');
}

export function compareVersions(left: string, right: string): number {
  if (left === right) return 0;
  return sortKeyOf(left) < sortKeyOf(right) ? -1 : 1;
}

export function isNewer(version: string, than: string): boolean {
  return compareVersions(version, than) > 0;
}

export function newestFirst(versions: Iterable<string>): string[] {
  return [...new Set(versions)].sort((left, right) => compareVersions(right, left));
}

/** The release that a patch belongs to. */
export function minorOf(version: string): string {
  return version.replace(/\d+$/, '0');
}

export function nextMinor(version: string): string {
  const [major, minor] = version.split('.');
  return `${major}.${Number(minor) + 1}.0`;
}

/** Null when either version is not known. */
export function isOutdated(reported: string | null, newest: string | null): boolean | null {
  const release = reportedRelease(reported);
  return release === undefined || newest === null ? null : isNewer(newest, release);
}
