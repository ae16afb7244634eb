import type { Authority } from '../../domain/access/authority.js';
import { distinct, groupBy } from '../../domain/collections.js';
import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import type { Warning } from '../../domain/offer/reach.js';
import type { Span } from '../../domain/release/compare.js';
import type { Rollout } from '../../domain/rollout/model.js';
import { policyFrom, UPGRADE_DEFAULTS, waveKeys } from '../../domain/rollout/policy.js';
import { waveSpecsOf, type Policy, type PolicyOverrides } from '../../domain/rollout/policy.js';
import { planWaves, type PlannedWave } from '../../domain/rollout/selection.js';
import { platformOf, type Platform } from '../../domain/upgrade/assets.js';
import { describeImpact, rangeAcross } from '../../domain/upgrade/impact.js';
import type { Upgrade } from '../../domain/upgrade/model.js';
import { releaseOf, type Host } from '../../domain/upgrade/screening.js';
import { assertNoDowngrade } from '../../domain/upgrade/settings.js';
import { readMembers } from '../../store/members.js';
import { lockFleet } from '../../store/fleets.js';
import { readSpan } from '../../store/spans.js';
import { fleetScope } from '../membership.js';
import { passReview } from '../proposals/gate.js';
import { upgradeMotion } from '../proposals/motions.js';
import { authorizePolicy, launch, rolloutToReplace } from '../rollouts/launch.js';
import type { Tx } from '../transaction.js';
import { screenHosts } from './screening.js';

const agentType = 'otelcol';

export interface UpgradeRequest {
  fleet: string;
  collectorVersion: string;
  policy?: PolicyOverrides;
}

export interface UpgradePlan {
  fleet: Fleet;
  version: string;
  policy: Policy;
  upgrade: Upgrade;
  span: Span;
  waves: PlannedWave[];
  /** How many it would admit, of those online. */
  agents: number;
  platforms: (Platform & { agents: number })[];
  warnings: Warning[];
  authority: Authority;
  replaces: Rollout | null;
}

/** Makes every check that starting the rollout would make, and writes nothing. */
export async function planUpgrade(tx: Tx, request: UpgradeRequest): Promise<UpgradePlan> {
  const version = request.collectorVersion;
  const fleet = await lockFleet(tx.db, request.fleet);
  const { name, collector: settings } = fleet;
  tx.authorize('operate', fleet, fleetScope(name));
  const replaces = await rolloutToReplace(tx, fleet, agentType, 'collector');

  const policy = policyFrom(UPGRADE_DEFAULTS, fleet.rollout, request.policy);
  const keys = waveKeys([...policy.waves, ...policyFrom(fleet.rollout).waves]);
  const members = await readMembers(tx.db, { id: version, fleet: name, agentType }, keys);
  const screening = await screenHosts(tx.db, { version, policy, upgrade: { settings } }, members);
  const collectors = screening.hosts.filter(({ kind }) => kind === 'collector');
  assertNoDowngrade(fleet, version, distinct(collectors.map(releaseOf)));

  const admissible = members.filter((member) => !screening.skipOf(member));
  const agents = admissible.filter(({ online }) => online).length;
  const warnings = screening.warnings();
  const authority = authorizePolicy(tx, fleet, policy, admissible);
  if (!replaces) assertReachesSomeone(name, agents, admissible.length, warnings);

  const hosts = collectors.filter((host) => !screening.skipOf(host));
  const range = rangeAcross(version, distinct(hosts.map(releaseOf)));
  const span = await readSpan(tx.db, { ...range, fleet: name });
  const impact = describeImpact(span);
  return {
    fleet,
    version,
    policy,
    upgrade: { settings, range, impact, packages: [], calls: [], rollbackError: null },
    span,
    waves: planWaves(waveSpecsOf(policy), admissible),
    agents,
    platforms: platformsOf(hosts),
    warnings,
    authority,
    replaces,
  };
}

export async function startUpgrade(tx: Tx, request: UpgradeRequest): Promise<Rollout> {
  return launchUpgrade(tx, await planUpgrade(tx, request));
}

export async function launchUpgrade(tx: Tx, plan: UpgradePlan): Promise<Rollout> {
  const { version, policy, upgrade, agents, warnings, authority, replaces } = plan;
  const fleet = plan.fleet.name;
  await passReview(tx, plan.fleet.approval.deploy, () => {
    const { settings: collector, range, impact } = upgrade;
    const terms = { fleet, collectorVersion: version, collector, range, impact, policy };
    return upgradeMotion({ operation: 'upgrade', ...terms }, { agents, warnings }, authority);
  });
  const fromVersion = upgrade.settings.version;
  const sort = 'collector';
  const terms = { fleet, agentType, sort, version, fromVersion, upgrade, policy } as const;
  return launch(tx, terms, { agents, replaces });
}

function platformsOf(hosts: Host[]): UpgradePlan['platforms'] {
  const known = hosts.flatMap(({ os, arch }) => platformOf(os, arch) ?? []);
  const alike = groupBy(known, ({ os, arch }) => `${os}/${arch}`).values();
  return [...alike].flatMap((group) => (group[0] ? { ...group[0], agents: group.length } : []));
}

function assertReachesSomeone(
  fleet: string,
  online: number,
  admissible: number,
  obstacles: Warning[],
): void {
  if (online > 0) return;
  const causes = obstacles.map(({ message }) => message);
  if (admissible > 0) causes.push('All that could be upgraded are offline.');
  throw conflict(
    'no_reachable_agents',
    `A rollout could upgrade no collector of fleet "${fleet}". ` +
      (causes.join(' ') || 'The fleet has none.'),
    "Mend that first. To only record a target, set the fleet's collector.version.",
  );
}
