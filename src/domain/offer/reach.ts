import { z } from 'zod';
import { can } from '../agent/capabilities.js';
import { counted } from '../text.js';
import { chooseOutsideRollouts, type Assigned } from './choose.js';
import { makesOneEntry, type VersionRef } from './content.js';
import { ineligibility, type Candidate, type Obstacle } from './eligibility.js';
import type { FleetPlan, Known } from './plan.js';

export const warningSchema = z.object({
  code: z.string(),
  agents: z.number(),
  message: z.string().describe('What holds for these agents, and what would mend it.'),
});

export type Warning = z.infer<typeof warningSchema>;

export const reachSchema = z
  .object({
    members: z.number().describe("Members of the version's agent type."),
    reachable: z.number().describe('Those that may be sent a config.'),
    online: z.number().describe('The reachable ones that are online.'),
    readOnly: z.number(),
    pinned: z.number(),
    flagged: z.number().describe('A flag routes them, and keeps them.'),
    unverifiable: z.number(),
    warnings: z.array(warningSchema),
  })
  .meta({ id: 'Reach' });

export type Reach = z.infer<typeof reachSchema>;

type Caveat =
  | Obstacle
  | 'unmergeable'
  | 'unverifiable'
  | 'no_health'
  | 'claimed'
  | 'pinned'
  | 'flagged'
  | 'offline';

const CAVEATS: Record<Caveat, string> = {
  undescribed: 'no description yet. They get the default once they send one.',
  not_collector: 'not a collector, so no config is sent.',
  bridge_locked: 'a locked Bridge. Only standalone mode with bridge.manage lifts the lock.',
  unmergeable: 'a Bridge, which takes only a config or a whole collector bundle.',
  read_only:
    'read-only. Run the collector under a supervisor with capabilities.accepts_remote_config: true.',
  unverifiable:
    'no config status, so rollouts cannot verify them. On a supervisor older than v0.161, set capabilities.reports_remote_config: true.',
  no_health: 'no health, so only their status is judged. Set capabilities.reports_health: true.',
  claimed: 'claimed by a proposal, and left alone until that ends.',
  pinned: 'pinned. A deploy or a completed rollout lifts the pin.',
  flagged: 'routed by a flag, which they stay on. Disable the flag to reach them.',
  offline: 'offline. They get the default when they return.',
};

export interface Reachable extends Candidate, Assigned {
  online: boolean;
}

/** Whom a change would reach and whom not, for previews. `count` is how many are alike. */
export function reachOf(
  groups: (Reachable & { count?: number })[],
  plan: FleetPlan,
  known: Known,
  version: VersionRef,
): Reach {
  const counts = new Map<Caveat, number>();
  let members = 0;
  let reachable = 0;
  for (const group of groups) {
    const count = group.count ?? 1;
    const barred = obstacleOf(group, plan, version);
    members += count;
    if (!barred) reachable += count;
    for (const caveat of barred ? [barred] : caveatsOf(group, plan, known)) {
      counts.set(caveat, (counts.get(caveat) ?? 0) + count);
    }
  }
  return {
    members,
    reachable,
    online: reachable - (counts.get('offline') ?? 0),
    readOnly: counts.get('read_only') ?? 0,
    pinned: counts.get('pinned') ?? 0,
    flagged: counts.get('flagged') ?? 0,
    unverifiable: counts.get('unverifiable') ?? 0,
    warnings: [...counts].map(([code, agents]) => ({
      code,
      agents,
      message: `${counted(agents, 'agent')}: ${CAVEATS[code]}`,
    })),
  };
}

function obstacleOf(agent: Reachable, plan: FleetPlan, version: VersionRef): Caveat | undefined {
  const barred = ineligibility(agent, plan.bridge);
  if (barred) return barred.obstacle;
  return agent.kind === 'bridge' && !makesOneEntry(version) ? 'unmergeable' : undefined;
}

function caveatsOf(agent: Reachable, plan: FleetPlan, known: Known): Caveat[] {
  const caveats: Caveat[] = [];
  if (!can(agent, 'ReportsRemoteConfig')) caveats.push('unverifiable');
  else if (!can(agent, 'ReportsHealth')) caveats.push('no_health');
  if (agent.claim) caveats.push('claimed');
  if (chooseOutsideRollouts(agent, plan, known).source === 'pin') caveats.push('pinned');
  // Once its pin is lifted, a flag that selects it takes over.
  const unpinned = chooseOutsideRollouts({ ...agent, pin: null }, plan, known);
  if (unpinned.source === 'flag') caveats.push('flagged');
  if (!agent.online) caveats.push('offline');
  return caveats;
}
