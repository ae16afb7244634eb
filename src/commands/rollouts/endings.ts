import { ineligibility } from '../../domain/offer/eligibility.js';
import { ACCOUNTED_FOR, judgeRestoration } from '../../domain/rollout/judge-target.js';
import { describeCounts, totalsOf } from '../../domain/rollout/judge-wave.js';
import { currentWave } from '../../domain/rollout/model.js';
import { admissionObstacle } from '../../domain/rollout/selection.js';
import type { Standing, Step } from '../../domain/rollout/standing.js';
import type { Judgement } from '../../domain/rollout/evidence.js';
import { counted } from '../../domain/text.js';
import { Targets } from '../../store/entities/rollouts.js';
import { readMembers, readObservedTargets, type ObservedTarget } from '../../store/evidence.js';
import { updateAll } from '../../store/sql.js';
import { readTallies } from '../../store/targets.js';
import { setDefault } from '../defaults.js';
import type { Tx } from '../transaction.js';
import { enlist } from './admission.js';
import { waitsForWindow } from './review.js';
import { runStep, type StepContext } from './step.js';
import { end } from './transitions.js';
import { isSettled } from './waves.js';

const LATE = 'It was offline or not yet a member when the waves started, and gets the new default.';

/** One transaction: tally again, set the default, and lift the pins. */
export function promote(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'promote', async (context) => {
    if (!(await isSettled(context))) return;
    const { rollout, fleet } = context;
    const members = await readMembers(tx.db, rollout, []);
    const leftOut = members.filter((member) => !member.taken);
    const changesSomeone = leftOut.some(
      (member) => member.online && !ineligibility(member, fleet.bridge),
    );
    if (changesSomeone && waitsForWindow(context, 'Promotion')) return;

    const lastRun = rollout.waves.findLast((wave) => wave.state === 'passed');
    const skipped = leftOut
      .filter((member) => member.kind === 'collector')
      .map((member) => ({
        id: member.id,
        skipped: admissionObstacle(member, fleet.bridge) ?? LATE,
      }));
    await enlist(context, lastRun ?? currentWave(rollout), skipped);

    // The rollout's own attempt is below every admission, so an agent on which it failed stays held.
    const { agentType, version, attempt } = rollout;
    await setDefault(tx, { fleet: fleet.name, agentType, version, attempt }, 'forward');
    const totals = totalsOf(await readTallies(tx.db, rollout.id));
    end(tx, rollout, 'completed', `Version ${version} is the default: ${describeCounts(totals)}.`);
  });
}

/** The agents were sent back when the rollback committed. This checks that they arrived. */
export function verifyRollback(tx: Tx, step: Step): Promise<Standing> {
  return runStep(tx, step, 'verify_rollback', async (context) => {
    const { rollout } = context;
    const targets = await readObservedTargets(tx.db, rollout, 'back');
    const judged = targets.map((target) => ({ target, ...judge(target, context) }));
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
  end(tx, rollout, 'rollback_failed', `${restored} ${stuck}`);
}
