import type { ConfigFailure, ConfigProgress } from '../agent/status.js';
import type { BridgeSettings } from '../fleet/schema.js';
import { contentOf, LOCAL_CONFIG, type Content, type VersionRefs } from './content.js';
import { ineligibility, type Candidate } from './eligibility.js';

// Every decision that issues a config (a deploy, an admission, a retry, a rollback) draws the next
// number of one sequence, its "attempt". A hold records the attempt that it arose under, and so
// lapses by itself once someone decides again. Commands and gateways never write the same column.

/** `keep` leaves it on whatever it runs; `local` returns it to the config on its host. */
export type PinKind = 'version' | 'keep' | 'local';

/** What people and workflows have decided about one agent. */
export interface Assignment {
  fleet: string | null;
  pin: PinKind | null;
  pinVersion: string | null;
  /** The live rollout that has admitted it. */
  admittedBy: string | null;
  admissionAttempt: number | null;
  retryAttempt: number;
}

export type Holds = Pick<ConfigProgress, 'failures' | 'goodVersion' | 'flappingAttempt'>;

export type AgentFacts = Candidate & Assignment & Holds & { type: string };

/** What a fleet serves. The maps are keyed by agent type. */
export interface FleetPlan {
  name: string;
  bridge: BridgeSettings;
  defaults: ReadonlyMap<string, { version: string; attempt: number }>;
  /** Those that still move forward: one that is rolling back serves nothing. */
  rollouts: ReadonlyMap<string, { id: string; version: string }>;
}

export type Source = 'rollout' | 'pin' | 'flag' | 'default' | 'none';

interface Outcome {
  source: Source;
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

interface Choice {
  source: Source;
  /** Null for its local config, undefined for no offer. */
  version: string | null | undefined;
  attempt: number;
  reason: string;
}

/** The one decision on what an agent gets. Gateways, previews and `explain` all ask here. */
export function resolve(
  agent: AgentFacts,
  fleet: FleetPlan | undefined,
  versions: VersionRefs,
): Resolution {
  const barred = ineligibility(agent, fleet?.bridge);
  if (barred) return nothing('none', barred.reason);

  const { source, version, reason, ...choice } = choose(agent, fleet);
  if (version === undefined) return nothing(source, reason);

  const desired = contentFor(agent, fleet, version, versions);
  if (!desired) return nothing(source, `${reason} That cannot be sent to this kind of agent.`);

  const attempt = Math.max(choice.attempt, agent.retryAttempt);
  const offer: Offer = { kind: 'offer', source, desired, content: desired, attempt, reason };
  return applyHolds(offer, agent, contentFor(agent, fleet, agent.goodVersion, versions));
}

/** What a version, or the local config for null, is to this agent. */
export function contentFor(
  agent: Pick<AgentFacts, 'kind' | 'type'>,
  fleet: FleetPlan | undefined,
  versionId: string | null,
  versions: VersionRefs,
): Content | undefined {
  const isBridge = agent.kind === 'bridge';
  if (versionId === null) return isBridge ? undefined : LOCAL_CONFIG;
  const version = versions.get(versionId);
  if (version?.agentType !== agent.type) return undefined;
  return contentOf(version, isBridge ? fleet?.bridge.configKey : undefined);
}

function choose(agent: AgentFacts, fleet: FleetPlan | undefined): Choice {
  const rollout = fleet?.rollouts.get(agent.type);
  if (rollout && agent.admittedBy === rollout.id) {
    return {
      source: 'rollout',
      version: rollout.version,
      attempt: agent.admissionAttempt ?? 0,
      reason: `Rollout ${rollout.id} has admitted it to version ${rollout.version}.`,
    };
  }
  if (agent.pin !== null) return pinChoice(agent.pin, agent.pinVersion);

  const served = fleet?.defaults.get(agent.type);
  if (fleet && served) {
    const reason = `The ${agent.type} default of fleet "${fleet.name}" is ${served.version}.`;
    return { source: 'default', version: served.version, attempt: served.attempt, reason };
  }
  const reason = fleet
    ? `Fleet "${fleet.name}" has no default for ${agent.type}.`
    : 'It belongs to no fleet.';
  return { source: 'none', version: undefined, attempt: 0, reason };
}

function pinChoice(pin: PinKind, version: string | null): Choice {
  const pinned = { source: 'pin', attempt: 0 } as const;
  switch (pin) {
    case 'version':
      return { ...pinned, version, reason: `It is pinned to version ${version}.` };
    case 'local':
      return { ...pinned, version: null, reason: 'It is pinned to the config on its host.' };
    case 'keep':
      return { ...pinned, version: undefined, reason: 'It is pinned to whatever it runs.' };
  }
}

function applyHolds(offer: Offer, holds: Holds, lastGood: Content | undefined): Resolution {
  const { source, desired, attempt } = offer;
  const withheld = { kind: 'withheld', source, desired, attempt } as const;
  const failureOf = (content: Content): ConfigFailure | undefined =>
    holds.failures.find((failure) => failure.hash === content.hash && failure.attempt >= attempt);

  if (holds.flappingAttempt !== null && holds.flappingAttempt >= attempt) {
    const reason = 'It is flapping: its own reports keep changing its offer, so it is held still.';
    return { ...withheld, hold: 'flapping', reason };
  }
  const failure = failureOf(desired);
  if (!failure) return offer;
  if (lastGood?.version && !failureOf(lastGood)) {
    const reason = `That failed on it, so it gets its last good version, ${lastGood.version}.`;
    return { ...offer, content: lastGood, hold: 'failed', failure, reason };
  }
  const reason = 'That failed on it, and it has no good version to return to.';
  return { ...withheld, hold: 'failed', failure, reason };
}

function nothing(source: Source, reason: string): Resolution {
  return { kind: 'withheld', source, desired: null, attempt: 0, reason };
}
