import { after, later } from '../duration.js';
import {
  applyDeadline,
  byDeadline,
  failureOf,
  graceDeadline,
  isOnTrial,
  onceCertain,
  takenAtItsWord,
  timeoutError,
  type Evidence,
  type Judgement,
  type Target,
} from './evidence.js';
import type { TargetState } from './model.js';
import type { Policy } from './policy.js';

/** How long a collector may take to report good health after its APPLIED. */
const HEALTH_LAG_MS = 2000;
/** How long one that was well may report an error on the new config before that counts. */
const STARTUP_ERROR_MS = { least: 5000, most: 15_000 };

/** Judges one agent of a rollout that moves forward. Silence never counts as success. */
export function judgeTarget(target: Target, reported: Evidence, policy: Policy): Judgement {
  const evidence = takenAtItsWord(reported);
  if (target.state === 'pending' || target.attempt === null) {
    return judgeWaiting(target, evidence, policy);
  }
  const failure = failureOf(evidence, target.hash, target.attempt);
  if (failure) return onceCertain(failure, evidence, 'applying', 'failed');

  const onTrial = isOnTrial(evidence, target.hash, target.attempt);
  if (onTrial && evidence.relapse !== null && evidence.relapseCountsAt !== null) {
    const failed: Judgement = { state: 'failed', error: evidence.relapse };
    return byDeadline(evidence.relapseCountsAt, evidence, 'soaking', failed);
  }

  const soakedMs = onTrial ? evidence.soakedMs : null;
  const isProven = target.state === 'succeeded' || (soakedMs ?? -1) >= target.soakMs;
  if (isProven && !(evidence.online && evidence.healthy === false)) return { state: 'succeeded' };
  if (!evidence.online) return judgeOffline(target, evidence, policy);
  if (soakedMs !== null) return { state: 'soaking' };
  return judgeUnproven(target, onTrial ? evidence.appliedAt : null, evidence, policy);
}

function judgeWaiting(target: Target, evidence: Evidence, policy: Policy): Judgement {
  if (evidence.online) return { state: 'pending' };
  // One that waits for a retry has been offered the version, and its failure stands.
  const state = target.attempt === null ? 'skipped' : 'failed';
  const gone: Judgement = { state, error: 'It was offline when its turn came.' };
  if (evidence.departed) return gone;
  return byDeadline(graceDeadline(target.since, evidence, policy), evidence, 'pending', gone);
}

function judgeOffline(target: Target, evidence: Evidence, policy: Policy): Judgement {
  if (target.state === 'unverified') return { state: 'unverified' };
  if (evidence.departed) return { state: 'departed' };
  const meanwhile = target.state === 'soaking' ? 'soaking' : 'applying';
  return byDeadline(graceDeadline(target.since, evidence, policy), evidence, meanwhile, {
    state: 'failed',
    error: `Went offline and stayed away for over ${policy.offlineGrace}.`,
  });
}

/** An upgrade often stops the agent cleanly. Its goodbye then counts only after the grace. */
export function awaitingReturn(
  judgement: Judgement,
  target: Target,
  evidence: Evidence,
  policy: Policy,
): Judgement {
  if (judgement.state !== 'departed' || target.state === 'departed') return judgement;
  const deadline = graceDeadline(target.since, evidence, policy);
  return byDeadline(deadline, evidence, target.state, judgement);
}

/** It is online, and has either not applied the config or is unhealthy on it. */
function judgeUnproven(
  target: Target,
  appliedAt: Date | null,
  evidence: Evidence,
  policy: Policy,
): Judgement {
  if (appliedAt !== null && target.baselineHealthy === false) {
    const settled = after(appliedAt, Math.max(target.soakMs, HEALTH_LAG_MS));
    return byDeadline(settled, evidence, 'applying', { state: 'unverified' });
  }
  // Entering this state starts the timeout, also for one that is back after it had succeeded.
  if (target.state !== 'applying') return { state: 'applying', recheckMs: 0 };

  const deadlines = [applyDeadline(target.since, evidence, policy).getTime()];
  if (appliedAt !== null && evidence.healthError !== '') {
    // After an absence or an outage, the error on record may be one that is long over.
    const starts = [appliedAt, target.since, evidence.presenceAt, evidence.recoveredAt];
    const { least, most } = STARTUP_ERROR_MS;
    deadlines.push(starts.reduce(later).getTime() + Math.min(most, Math.max(least, target.soakMs)));
  }
  return byDeadline(new Date(Math.min(...deadlines)), evidence, 'applying', {
    state: 'failed',
    error: timeoutError(evidence, target.hash, policy),
  });
}

/** A rollback ends once every admitted agent is in one of these states. */
export const ACCOUNTED_FOR: TargetState[] = ['restored', 'rollback_failed', 'departed'];

/** Judges one agent on its way back. Until that is decided it keeps the state that it had. */
export function judgeRestoration(
  target: Target,
  reported: Evidence,
  policy: Policy,
  rollback: { attempt: number; at: Date },
): Judgement {
  const evidence = takenAtItsWord(reported);
  const hash = target.fallbackHash;
  const stuck = (error: string): Judgement => ({ state: 'rollback_failed', error });
  if (hash === null) {
    return stuck('This Bridge has no earlier version to return to. Deploy one to its fleet.');
  }
  const failure = failureOf(evidence, hash, rollback.attempt);
  if (failure) return onceCertain(failure, evidence, 'applying', 'rollback_failed');

  const isBack = isOnTrial(evidence, hash, rollback.attempt) && evidence.appliedAt !== null;
  if (isBack && (evidence.healthy !== false || target.baselineHealthy === false)) {
    return { state: 'restored' };
  }
  // One that had been given up on and has returned is not accounted for any more.
  const meanwhile = ACCOUNTED_FOR.includes(target.state) ? 'applying' : target.state;
  if (evidence.online) {
    const overdue = stuck(timeoutError(evidence, hash, policy));
    return byDeadline(applyDeadline(rollback.at, evidence, policy), evidence, meanwhile, overdue);
  }
  if (evidence.departed) return { state: 'departed' };
  const offline = stuck('It is offline, and gets its earlier config when it returns.');
  return byDeadline(graceDeadline(rollback.at, evidence, policy), evidence, meanwhile, offline);
}
