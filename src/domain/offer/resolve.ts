import type { ConfigFailure, ConfigProgress } from '../agent/status.js';
import { choose, type Assigned, type Source } from './choose.js';
import { contentOf, LOCAL_CONFIG, makesOneEntry, type Content } from './content.js';
import { ineligibility, type Candidate } from './eligibility.js';
import type { FleetPlan, Known } from './plan.js';

// Every decision that issues a config (a deploy, an admission, a retry, a rollback) draws the next
// number of one sequence, its "attempt". A hold records the attempt that it arose under, and so
// lapses by itself once someone decides again. Commands and gateways never write the same column.

export type Holds = Pick<ConfigProgress, 'failures' | 'goodVersion' | 'flappingAttempt'>;

export type AgentFacts = Candidate & Assigned & Holds;

interface Outcome {
  source: Source;
  /** The key of the flag variant that routes it. */
  variant?: string;
  /** What it should run, holds aside. */
  desired: Content | null;
  attempt: number;
  reason: string;
  hold?: 'failed' | 'flapping';
  failure?: ConfigFailure;
}

export interface Offer extends Outcome {
  kind: 'offer';
  desired: Content;
  /** What it is sent: `desired`, or its last good version if that failed. */
  content: Content;
}

export type Resolution = Offer | (Outcome & { kind: 'withheld' });

/** The one decision on what an agent gets. Gateways, previews and `explain` all ask here. */
export function resolve(agent: AgentFacts, fleet: FleetPlan | undefined, known: Known): Resolution {
  const barred = ineligibility(agent, fleet?.bridge);
  if (barred) return nothing('none', barred.reason);

  const { source, version, variant, reason, ...choice } = choose(agent, fleet, known);
  if (version === undefined) return nothing(source, reason);

  const wrapping = fleet && agent.claim?.untapped ? { ...fleet, tap: null } : fleet;
  const desired = contentFor(agent, wrapping, version, known);
  if (!desired) {
    return { ...nothing(source, `${reason} That cannot be sent to this kind of agent.`), variant };
  }
  const attempt = Math.max(choice.attempt, agent.retryAttempt);
  const offer: Offer = {
    kind: 'offer',
    source,
    variant,
    desired,
    content: desired,
    attempt,
    reason,
  };
  return applyHolds(offer, agent, () => waysBack(agent, fleet, known));
}

/** What a version, or the local config for null, is to this agent. */
export function contentFor(
  agent: Pick<AgentFacts, 'kind' | 'type'>,
  fleet: Pick<FleetPlan, 'bridge' | 'tap'> | undefined,
  versionId: string | null,
  { versions }: Pick<Known, 'versions'>,
): Content | undefined {
  const isBridge = agent.kind === 'bridge';
  if (versionId === null) return isBridge ? undefined : LOCAL_CONFIG;
  const version = versions.get(versionId);
  if (version?.agentType !== agent.type || (isBridge && !makesOneEntry(version))) return undefined;
  const bridgeKey = isBridge ? fleet?.bridge.configKey : undefined;
  return contentOf(version, { bridgeKey, tap: fleet?.tap });
}

/** Its last good version, and the same without the export tap, which may be what fails. */
function waysBack(agent: AgentFacts, fleet: FleetPlan | undefined, known: Known): Content[] {
  if (agent.goodVersion === null) return [];
  const fleets = fleet?.tap ? [fleet, { ...fleet, tap: null }] : [fleet];
  return fleets.flatMap((each) => contentFor(agent, each, agent.goodVersion, known) ?? []);
}

function applyHolds(offer: Offer, holds: Holds, fallbacks: () => Content[]): Resolution {
  const { source, variant, desired, attempt } = offer;
  const withheld = { kind: 'withheld', source, variant, desired, attempt } as const;
  const failureOf = (content: Content): ConfigFailure | undefined =>
    holds.failures.find((failure) => failure.hash === content.hash && failure.attempt >= attempt);

  if (holds.flappingAttempt !== null && holds.flappingAttempt >= attempt) {
    const reason = 'It is flapping: its own reports keep changing its offer, so it is held still.';
    return { ...withheld, hold: 'flapping', reason };
  }
  const failure = failureOf(desired);
  if (!failure) return offer;
  const open = fallbacks().filter((fallback) => !failureOf(fallback));
  // A deploy of another version is no reason to try again a way back that has failed before.
  const content =
    open.find(({ hash }) => !holds.failures.some((each) => each.hash === hash)) ?? open[0];
  if (content) {
    const untapped = desired.tap && !content.tap ? ', without the export tap' : '';
    const reason = `That failed on it, so it gets its last good version, ${content.version}${untapped}.`;
    return { ...offer, content, hold: 'failed', failure, reason };
  }
  const reason = 'That failed on it, and it has no good version to return to.';
  return { ...withheld, hold: 'failed', failure, reason };
}

function nothing(source: Source, reason: string): Resolution {
  return { kind: 'withheld', source, desired: null, attempt: 0, reason };
}
