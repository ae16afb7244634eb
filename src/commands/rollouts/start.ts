import type { Authority } from '../../domain/access/authority.js';
import type { Coverage } from '../../domain/build/coverage.js';
import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { reachOf, type Reach, type Warning } from '../../domain/offer/reach.js';
import { needsOf, tapWarnings } from '../../domain/offer/tap.js';
import type { Rollout } from '../../domain/rollout/model.js';
import { policyFrom, waveKeys, waveSpecsOf } from '../../domain/rollout/policy.js';
import type { PolicyOverrides } from '../../domain/rollout/policy.js';
import { planWaves, type Member, type PlannedWave } from '../../domain/rollout/selection.js';
import type { Checker } from '../../offload/inspector.js';
import { readCoverage } from '../../store/coverage.js';
import { Defaults } from '../../store/entities/fleets.js';
import { readMembers } from '../../store/members.js';
import { lockForDelivery } from '../deliverable.js';
import { passReview } from '../proposals/gate.js';
import { deliveryMotion } from '../proposals/motions.js';
import type { Tx } from '../transaction.js';
import { authorizePolicy, launch, rolloutToReplace } from './launch.js';
import { screenForConfig } from './screening.js';

export interface RolloutRequest {
  fleet: string;
  version: string;
  policy?: PolicyOverrides;
}

export interface RolloutPlan extends Pick<Rollout, 'fleet' | 'agentType' | 'version' | 'policy'> {
  waves: PlannedWave[];
  reach: Reach;
  coverage: Coverage;
  warnings: Warning[];
}

/** Makes every check that starting the rollout would make, and writes nothing. */
export async function planRollout(
  tx: Tx,
  request: RolloutRequest,
  inspector: Checker,
): Promise<RolloutPlan> {
  return (await prepareRollout(tx, request, inspector)).plan;
}

interface Prepared {
  plan: RolloutPlan;
  isGoverned: boolean;
  authority: Authority;
  replaces: Rollout | null;
}

export async function prepareRollout(
  tx: Tx,
  request: RolloutRequest,
  inspector: Checker,
): Promise<Prepared> {
  const { fleet, version } = await lockForDelivery(tx, request, inspector);
  const { id, agentType } = version;
  const replaces = await rolloutToReplace(tx, fleet, agentType, 'config');

  const policy = policyFrom(fleet.rollout, request.policy);
  const keys = waveKeys([...policy.waves, ...policyFrom(fleet.rollout).waves]);
  const members = await readMembers(tx.db, { id, fleet: fleet.name, agentType }, keys);
  const screening = await screenForConfig(
    tx.db,
    { fleet: fleet.name, version: id, policy },
    members,
  );
  const admissible = members.filter((member) => !screening.skipOf(member));
  const reach = reachOf(members, screening.plan, screening.known, version);
  const obstacles = [...screening.warningsFor(members), ...reach.warnings];
  const authority = authorizePolicy(tx, fleet, policy, admissible);
  // Whoever is online, what has been replaced must not spread any further.
  if (!replaces) assertReachesSomeone(fleet, agentType, admissible, obstacles);

  const reached = members.filter((member) => screening.isReachedInTheEnd(member));
  const leavesOut = reached.length > admissible.length;
  const waves = planWaves(waveSpecsOf(policy), admissible, { leavesOut });
  const coverage = await readCoverage(tx.db, version, needsOf(version, fleet.exportTap));
  const warnings = [...obstacles, ...tapWarnings(version, fleet.exportTap, admissible.length)];
  return {
    plan: { fleet: fleet.name, agentType, version: id, policy, waves, reach, coverage, warnings },
    isGoverned: fleet.approval.deploy,
    authority,
    replaces,
  };
}

export async function startRollout(
  tx: Tx,
  request: RolloutRequest,
  inspector: Checker,
): Promise<Rollout> {
  return launchRollout(tx, await prepareRollout(tx, request, inspector));
}

export async function launchRollout(tx: Tx, prepared: Prepared): Promise<Rollout> {
  const { plan, isGoverned, authority, replaces } = prepared;
  const { fleet, agentType, version, policy, reach, warnings } = plan;
  const previous = (await tx.db.findOneBy(Defaults, { fleet, agentType }))?.version ?? null;
  await passReview(tx, isGoverned, () => {
    const change = { operation: 'rollout', fleet, agentType, version, previous, policy } as const;
    return deliveryMotion(change, { agents: reach.reachable, warnings }, authority);
  });
  const subject = { sort: 'config', version, fromVersion: previous, upgrade: null } as const;
  return launch(
    tx,
    { fleet, agentType, policy, ...subject },
    { agents: reach.reachable, replaces },
  );
}

function assertReachesSomeone(
  fleet: Fleet,
  agentType: string,
  admissible: Member[],
  obstacles: Warning[],
): void {
  if (admissible.some((member) => member.online)) return;
  const causes = obstacles.map((warning) => warning.message).join(' ');
  throw conflict(
    'no_reachable_agents',
    `A rollout could reach and verify no ${agentType} agent of fleet "${fleet.name}". ` +
      (causes || 'The fleet has no member of that type.'),
    'Mend that first, or deploy the version without evidence.',
  );
}
