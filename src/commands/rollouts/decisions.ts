import { conflict, type DomainError } from '../../domain/errors.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import { selfApproval } from '../../domain/proposal/approval.js';
import { countsOf, sizeOf, undecided } from '../../domain/rollout/judge-wave.js';
import { currentWave, FORWARD_STATES, type Rollout } from '../../domain/rollout/model.js';
import type { RolloutSignal } from '../../domain/rollout/standing.js';
import { counted } from '../../domain/text.js';
import { stillNeeded } from '../../domain/upgrade/model.js';
import { lockRollout } from '../../store/rollouts.js';
import { acceptFailures, readTallies, requeueFailures } from '../../store/targets.js';
import type { Tx } from '../transaction.js';
import { notify } from './news.js';
import { beginRollback, breakOff, decide, pause, rolloutScope, unpause } from './transitions.js';

// What people decide about a rollout. Each takes effect on commit, with Temporal up or down.

export function approveWave(tx: Tx, id: string, number: number): Promise<Rollout> {
  return decision(tx, id, 'approve', (rollout, fleet) => {
    if (rollout.state !== 'waiting_approval' || rollout.wave !== number) {
      const waiting = rollout.state === 'waiting_approval' ? `wave ${rollout.wave}` : 'no wave';
      throw conflict(
        'wave_not_waiting',
        `Wave ${number} is not waiting for approval: the rollout is ${rollout.state}, and ${waiting} waits.`,
        'Look at the rollout again before you approve.',
      );
    }
    assertNotOwn(tx, rollout, fleet, 'approve the wave');
    Object.assign(currentWave(rollout), { state: 'pending', approvedBy: tx.actor.name });
    rollout.state = 'running';
    rollout.reason = `${tx.actor.name} approved wave ${number}.`;
  });
}

export function pauseRollout(tx: Tx, id: string): Promise<Rollout> {
  return decision(tx, id, 'pause', async (rollout) => {
    if (rollout.state === 'paused') throw wrongState(rollout, 'Resume it, or roll it back.');
    pause(rollout, 'person', tx.signed('Paused'));
    await notify(tx, 'paused', rollout);
  });
}

/** Accepts the failures so far. A wave that paused for lack of a success may then pass. */
export function resumeRollout(tx: Tx, id: string): Promise<Rollout> {
  return decision(tx, id, 'resume', async (rollout, fleet) => {
    if (rollout.state !== 'paused') throw wrongState(rollout, 'Only a paused rollout resumes.');
    const wave = currentWave(rollout);
    const wavesWithFailures = await acceptFailures(tx.db, id);
    if (wavesWithFailures.length > 0 || rollout.pauseCause === 'no_evidence') {
      assertNotOwn(tx, rollout, fleet, 'resume it without that evidence');
    }
    const counts = countsOf(await readTallies(tx.db, id), wave.number);
    // Only someone who was shown the wave's whole outcome can waive its need for a success.
    const sawItFail =
      rollout.pauseCause === 'failures' &&
      wavesWithFailures.includes(wave.number) &&
      undecided(counts) === 0;
    if (rollout.pauseCause === 'no_evidence' || sawItFail) wave.waived = true;
    // A wave that found nobody online gets to look again before it is passed over.
    if (wave.state === 'running' && sizeOf(counts) === 0) wave.state = 'pending';
    unpause(rollout, tx.signed('Resumed'));
  });
}

export function retryFailed(tx: Tx, id: string): Promise<Rollout> {
  return decision(tx, id, 'retry-failed', async (rollout, fleet) => {
    const retried = await requeueFailures(tx.db, id);
    if (retried === 0) {
      throw conflict(
        'nothing_to_retry',
        `No agent of rollout ${id} has failed.`,
        'Resume it if it is paused.',
      );
    }
    assertNotOwn(tx, rollout, fleet, 'retry the agents that failed');
    currentWave(rollout).waived = false;
    // A package that was missing may be there now, and a wrong checksum may have been corrected.
    if (rollout.upgrade) rollout.upgrade.packages = stillNeeded(rollout.upgrade, rollout.version);
    if (rollout.pauseCause === 'person') return;
    unpause(rollout, tx.signed(`Retry of ${counted(retried, 'agent')} asked for`));
  });
}

export function rollBack(tx: Tx, id: string): Promise<Rollout> {
  return decision(tx, id, 'rollback', (rollout) =>
    beginRollback(tx, rollout, tx.signed('Rolled back')),
  );
}

/** A deploy ends a config rollout. This is the way out of an upgrade that waits for ever. */
export async function abandonRollout(tx: Tx, id: string): Promise<Rollout> {
  const { rollout, fleet } = await lockRollout(tx.db, id);
  tx.authorize('operate', fleet, rolloutScope(rollout));
  if (rollout.endedAt !== null) throw wrongState(rollout, 'There is nothing left to abandon.');
  if (rollout.sort === 'config') {
    throw conflict(
      'wrong_sort',
      `Rollout ${id} is of a config, and would leave its agents without one.`,
      'Roll it back, or supersede it with a deploy.',
    );
  }
  // That would keep a version which someone has taken back.
  if (rollout.state === 'rolling_back') assertNotOwn(tx, rollout, fleet, 'abandon its rollback');
  const before = { state: rollout.state, wave: rollout.wave };
  await breakOff(tx, rollout, `${tx.signed('Abandoned')} Each collector keeps the version it has.`);
  await decide(tx, rollout, 'supersede');
  tx.audit('rollout.abandon', rolloutScope(rollout), { before, after: { state: rollout.state } });
  return rollout;
}

async function decision(
  tx: Tx,
  id: string,
  signal: RolloutSignal,
  change: (rollout: Rollout, fleet: Fleet | null) => void | Promise<void>,
): Promise<Rollout> {
  const { rollout, fleet } = await lockRollout(tx.db, id);
  tx.authorize('operate', fleet, rolloutScope(rollout));
  if (!FORWARD_STATES.includes(rollout.state)) throw wrongState(rollout, remedyOnceOver(rollout));

  const before = { state: rollout.state, wave: rollout.wave };
  await change(rollout, fleet);
  await decide(tx, rollout, signal);
  tx.audit(`rollout.${signal.replace('-', '_')}`, rolloutScope(rollout), {
    before,
    after: { state: rollout.state, wave: rollout.wave },
  });
  return rollout;
}

function remedyOnceOver({ state, fleet, upgrade }: Rollout): string {
  if (upgrade && state === 'completed') {
    return 'To undo it, turn on collector.allowDowngrade and roll out the earlier version.';
  }
  if (upgrade && state === 'rolling_back') return 'Wait for that to end, or abandon it.';
  if (state === 'completed') return `To undo it, revert fleet "${fleet}".`;
  if (state === 'rolling_back') return 'Wait for that to end, or supersede it with a deploy.';
  return 'Start a new rollout instead.';
}

function wrongState({ id, state }: Rollout, remedy: string): DomainError {
  return conflict('wrong_state', `Rollout ${id} is ${state.replace('_', ' ')}.`, remedy);
}

/** What lets a rollout go past an approval or a failure takes a second person. */
function assertNotOwn(tx: Tx, rollout: Rollout, fleet: Fleet | null, deed: string): void {
  if (!fleet?.approval.deploy || tx.actor.name !== rollout.requester) return;
  throw selfApproval(
    `Fleet "${fleet.name}" reviews its deploys, and ${rollout.requester} asked for this rollout.`,
    `Ask another user to ${deed}.`,
  );
}
