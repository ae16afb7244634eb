import { GIT } from '../../domain/access/authority.js';
import { groupBy } from '../../domain/collections.js';
import { settingsOf } from '../../domain/fleet/schema.js';
import { flagInGit } from '../../domain/gitops/export.js';
import type { Source } from '../../domain/offer/choose.js';
import { contentFor, resolve } from '../../domain/offer/resolve.js';
import { Screening } from '../../domain/rollout/screening.js';
import { readAgentGroups } from '../../store/agent-groups.js';
import type { Db } from '../../store/database.js';
import { Flags, Fleets } from '../../store/entities/fleets.js';
import { readFleetSurroundings, readPlans } from '../../store/fleets.js';
import { readVersionRefs } from '../../store/versions.js';
import type { Caller } from '../transaction.js';

// A plan is a sync whose transaction is undone. These read what it would have left behind.

export const PLANNER: Caller = { actor: GIT, isDryRun: true };

/** A fleet's settings, rules and flags, as a fleet file would have them. Secrets are masked. */
export async function readDefinition(db: Db, name: string): Promise<object | null> {
  const fleet = await db.findOneBy(Fleets, { name });
  if (!fleet) return null;
  const flags = await db.findBy(Flags, { fleet: name });
  const served = flags.flatMap(({ variants }) => variants);
  const versions = await readVersionRefs(
    db,
    served.map(({ version }) => version),
  );
  const nameOf = (version: string): string | undefined => versions.get(version)?.name;
  const flagEntries = flags.map((flag) => [flag.name, flagInGit(flag, nameOf)] as const);
  return { ...settingsOf(fleet), rules: fleet.rules, flags: Object.fromEntries(flagEntries) };
}

export interface Share {
  agentType: string;
  /** The name of a config or a bundle. Null for those that are offered none. */
  config: string | null;
  source: Source;
  agents: number;
  /** Those of them that do not run it yet. */
  changing: number;
}

/** What the members end up with, if the live rollouts complete. */
export async function readOutlook(db: Db, fleet: string): Promise<Share[]> {
  const groups = await readAgentGroups(db, { fleets: [fleet] });
  const moving = [...((await readPlans(db, [fleet])).get(fleet)?.rollouts.values() ?? [])];
  const gated = moving.map(({ version }) => version);
  const { plan, known } = await readFleetSurroundings(db, fleet, groups, gated);

  const shares = groups.map((group): Share => {
    const rollout = plan.rollouts.get(group.type);
    const isReached = rollout && new Screening(plan, known, rollout).isReachedByPromotion(group);
    const { source, desired } = isReached
      ? { source: 'rollout' as const, desired: contentFor(group, plan, rollout.version, known) }
      : resolve(group, plan, known);
    const config = known.versions.get(desired?.version ?? '')?.name ?? null;
    const changing = desired && desired.hash !== group.reportedHash ? group.count : 0;
    return { agentType: group.type, config, source, agents: group.count, changing };
  });
  const alike = groupBy(
    shares,
    ({ agentType, config, source }) => `${agentType}/${config}/${source}`,
  );
  return [...alike.values()]
    .map((parts) => parts.reduce(added))
    .sort((left, right) => right.agents - left.agents);
}

function added(sum: Share, { agents, changing }: Share): Share {
  return { ...sum, agents: sum.agents + agents, changing: sum.changing + changing };
}
