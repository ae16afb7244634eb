import { ineligibility } from '../../domain/offer/eligibility.js';
import type { Judgement } from '../../domain/rollout/evidence.js';
import { judgeTarget } from '../../domain/rollout/judge-target.js';
import { breachOf, type Tallies } from '../../domain/rollout/judge-wave.js';
import { describeWindows, isOpen } from '../../domain/rollout/windows.js';
import { Targets } from '../../store/entities/rollouts.js';
import { readObservedTargets, type ObservedTarget } from '../../store/evidence.js';
import { updateAll } from '../../store/sql.js';
import { readTallies } from '../../store/targets.js';
import { admitWaiting } from './admission.js';
import { notify } from './news.js';
import type { StepContext } from './step.js';
import { announce, beginRollback, pause } from './transitions.js';

/**
 * Starts every forward step: judges all admitted agents, acts on a crossed threshold, and admits
 * those whose turn has come. Returns nothing when the rollout must not go on.
 */
export async function review(context: StepContext): Promise<Tallies | undefined> {
  const { tx, rollout } = context;
  await judgeTargets(context);
  const tallies = await readTallies(tx.db, rollout.id);

  const breach = breachOf(tallies, rollout.policy);
  if (breach) await actOnBreach(context, breach);
  if (breach || rollout.state === 'paused') return undefined;

  const hasWaiting = [...tallies.values()].some(({ counts }) => counts.pending > 0);
  if (!hasWaiting) return tallies;
  if (waitsForWindow(context, `The rest of wave ${rollout.wave}`)) return undefined;
  if (!(await admitWaiting(context, tallies))) {
    // Gateways signal only about admitted agents, so nobody tells us when a waiting one returns.
    context.recheckIn(2000);
    return tallies;
  }
  context.recheckIn(0);
  return readTallies(tx.db, rollout.id);
}

/** If no window is open, says so as the rollout's reason. */
export function waitsForWindow({ tx, rollout }: StepContext, what: string): boolean {
  const { windows } = rollout.policy;
  if (isOpen(windows, tx.now)) return false;
  if (rollout.state === 'running') {
    rollout.reason = `${what} waits for a window: ${describeWindows(windows)}.`;
  }
  return true;
}

async function judgeTargets(context: StepContext): Promise<void> {
  const { tx, rollout } = context;
  const changes = [];
  for (const target of await readObservedTargets(tx.db, rollout, 'forward')) {
    const { state, error = null, recheckMs } = judge(target, context);
    if (recheckMs !== undefined) context.recheckIn(recheckMs);
    if (state === target.state) continue;
    const since = state === 'applying' ? tx.now : target.since;
    changes.push({ rolloutId: rollout.id, agentId: target.agentId, state, error, since });
  }
  await updateAll(tx.db, Targets, changes, {
    where: ['rolloutId', 'agentId'],
    set: ['state', 'error', 'since'],
  });
}

function judge(target: ObservedTarget, { rollout, fleet }: StepContext): Judgement {
  const barred = target.isMember ? ineligibility(target, fleet.bridge) : undefined;
  if (target.isMember && !barred) return judgeTarget(target, target, rollout.policy);
  if (target.attempt === null) {
    return { state: 'skipped', error: barred?.reason ?? 'It left the fleet before its turn.' };
  }
  if (target.state === 'succeeded') return { state: 'succeeded' };
  return { state: barred ? 'unverified' : 'departed' };
}

async function actOnBreach(
  { tx, rollout }: StepContext,
  breach: { wave: number; reason: string },
): Promise<void> {
  const { reason } = breach;
  if (rollout.policy.onFailure === 'pause') {
    const isNews = rollout.pauseCause !== 'failures' && rollout.pauseCause !== 'person';
    // A person's pause stays theirs, so that nothing but a resume ends it.
    pause(rollout, rollout.pauseCause === 'person' ? 'person' : 'failures', reason);
    if (!isNews) return;
    announce(tx, 'paused', rollout);
    return notify(tx, 'paused', rollout);
  }
  for (const wave of rollout.waves) {
    if (wave.number === breach.wave) wave.state = 'failed';
  }
  rollout.epoch += 1;
  await beginRollback(tx, rollout, reason);
  announce(tx, 'failed', rollout);
  await notify(tx, 'failed', rollout);
}
