import { DomainError } from '../../domain/errors.js';
import type { Wish } from '../../domain/gitops/model.js';
import { ineligibility } from '../../domain/offer/eligibility.js';
import { reportedRelease } from '../../domain/release/version.js';
import { FORWARD_STATES, type Rollout } from '../../domain/rollout/model.js';
import type { Checker } from '../../offload/inspector.js';
import { readAgentGroups } from '../../store/agent-groups.js';
import { Defaults } from '../../store/entities/fleets.js';
import { getFleet } from '../../store/fleets.js';
import { findLiveRollout } from '../../store/rollouts.js';
import { readCollectorVersions } from '../../store/usage.js';
import { readVersionRefs } from '../../store/versions.js';
import { deploy } from '../deploys.js';
import { updateFleet } from '../fleets.js';
import { rollBack } from '../rollouts/decisions.js';
import { launchRollout, prepareRollout, type RolloutPlan } from '../rollouts/start.js';
import type { Tx } from '../transaction.js';
import { launchUpgrade, planUpgrade, type UpgradePlan } from '../upgrades/start.js';
import { isSameContent } from './contents.js';

type Subject = Omit<Wish, 'waitsFor'>;

/** What was done about a wish. `set` is without a rollout, since there is nobody to try it on. */
export interface Move extends Subject {
  action: 'set' | 'rollout' | 'roll_back' | 'wait';
  /** What the fleet had. */
  from: string | null;
  /** The live rollout that it replaced or rolled back. */
  ends?: string;
  plan?: RolloutPlan | UpgradePlan;
  reason?: string;
}

export interface Standing {
  /** The fleet's default, or its target. */
  served: string | null;
  isServed: boolean;
  live: Rollout | null;
  isUnderWay: boolean;
}

export async function standingOf(tx: Tx, fleet: string, wish: Subject): Promise<Standing> {
  const { sort, agentType } = wish;
  const served =
    sort === 'collector'
      ? (await getFleet(tx.db, fleet)).collector.version
      : ((await tx.db.findOneBy(Defaults, { fleet, agentType }))?.version ?? null);
  const live = await findLiveRollout(tx.db, fleet, agentType, sort);
  const spreading = live && FORWARD_STATES.includes(live.state) ? live.version : null;
  return {
    served,
    isServed: await asksFor(tx, wish, served),
    live,
    isUnderWay: await asksFor(tx, wish, spreading),
  };
}

export async function asksFor(tx: Tx, wish: Subject, version: string | null): Promise<boolean> {
  if (version === wish.version) return true;
  if (version === null || wish.sort === 'collector') return false;
  const refs = await readVersionRefs(tx.db, [version, wish.version]);
  const wanted = refs.get(wish.version);
  return wanted !== undefined && isSameContent(refs.get(version), wanted);
}

interface Occasion {
  fleet: string;
  checker: Checker;
  /** `first`: Git is taking the fleet over. `retry`: it was accepted earlier, and has had to wait. */
  kind: 'first' | 'changed' | 'retry';
}

/** Undefined if the fleet has it already, or is on its way there. */
export async function actOn(tx: Tx, wish: Subject, occasion: Occasion): Promise<Move | undefined> {
  const { served, isServed, live, isUnderWay } = await standingOf(tx, occasion.fleet, wish);
  const { sort, agentType, version } = wish;
  const move = { sort, agentType, version, from: served };
  if (isUnderWay) return undefined;
  if (isServed) {
    // A commit that goes back ends the rollout of what it undoes. Adopting a fleet ends nothing.
    if (occasion.kind !== 'changed' || !live || live.state === 'rolling_back') return undefined;
    await rollBack(tx, live.id);
    return { ...move, action: 'roll_back', ends: live.id };
  }
  if (sort === 'collector' && live?.state === 'rolling_back') {
    // Ending that would leave hosts on the version that is being taken back.
    const reason = `Rollout ${live.id} of fleet "${occasion.fleet}" is still rolling back.`;
    return { ...move, action: 'wait', reason };
  }
  try {
    const act = sort === 'config' ? deliverConfig : deliverCollector;
    return { ...move, ends: live?.id, ...(await act(tx, wish, occasion, live)) };
  } catch (error) {
    if (!(error instanceof DomainError)) throw error;
    // Agents that are away now must not block the commits of all fleets.
    if (error.code !== 'no_reachable_agents' && occasion.kind !== 'retry') throw error;
    return { ...move, action: 'wait', reason: error.problem };
  }
}

/** Git no longer names this at all, as after a revert of the commit that first did. */
export async function withdraw(tx: Tx, fleet: string, wish: Subject): Promise<Move | undefined> {
  const { served, live, isUnderWay } = await standingOf(tx, fleet, wish);
  if (!isUnderWay || live?.requester !== tx.actor.name) return undefined;
  await rollBack(tx, live.id);
  const { sort, agentType, version } = wish;
  return { sort, agentType, version, from: served, action: 'roll_back', ends: live.id };
}

type Deed = Pick<Move, 'action' | 'plan'>;

async function deliverConfig(
  tx: Tx,
  { version, agentType }: Subject,
  { fleet, checker }: Occasion,
): Promise<Deed> {
  const request = { fleet, version };
  if (await hasRecipients(tx, fleet, agentType)) {
    const prepared = await prepareRollout(tx, request, checker);
    await launchRollout(tx, prepared);
    return { action: 'rollout', plan: prepared.plan };
  }
  // The builds that the phrase is about are of agents that take no config.
  const { confirmation } = await deploy(tx, { ...request, dryRun: true }, checker);
  await deploy(tx, { ...request, confirm: confirmation?.phrase }, checker);
  return { action: 'set' };
}

async function hasRecipients(tx: Tx, fleet: string, agentType: string): Promise<boolean> {
  const { bridge } = await getFleet(tx.db, fleet);
  const groups = await readAgentGroups(tx.db, { fleets: [fleet] });
  return groups.some((group) => group.type === agentType && !ineligibility(group, bridge));
}

async function deliverCollector(
  tx: Tx,
  { version }: Subject,
  { fleet }: Occasion,
  live: Rollout | null,
): Promise<Deed> {
  const running = await readCollectorVersions(tx.db, fleet);
  if (live || running.some(({ reported }) => reportedRelease(reported) !== version)) {
    const plan = await planUpgrade(tx, { fleet, collectorVersion: version });
    await launchUpgrade(tx, plan);
    return { action: 'rollout', plan };
  }
  await updateFleet(tx, fleet, { collector: { version } });
  return { action: 'set' };
}
