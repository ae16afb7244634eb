import { fitOf, type Fit } from '../build/gate.js';
import type { Inventories } from '../build/inventory.js';
import type { Flag } from '../flag/schema.js';
import { variantKey } from '../flag/selection.js';
import type { BridgeSettings } from '../fleet/schema.js';
import type { VersionRefs } from './content.js';
import { needsOf, type ExportTap } from './tap.js';

/** What a fleet serves. The maps are keyed by agent type. */
export interface FleetPlan {
  name: string;
  bridge: BridgeSettings;
  tap: ExportTap | null;
  defaults: ReadonlyMap<string, ServedDefault>;
  /** Those that still move forward: one that is rolling back serves nothing. */
  rollouts: ReadonlyMap<string, { id: string; version: string; allowUnknown: boolean }>;
  /** Of its enabled flags, in the order in which they are tried. */
  variants: ServedVariant[];
}

export interface ServedDefault {
  version: string;
  /** What the latest forward change replaced. A revert leaves it, and so does not toggle. */
  replacedVersion: string | null;
  attempt: number;
}

export function isReverted(served: ServedDefault | undefined): boolean {
  return served !== undefined && served.version === served.replacedVersion;
}

export interface ServedVariant {
  /** `flag/variant`. */
  key: string;
  agentType: string;
  version: string;
  attempt: number;
  allowUnknown: boolean;
}

/** The versions and builds that plans and agents refer to by id. */
export interface Known {
  versions: VersionRefs;
  builds: Inventories;
}

export function servedVariants(enabled: Flag[]): ServedVariant[] {
  const inOrder = enabled.toSorted(
    (left, right) => left.priority - right.priority || (left.name < right.name ? -1 : 1),
  );
  return inOrder.flatMap(({ name: flag, allowUnknown, variants }) =>
    variants.map(({ name, agentType, version, attempt }) => ({
      key: variantKey(flag, name),
      agentType,
      version,
      attempt,
      allowUnknown,
    })),
  );
}

export function versionsServedBy(plans: Iterable<FleetPlan>): string[] {
  return [...plans]
    .flatMap((plan) => [...plan.defaults.values(), ...plan.rollouts.values(), ...plan.variants])
    .map(({ version }) => version);
}

/** Whether an agent's build can run a version as this fleet would deliver it. */
export function fitFor(
  agent: { buildId: string | null },
  plan: Pick<FleetPlan, 'tap'>,
  versionId: string,
  { versions, builds }: Known,
): Fit {
  const version = versions.get(versionId);
  if (!version) return { verdict: 'unknown', unknown: 'requirements' };
  return fitOf(needsOf(version, plan.tap), builds.of(agent.buildId));
}
