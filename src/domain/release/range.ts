import { conflict, DomainError } from '../errors.js';
import { counted } from '../text.js';
import type { Range } from './compare.js';
import { isNewer, newestFirst, reportedRelease } from './version.js';

interface Context {
  newest: string | null;
  /** The fleet's collectors, if the question is about a fleet. */
  fleet?: { name: string; versions: { reported: string | null; agents: number }[] };
}

/** By default from the fleet's oldest collector to the newest release. */
export function rangeOf(asked: Partial<Range>, context: Context): Range & { gaps: string[] } {
  const to = asked.to ?? context.newest;
  if (to === null) {
    const remedy = 'Give the version to go to, or look at the status of the release tracker.';
    throw conflict('no_releases', 'No release is known yet.', remedy);
  }
  if (asked.from !== undefined) {
    if (!isNewer(asked.from, to)) return { from: asked.from, to, gaps: [] };
    throw badRange(`${asked.from} is newer than ${to}.`, 'Give the older version as "from".');
  }
  if (!context.fleet) throw badRange('The range has no start.', 'Give "from", or a fleet.');

  const { from, gaps } = startOf(context.fleet, to);
  if (!isNewer(from, to)) return { from, to, gaps };
  const ahead = `The fleet's oldest collector, on ${from}, is newer than ${to}`;
  if (asked.to === undefined) {
    return { from, to, gaps: [...gaps, `${ahead}, the newest release that is known.`] };
  }
  throw badRange(`${ahead}.`, `To see what a downgrade undoes, compare from ${to} to ${from}.`);
}

function startOf(
  { name, versions }: NonNullable<Context['fleet']>,
  to: string,
): { from: string; gaps: string[] } {
  const members = versions.map(({ reported, agents }) => ({
    release: upstreamRelease(reported, to),
    agents,
  }));
  const from = newestFirst(members.flatMap(({ release }) => release ?? [])).at(-1);
  if (from === undefined) {
    throw conflict(
      'no_collector_version',
      `No collector of fleet "${name}" reports an upstream version.`,
      'Give the version to start from.',
    );
  }
  const unknown = members.filter(({ release }) => release === undefined);
  const agents = unknown.reduce((sum, group) => sum + group.agents, 0);
  const gap = `The upstream version of ${counted(agents, 'collector')} is not known, and may be older.`;
  return { from, gaps: agents > 0 ? [gap] : [] };
}

/** A vendor's 2.3.0 says nothing of the 0.x that it was built from. */
function upstreamRelease(reported: string | null, to: string): string | undefined {
  const release = reportedRelease(reported);
  return release && parseInt(release) <= parseInt(to) ? release : undefined;
}

function badRange(message: string, remedy: string): DomainError {
  return new DomainError({ kind: 'malformed', code: 'invalid_range', message, remedy });
}
