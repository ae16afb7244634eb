import { forbidden, may, type Authority } from '../../domain/access/authority.js';
import type { Coverage } from '../../domain/build/coverage.js';
import { conflict } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { reachOf, type Reach, type Warning } from '../../domain/offer/reach.js';
import { needsOf, tapWarnings } from '../../domain/offer/tap.js';
import { wavesOf, type Rollout } from '../../domain/rollout/model.js';
import { policyFrom, waveKeys, waveSpecsOf } from '../../domain/rollout/policy.js';
import type { Policy, PolicyOverrides } from '../../domain/rollout/policy.js';
import { planWaves, weakensApproval } from '../../domain/rollout/selection.js';
import type { Member, PlannedWave } from '../../domain/rollout/selection.js';
import type { Inspector } from '../../offload/inspector.js';
import { readCoverage } from '../../store/builds.js';
import { Defaults } from '../../store/entities/fleets.js';
import { readMembers } from '../../store/evidence.js';
import { findLiveRollout, saveRollout } from '../../store/rollouts.js';
import { nextNumber } from '../../store/sql.js';
import { lockForDelivery } from '../deliverable.js';
import { passReview } from '../proposals/gate.js';
import { deliveryMotion } from '../proposals/motions.js';
import { newId } from '../secrets.js';
import type { Tx } from '../transaction.js';
import { notify } from './news.js';
import { screen } from './screening.js';
import { rolloutScope, startWorkflow } from './transitions.js';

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
  inspector: Inspector,
): Promise<RolloutPlan> {
  return (await prepare(tx, request, inspector)).plan;
}

async function prepare(
  tx: Tx,
  request: RolloutRequest,
  inspector: Inspector,
): Promise<{ plan: RolloutPlan; isGoverned: boolean; authority: Authority }> {
  const { fleet, version } = await lockForDelivery(tx, request, inspector);
  const { id, agentType } = version;
  await assertNoneLive(tx, fleet, agentType);

  const policy = policyFrom(fleet.rollout, request.policy);
  const keys = waveKeys([...policy.waves, ...policyFrom(fleet.rollout).waves]);
  const members = await readMembers(tx.db, { id, fleet: fleet.name, agentType }, keys);
  const screening = await screen(tx, { fleet: fleet.name, version: id, policy }, members);
  const admissible = members.filter((member) => !screening.skipOf(member));
  const reach = reachOf(members, screening.plan, screening.known, version);
  const obstacles = [...screening.warningsFor(members), ...reach.warnings];
  const authority = authorityFor(fleet, policy, admissible);
  assertMayOverride(tx, fleet, authority);
  assertReachesSomeone(fleet, agentType, admissible, obstacles);

  const reached = members.filter((member) => screening.isReachedInTheEnd(member));
  const leavesOut = reached.length > admissible.length;
  const waves = planWaves(waveSpecsOf(policy), admissible, { leavesOut });
  const coverage = await readCoverage(tx.db, version, needsOf(version, fleet.exportTap));
  const warnings = [...obstacles, ...tapWarnings(version, fleet.exportTap, admissible.length)];
  return {
    plan: { fleet: fleet.name, agentType, version: id, policy, waves, reach, coverage, warnings },
    isGoverned: fleet.approval.deploy,
    authority,
  };
}

export async function startRollout(
  tx: Tx,
  request: RolloutRequest,
  inspector: Inspector,
): Promise<Rollout> {
  const { plan, isGoverned, authority } = await prepare(tx, request, inspector);
  const { fleet, agentType, version, policy, reach, warnings } = plan;
  const previous = (await tx.db.findOneBy(Defaults, { fleet, agentType }))?.version ?? null;
  await passReview(tx, isGoverned, () => {
    const change = { operation: 'rollout', fleet, agentType, version, previous, policy } as const;
    return deliveryMotion(change, { agents: reach.reachable, warnings }, authority);
  });

  const rollout: Rollout = {
    id: newId(tx.now),
    fleet,
    agentType,
    version,
    fromVersion: previous,
    policy,
    state: 'running',
    reason: 'Waiting for a worker to start the first wave.',
    pauseCause: null,
    epoch: 1,
    attempt: await nextNumber(tx.db, 'attempts'),
    wave: 1,
    waves: wavesOf(policy),
    requester: tx.actor.name,
    supersededBy: null,
    rollbackAttempt: null,
    rollbackAt: null,
    createdAt: tx.now,
    endedAt: null,
  };
  await saveRollout(tx.db, rollout);
  tx.touch('fleets', [fleet]);
  tx.audit('rollout.start', rolloutScope(rollout), {
    before: { version: rollout.fromVersion },
    after: { version, policy },
  });
  startWorkflow(tx, rollout);
  await notify(tx, 'started', rollout, reach.reachable);
  return rollout;
}

async function assertNoneLive(tx: Tx, fleet: Fleet, agentType: string): Promise<void> {
  const live = await findLiveRollout(tx.db, fleet.name, agentType);
  if (!live) return;
  throw conflict(
    'rollout_in_progress',
    `Rollout ${live.id} of fleet "${fleet.name}" is still ${live.state.replace('_', ' ')}.`,
    'Let it end, roll it back, or supersede it with a deploy.',
  );
}

function authorityFor(fleet: Fleet, policy: Policy, members: Member[]): Authority {
  const own = waveSpecsOf(policyFrom(fleet.rollout));
  return weakensApproval(own, waveSpecsOf(policy), members) ? 'govern' : 'operate';
}

function assertMayOverride(tx: Tx, fleet: Fleet, authority: Authority): void {
  if (authority === 'operate' || may(tx.actor, authority, fleet)) return;
  throw forbidden(
    `These waves lose or delay an approval that the policy of fleet "${fleet.name}" asks for.`,
    'Keep its approvals, or ask an owner of the fleet or an admin to start this rollout.',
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
