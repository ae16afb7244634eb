import type { Authority } from '../../domain/access/authority.js';
import { distinct } from '../../domain/collections.js';
import { specOf, type Flag } from '../../domain/flag/schema.js';
import type { Warning } from '../../domain/offer/reach.js';
import type { Change } from '../../domain/proposal/change.js';
import type { Fact } from '../../domain/proposal/reliance.js';
import type { AgentRecord } from '../../store/agents.js';
import type { Db } from '../../store/database.js';
import { Agents } from '../../store/entities/agents.js';
import { Defaults } from '../../store/entities/fleets.js';
import { reachOfFlag } from '../flag-preview.js';
import type { Motion } from './gate.js';

// What each governed command puts before its reviewer, and what that review takes as given.

type Of<Operation> = Extract<Change, { operation: Operation }>;

interface Impact {
  agents: number;
  warnings: Warning[];
}

export function deliveryMotion(
  change: Of<'deploy' | 'rollout'>,
  impact: Impact,
  authority: Authority = 'operate',
): Motion {
  const { fleet, agentType, previous, version } = change;
  const facts: Fact[] = [{ of: 'default', fleet, agentType }];
  if (change.operation === 'rollout') facts.push({ of: 'policy', fleet });
  return {
    change,
    fleets: [fleet],
    needs: { authority, fleets: [fleet] },
    facts,
    preview: { ...impact, comparisons: [{ from: previous, to: version }] },
  };
}

export function upgradeMotion(change: Of<'upgrade'>, impact: Impact, authority: Authority): Motion {
  const { fleet } = change;
  return {
    change,
    fleets: [fleet],
    needs: { authority, fleets: [fleet] },
    facts: [
      { of: 'collector', fleet },
      { of: 'policy', fleet },
    ],
    preview: { ...impact, comparisons: [] },
  };
}

export async function flagMotion(db: Db, before: Flag | null, after: Flag): Promise<Motion> {
  const { fleet, name: flag } = after;
  const { preview, warnings } = await reachOfFlag(db, after);
  const defaults = await db.findBy(Defaults, { fleet });
  const served = before?.enabled ? before.variants : [];
  const comparisons = after.variants.flatMap(({ name, agentType, version }) => {
    const earlier =
      served.find((variant) => variant.name === name) ??
      defaults.find((each) => each.agentType === agentType);
    return earlier?.version === version ? [] : { from: earlier?.version ?? null, to: version };
  });
  const agents = preview.reduce((sum, { reached }) => sum + reached, 0);
  return {
    change: {
      operation: 'set_flag',
      fleet,
      flag,
      before: before && specOf(before),
      after: specOf(after),
    },
    fleets: [fleet],
    needs: { authority: 'operate', fleets: [fleet] },
    facts: [{ of: 'flag', fleet, flag }],
    preview: { agents, warnings, comparisons },
  };
}

/** `joining` is the fleet whose rules would take the agent as a result. */
export function agentMotion(
  change: Of<'update_agent' | 'delete_agent' | 'retry_config'>,
  { id: agent, fleet }: AgentRecord,
  authority: Authority,
  joining?: string,
): Motion {
  const facts: Fact[] = [{ of: 'agent', agent }];
  if (joining !== undefined) facts.push({ of: 'rules', fleet: joining });
  if (change.operation === 'retry_config') facts.push({ of: 'offer', agent });
  return {
    change,
    fleets: distinct([fleet, joining]),
    needs: { authority, fleets: distinct([fleet]) },
    facts,
    preview: { agents: 1, warnings: [], comparisons: [] },
  };
}

interface FleetImpact {
  warnings?: Warning[];
  /** Other fleets that would get agents. */
  gaining?: string[];
  sealed?: Record<string, unknown>;
}

export async function fleetMotion(
  db: Db,
  change: Of<'update_fleet' | 'delete_fleet'>,
  { warnings = [], gaining = [], sealed }: FleetImpact,
): Promise<Motion> {
  const { fleet } = change;
  return {
    change,
    sealed,
    fleets: [fleet, ...gaining],
    needs: { authority: 'govern', fleets: [fleet] },
    facts: [{ of: change.operation === 'update_fleet' ? 'settings' : 'rules', fleet }],
    preview: { agents: await db.countBy(Agents, { fleet }), warnings, comparisons: [] },
  };
}
