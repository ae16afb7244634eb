import { listComponents, type Components } from '../build/components.js';
import { unionsOf } from '../build/union.js';
import { distinct, groupBy } from '../collections.js';
import type { VersionRefs } from '../offer/content.js';
import type { FleetPlan } from '../offer/plan.js';
import { TAP_COMPONENT } from '../offer/tap.js';
import { counted } from '../text.js';
import type { UsedComponents } from './relevance.js';

const CREATOR = 'receiver/receiver_creator';

/** Collectors that are held on a version, or without one on their own config. */
export interface Pins {
  version: string | null;
  agents: number;
}

/** Something that a fleet's collectors run. */
export interface Served {
  source: 'default' | 'rollout' | 'flag' | 'tap' | 'pin';
  /** The name of the config or bundle. */
  config: string;
  /** The export tap has none. */
  version: string | null;
  components: string[];
}

export interface Usage {
  served: Served[];
  used: UsedComponents;
  /** The components of all reported builds. */
  built: string[];
  /** Why the collectors may use more than this shows. */
  gaps: string[];
}

interface Facts {
  plan: FleetPlan;
  pins: Pins[];
  versions: VersionRefs;
  builds: Components[];
}

export function usageOf(facts: Facts): Usage {
  const served = servedBy(facts);
  const built = groupBy(facts.builds.flatMap(listComponents), ({ name }) => name);
  const modulesOf = (name: string): string[] =>
    distinct(built.get(name)?.map(({ module }) => module?.path) ?? []);
  const names = distinct(served.flatMap(({ components }) => components));
  return {
    served,
    used: new Map(names.map((name) => [name, modulesOf(name)])),
    built: [...built.keys()],
    gaps: gapsOf(served, facts),
  };
}

function servedBy({ plan, pins, versions }: Facts): Served[] {
  const union = unionsOf(plan, versions).find(({ agentType }) => agentType === 'otelcol');
  const pinned = pins.flatMap(({ version }) =>
    version === null ? [] : { name: version, source: 'pin' as const, version },
  );
  const byVersion = groupBy([...(union?.targets ?? []), ...pinned], ({ version }) => version);
  const targets = [...byVersion.values()].flatMap((same) => same.slice(0, 1));
  return targets.map(({ name, source, version }) => {
    if (version === null) return { source, config: name, version, components: [TAP_COMPONENT] };
    const ref = versions.get(version);
    const components = ref?.requirements.components ?? [];
    return { source, config: ref?.name ?? name, version, components };
  });
}

function gapsOf(served: Served[], { plan, pins, versions }: Facts): string[] {
  const gaps = served.flatMap(({ config, version }) => {
    if (version === null) return [];
    const ref = versions.get(version);
    if (ref?.requirements.state !== 'derived') {
      return `Not all components of ${config} are known. ${ref?.requirements.cause ?? ''}`.trim();
    }
    return ref.partial ? `${config} is partial: what the hosts add to it is not known.` : [];
  });
  for (const { config } of served.filter(({ components }) => components.includes(CREATOR))) {
    gaps.push(`The receivers that receiver_creator starts in ${config} are not looked at.`);
  }
  if (!plan.defaults.has('otelcol')) {
    gaps.push('The fleet has no default config, so its collectors run configs of their own.');
  }
  const local = pins.find(({ version }) => version === null);
  if (local) gaps.push(`A pin leaves ${counted(local.agents, 'collector')} on a local config.`);
  return gaps;
}
