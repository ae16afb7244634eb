// What the API refuses for a fleet that Git manages, as src/commands/gitops/guard.ts decides it.
import type { Authority, FlagView, FleetView, GitLinkView, VersionView } from '#api';
import { path } from '../api/client';
import { isObject } from '../api/merge-patch';
import { useRead } from '../api/reads';
import { useRefusal } from './user';

/** Undefined while the fleet is being read. */
type Link = GitLinkView | null | undefined;

export const HOLDS_AGAINST_GIT = 'A version that you choose here holds until Git’s value changes.';

export function useGitLink(fleet: string): Link {
  return useRead<FleetView>(path`/fleets/${fleet}`, {}, { enabled: fleet !== '' }).data?.git;
}

export function isManaged(link: Link): link is GitLinkView & { orphaned: false } {
  return link?.orphaned === false;
}

export function gitRefusal(link: Link): string | undefined {
  if (!isManaged(link)) return undefined;
  return `Git manages this fleet. Change ${link.file} in the repository.`;
}

/** For an edit of what a fleet file declares. Git comes first, since no role would help. */
export function useEditRefusal(authority: Authority, fleet: string): string | undefined {
  const ofRole = useRefusal(authority, fleet);
  return gitRefusal(useGitLink(fleet)) ?? ofRole;
}

/** A person may try again what Git names and the fleet does not serve. */
export function gitRefusalToServe(
  fleet: FleetView | undefined,
  { id, agentType }: Pick<VersionView, 'id' | 'agentType'>,
): string | undefined {
  const isRetry = fleet?.git?.defaults[agentType] === id && fleet.defaults[agentType] !== id;
  return isRetry ? undefined : gitRefusal(fleet?.git);
}

/** A flag may be switched off, and on again if Git has it on. */
export function gitRefusalToSwitch(
  link: Link,
  { name, enabled }: Pick<FlagView, 'name' | 'enabled'>,
): string | undefined {
  return enabled || link?.enabledFlags.includes(name) ? undefined : gitRefusal(link);
}

/** The collector's version may be chosen here, and the tap's headers unless Git has some. */
export function gitRefusalToPatch(link: Link, patch: object): string | undefined {
  const free = ['collector.version', ...(link?.hasTapHeaders ? [] : ['exportTap.headers'])];
  const fields = Object.entries(patch).flatMap(([section, value]: [string, unknown]) =>
    isObject(value) ? Object.keys(value).map((key) => `${section}.${key}`) : [section],
  );
  return fields.every((field) => free.includes(field)) ? undefined : gitRefusal(link);
}
