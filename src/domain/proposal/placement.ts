import { hasApplied, type AgentStatus } from '../agent/status.js';
import { distinct } from '../collections.js';
import type { Ownable } from '../fleet/ownership.js';
import { choose, UNPINNED, type Claim } from '../offer/choose.js';
import type { Content } from '../offer/content.js';
import { ineligibility } from '../offer/eligibility.js';
import type { FleetPlan, Known } from '../offer/plan.js';
import { contentFor, type AgentFacts } from '../offer/resolve.js';
import type { Subject } from '../selector/match.js';
import type { MembershipChange } from './change.js';
import type { Place, RecordedTarget } from './model.js';

type Reports = 'healthy' | 'reportedHash' | 'reportedState' | 'offeredHash' | 'runningVersion';

/** An agent that a membership change is about. */
export interface Mover extends AgentFacts, Ownable, Place, Pick<AgentStatus, Reports> {
  kind: AgentFacts['kind'];
  online: boolean;
}

/** What a membership change needs to know besides its agents. */
export interface Scene {
  known: Known;
  planOf: (agent: Pick<AgentFacts, 'fleet'>) => FleetPlan | undefined;
  destination: FleetPlan | undefined;
  /** The destination's flag variants that select an agent. */
  variantsFor: (agent: Subject) => string[];
  /** The fleets whose rules match an agent. */
  claimsOn: (agent: Ownable) => string[];
}

export interface Placement {
  place: Place;
  variants: string[];
  /** What it is offered until the proposal ends. */
  version: Claim['version'];
  reconfigured: boolean;
}

/** The version that the destination gives a member like this one. */
export function servedTo(agent: Mover, scene: Scene): string | undefined {
  const variants = scene.variantsFor(agent);
  const member = { ...agent, ...UNPINNED, variants, admittedBy: null, claim: null };
  return choose(member, scene.destination, scene.known).version ?? undefined;
}

export function alreadyRuns(agent: Mover, { hash }: Content): boolean {
  return hasApplied(agent, hash) && (agent.offeredHash ?? hash) === hash;
}

/** Where a target stands, and what it is offered, once its batch has started. */
export function placementOf(
  agent: Mover,
  target: RecordedTarget,
  change: MembershipChange,
  scene: Scene,
): Placement {
  const { destination, known } = scene;
  const { version, pin } = configOf(agent, target, change, scene);
  const isSent = version !== undefined && !ineligibility(agent, destination?.bridge);
  const content = isSent ? contentFor(agent, destination, version, known) : undefined;
  // Or a rule would take it straight back.
  const rivals = agent.fleet === null ? [] : scene.claimsOn(agent);
  return {
    place: {
      fleet: destination?.name ?? null,
      explicit: destination !== undefined && target.explicit,
      excluded: distinct([...agent.excluded, ...rivals]).filter(
        (name) => name !== destination?.name,
      ),
      tenure: agent.tenure + (agent.fleet === null ? 0 : 1),
      priorVersion: destination ? agent.runningVersion : null,
      pin,
      pinVersion: pin === 'version' ? (version ?? null) : null,
      pinUntil: null,
    },
    variants: scene.variantsFor(agent),
    version,
    reconfigured: content !== undefined && !alreadyRuns(agent, content),
  };
}

function configOf(
  agent: Mover,
  { version }: RecordedTarget,
  change: MembershipChange,
  scene: Scene,
): { version: string | undefined; pin: Place['pin'] } {
  const served = servedTo(agent, scene);
  if (version !== null) {
    const isOwnChoice = change.configPolicy === 'restore' || change.version !== undefined;
    return { version, pin: isOwnChoice && version !== served ? 'version' : null };
  }
  if (change.configPolicy !== 'keep' || served === undefined) return { version: served, pin: null };

  const content = contentFor(agent, scene.destination, served, scene.known);
  const changesNothing = content !== undefined && alreadyRuns(agent, content);
  return changesNothing ? { version: served, pin: null } : { version: undefined, pin: 'keep' };
}

/** Holds an agent on what it is offered now. */
export function claimAsItIs(agent: Mover, proposal: string, scene: Scene): Claim {
  const { version, attempt } = choose(agent, scene.planOf(agent), scene.known);
  return { proposal, version, attempt, watched: false };
}
