import { breachOf, freeSlots, type Tallies } from '../../domain/rollout/judge-wave.js';
import { describeWindows, isOpen } from '../../domain/rollout/windows.js';
import { counted } from '../../domain/text.js';
import { isUpgrade } from '../../domain/upgrade/model.js';
import { Targets } from '../../store/entities/rollouts.js';
import { countBusyElsewhere } from '../../store/evidence.js';
import { updateAll } from '../../store/batches.js';
import { readTallies } from '../../store/targets.js';
import { hearUpgrades } from '../upgrades/hearing.js';
import { admitWaiting } from './admission.js';
import { hearTargets } from './hearing.js';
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
  // With every slot taken, the next news comes from an admitted agent.
  if ([...tallies.values()].every(({ counts }) => freeSlots(counts, rollout.policy) === 0))
    return tallies;
  if (!(await admitWaiting(context, tallies))) {
    // Gateways signal only about admitted agents, so nobody tells us when a waiting one returns.
    context.recheckIn(2000);
    const busy = await countBusyElsewhere(tx.db, rollout.id);
    if (busy > 0)
      context.holdup = `The fleet's other rollout is still changing ${counted(busy, 'agent')}.`;
    return tallies;
  }
  context.recheckIn(0);
  const afterwards = await readTallies(tx.db, rollout.id);
  // An admission can fail on the spot, and the next step has to act on that before all else.
  return breachOf(afterwards, rollout.policy) ? undefined : afterwards;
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
  const judged = isUpgrade(rollout) ? await hearUpgrades(tx, rollout) : await hearTargets(context);
  for (const { target, state, error = null, recheckMs } of judged) {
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
