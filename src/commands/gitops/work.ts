import type { Finding } from '../../domain/config/finding.js';
import { DomainError } from '../../domain/errors.js';
import type { Place } from '../../domain/gitops/files.js';
import { placeIn, type DeclaredFleet, type GitLink } from '../../domain/gitops/model.js';
import type { Warning } from '../../domain/offer/reach.js';
import type { Endpoint } from '../../domain/notification/channel.js';
import type { Checker } from '../../offload/inspector.js';
import type { VersionRow } from '../../store/entities/fleets.js';
import type { MembershipPreview } from '../membership.js';
import type { Move } from './wishes.js';

/** What applying a revision needs of the server. */
export interface Means {
  checker: Checker;
  /** Of one message to an agent. */
  maxBytes: number;
  webhooks: Endpoint[];
}

/** Undoes the whole revision. */
export class RevisionRefused extends Error {
  constructor(readonly errors: Finding[]) {
    super('The revision is refused.');
  }
}

/** What a revision did to one fleet. */
export interface FleetOutcome {
  name: string;
  file: string;
  action: 'create' | 'adopt' | 'update' | 'orphan';
  saved: VersionRow[];
  membership?: MembershipPreview;
  moves: Move[];
  /** Those of the commands, on whom a change reaches. */
  cautions: Warning[];
}

/** One fleet on its way to what a revision declares. */
export interface FleetWork {
  declared: DeclaredFleet;
  /** As it was before. */
  link: GitLink | undefined;
  outcome: FleetOutcome;
  tapWaits?: boolean;
}

/** Gives a command's refusal the place in the file that led to it. */
export async function about<Result>(
  { declared }: FleetWork,
  part: string,
  command: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await command();
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    throw refusedAt(placeIn(declared, part), error);
  }
}

export function refusedAt(place: Place, { code, message }: DomainError): RevisionRefused {
  return new RevisionRefused([{ code, message, ...place }]);
}

/** Goes on past a fleet that is refused, so that one run names them all. */
export async function forEachFleet<Item>(
  items: Iterable<Item>,
  step: (item: Item) => Promise<void>,
): Promise<void> {
  const errors: Finding[] = [];
  for (const item of items) {
    try {
      await step(item);
    } catch (error) {
      if (!(error instanceof RevisionRefused)) throw error;
      errors.push(...error.errors);
    }
  }
  if (errors.length > 0) throw new RevisionRefused(errors);
}
