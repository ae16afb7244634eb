import { ineligibility } from '../../domain/offer/eligibility.js';
import { resolve } from '../../domain/offer/resolve.js';
import { ACCOUNTED_FOR, judgeRestoration } from '../../domain/rollout/judge-target.js';
import { describeCounts, totalsOf } from '../../domain/rollout/judge-wave.js';
import type { Screening } from '../../domain/rollout/screening.js';
import type { Standing, Step } from '../../domain/rollout/standing.js';
import type { Judgement } from '../../domain/rollout/evidence.js';
import { counted } from '../../domain/text.js';
import { isUpgrade } from '../../domain/upgrade/model.js';
import { readMemberFacts, updateAgents } from '../../store/agents.js';
import { Targets } from '../../store/entities/rollouts.js';
import { readObservedTargets } from '../../store/evidence.js';
import { readMembers } from '../../store/members.js';
import type { ObservedTarget } from '../../store/evidence.js';
import type { RolloutMember } from '../../store/members.js';
import { readSurroundings } from '../../store/fleets.js';
import { updateAll } from '../../store/batches.js';
import { readTallies } from '../../store/targets.js';
import { setDefault } from '../defaults.js';
import type { Tx } from '../transaction.js';
import { hearDowngrades } from '../upgrades/hearing.js';
import { promoteUpgrade } from '../upgrades/promotion.js';
import { listLeftOut } from './admission.js';
import type { Judged } from './hearing.js';
import { waitsForWindow } from './review.js';
import { screenForConfig } from './screening.js';
import { runStep, type StepContext } from './step.js';
import { end, rolloutScope } from './transitions.js';
import { isSettled } from './waves.js';

const LATE = 'It was offline or not yet a member when the waves started, and gets the new default.';

/** One transaction: tally again, set the default, lift the pins, and pin what the gate withheld. */
export function promote(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'promote', async (context) => {
    if (!(await isSettled(context))) return;
    const { rollout, fleet } = context;
    if (isUpgrade(rollout)) return promoteUpgrade(context, rollout);
    const members = await readMembers(tx.db, rollout, []);
    const leftOut = members.filter((member) => !member.taken);
    const screening = await screenForConfig(tx.db, rollout, leftOut);
    const changesSomeone = leftOut.some(
      (member) => member.online && screening.isReachedByPromotion(member),
    );
    if (changesSomeone && waitsForWindow(context, 'Promotion')) return;

    await listLeftOut(context, leftOut, screening, LATE);

    // The rollout's own attempt is below every admission, so an agent on which it failed stays held.
    const { agentType, version, attempt } = rollout;
    await setDefault(tx, { fleet: fleet.name, agentType, version, attempt }, 'forward');
    const pinned = await pinWithheld(context, leftOut, screening);
    const totals = totalsOf(await readTallies(tx.db, rollout.id));
    const outcome = `Version ${version} is the default: ${describeCounts(totals)}.`;
    const pins = ` The gate keeps it from ${counted(pinned, 'agent')}, pinned until the build fits.`;
    await end(tx, rollout, 'completed', pinned > 0 ? outcome + pins : outcome);
  });
}

async function pinWithheld(
  { tx, rollout }: StepContext,
  members: RolloutMember[],
  screening: Screening,
): Promise<number> {
  const pins = members.flatMap((member) => {
    const pin = screening.pinFor(member);
    return pin ? { id: member.id, ...pin } : [];
  });
  const agents = await updateAgents(tx.db, pins, ['pin', 'pinVersion', 'pinUntil']);
  if (agents.length === 0) return 0;
  tx.touch('agents', agents);
  tx.audit(
    'agent.pin',
    { ...rolloutScope(rollout), agents },
    { after: { withheld: rollout.version } },
  );
  return agents.length;
}

/** The agents were sent back when the rollback committed. This checks that they arrived. */
export function verifyRollback(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'verify_rollback', async (context) => {
    const { rollout } = context;
    const judged = isUpgrade(rollout)
      ? await hearDowngrades(tx, rollout)
      : await hearRestorations(context);
    const changes = judged
      .filter(({ target, state }) => state !== target.state)
      .map(({ target: { rolloutId, agentId }, state, error = null }) => ({
        rolloutId,
        agentId,
        state,
        rollbackError: error,
      }));
    await updateAll(tx.db, Targets, changes, {
      where: ['rolloutId', 'agentId'],
      set: ['state', 'rollbackError'],
    });

    for (const { recheckMs } of judged) {
      if (recheckMs !== undefined) context.recheckIn(recheckMs);
    }
    if (judged.every(({ state }) => ACCOUNTED_FOR.includes(state))) await conclude(context);
  });
}

async function hearRestorations(context: StepContext): Promise<Judged[]> {
  const observed = await readObservedTargets(context.tx.db, context.rollout, 'back');
  const targets = await followRouting(context, observed);
  return targets.map((target) => ({ target, ...judge(target, context) }));
}

/**
 * Since an agent's admission, a flag may have claimed it, or the export tap that it ran without may
 * be tried on it again. It is back once it runs what it is offered now.
 */
async function followRouting(
  { tx, rollout, fleet }: StepContext,
  targets: ObservedTarget[],
): Promise<ObservedTarget[]> {
  const movable = targets.filter(({ isRouted }) => isRouted === true || fleet.exportTap !== null);
  if (movable.length === 0) return targets;
  const ids = movable.map(({ agentId }) => agentId);
  const agents = await readMemberFacts(tx.db, { fleet: rollout.fleet, ids });
  const known = await readSurroundings(tx.db, agents);
  const resolutions = new Map(
    agents.map((agent) => [agent.id, resolve(agent, known.planOf(agent), known)]),
  );
  return targets.map((target) => {
    const now = resolutions.get(target.agentId);
    const isAsRecorded = now?.kind === 'offer' && now.content.hash === target.fallbackHash;
    return !now?.desired || isAsRecorded ? target : { ...target, fallbackHash: now.desired.hash };
  });
}

function judge(target: ObservedTarget, { tx, rollout, fleet }: StepContext): Judgement {
  if (!target.isMember) return { state: 'departed' };
  const barred = ineligibility(target, fleet.bridge);
  if (barred) return { state: 'rollback_failed', error: barred.reason };
  const rollback = { attempt: rollout.rollbackAttempt ?? 0, at: rollout.rollbackAt ?? tx.now };
  return judgeRestoration(target, target, rollout.policy, rollback);
}

async function conclude({ tx, rollout }: StepContext): Promise<void> {
  const totals = totalsOf(await readTallies(tx.db, rollout.id));
  const restored = `${rollout.reason} ${counted(totals.restored, 'agent')} restored.`;
  if (totals.rollback_failed === 0) return end(tx, rollout, 'rolled_back', restored);
  const stuck = `${totals.rollback_failed} could not be confirmed: see each target's error.`;
  await end(tx, rollout, 'rollback_failed', `${restored} ${stuck}`);
}
