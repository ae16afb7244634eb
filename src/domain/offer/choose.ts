import { gate, type Withholding } from '../build/gate.js';
import { fitFor, type FleetPlan, type Known, type ServedVariant } from './plan.js';

/** `keep` leaves it on whatever it runs; `local` returns it to the config on its host. */
export type PinKind = 'version' | 'keep' | 'local';

/** What a build has to be, for the default, before the pin that the gate left stops applying. */
export type PinRelease = 'supported' | 'not_missing';

/** A proposal's hold on an agent. Until that ends, it alone says what the agent is offered. */
export interface Claim {
  proposal: string;
  /** Null for its local config, undefined for no offer. */
  version?: string | null;
  /** The export tap had failed on it, so it goes back to this version without that. */
  untapped?: boolean;
  attempt: number;
  /** The proposal wants to hear how the agent does on it. */
  watched: boolean;
}

/** What people and workflows have decided about one agent. */
export interface Assignment {
  fleet: string | null;
  claim: Claim | null;
  pin: PinKind | null;
  pinVersion: string | null;
  pinUntil: PinRelease | null;
  /** The keys of the flag variants whose match and weight select it. */
  variants: string[];
  /** The live rollout that has admitted it. */
  admittedBy: string | null;
  admissionAttempt: number | null;
  retryAttempt: number;
}

export const UNPINNED = { pin: null, pinVersion: null, pinUntil: null };

export type Source = 'rollout' | 'pin' | 'flag' | 'default' | 'none';

export type Assigned = Assignment & { type: string; buildId: string | null };

export interface Choice {
  source: Source;
  /** Null for its local config, undefined for no offer. */
  version: string | null | undefined;
  variant?: string;
  attempt: number;
  reason: string;
}

/** The first source that applies to an agent that may be sent a config. */
export function choose(agent: Assigned, fleet: FleetPlan | undefined, known: Known): Choice {
  if (agent.claim) return claimChoice(agent.claim);
  const rollout = fleet?.rollouts.get(agent.type);
  if (rollout && agent.admittedBy === rollout.id) {
    return {
      source: 'rollout',
      version: rollout.version,
      attempt: agent.admissionAttempt ?? 0,
      reason: `Rollout ${rollout.id} has admitted it to version ${rollout.version}.`,
    };
  }
  return chooseOutsideRollouts(agent, fleet, known);
}

function claimChoice({ proposal, version, attempt }: Claim): Choice {
  const reason = `Proposal ${proposal} has claimed it, and holds it on ${describeHold(version)} until that ends.`;
  return { source: 'pin', version, attempt, reason };
}

function describeHold(version: Choice['version']): string {
  if (version === undefined) return 'whatever it runs';
  return version === null ? 'the config on its host' : `version ${version}`;
}

export function chooseOutsideRollouts(
  agent: Assigned,
  fleet: FleetPlan | undefined,
  known: Known,
): Choice {
  const choice = pinChoice(agent, fleet, known) ?? (fleet && flagChoice(agent, fleet, known));
  if (choice) return choice;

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

function pinChoice(
  agent: Assigned,
  fleet: FleetPlan | undefined,
  known: Known,
): Choice | undefined {
  const { pin, pinVersion } = agent;
  if (pin === null) return undefined;

  const gated = gateOfPin(agent, fleet, known);
  if (gated && !gated.withheld) return undefined;
  const cause = gated?.withheld
    ? ` The gate withheld the default, which it gets once its build fits. ${gated.withheld.reason}`
    : '';
  const version = { version: pinVersion, local: null, keep: undefined }[pin];
  const reason = `It is pinned to ${describeHold(version)}.${cause}`;
  return { source: 'pin', version, attempt: 0, reason };
}

/** The default, if the gate has pinned the agent and its build now fits that. */
export function defaultThatLiftsPin(
  agent: Assigned,
  fleet: FleetPlan | undefined,
  known: Known,
): string | undefined {
  const gated = gateOfPin(agent, fleet, known);
  return gated?.withheld ? undefined : gated?.version;
}

/** What the gate says now of the default, for an agent that it has pinned. */
function gateOfPin(
  agent: Assigned,
  fleet: FleetPlan | undefined,
  known: Known,
): { version: string; withheld: Withholding | undefined } | undefined {
  const version = agent.pinUntil === null ? undefined : fleet?.defaults.get(agent.type)?.version;
  if (!fleet || version === undefined) return undefined;
  const fit = fitFor(agent, fleet, version, known);
  return { version, withheld: gate(fit, agent.pinUntil === 'not_missing') };
}

function flagChoice(agent: Assigned, fleet: FleetPlan, known: Known): Choice | undefined {
  const variant = fleet.variants.find(
    (each) =>
      selects(each, agent) && !gate(fitFor(agent, fleet, each.version, known), each.allowUnknown),
  );
  if (!variant) return undefined;
  const { key, version, attempt } = variant;
  const reason = `Flag variant ${key} routes it to version ${version}.`;
  return { source: 'flag', version, variant: key, attempt, reason };
}

export function selects(variant: ServedVariant, agent: Assigned): boolean {
  return variant.agentType === agent.type && agent.variants.includes(variant.key);
}

/** Whether the gate may have a say in what it gets. */
export function dependsOnBuild({ variants, pinUntil }: Assignment): boolean {
  return variants.length > 0 || pinUntil !== null;
}
