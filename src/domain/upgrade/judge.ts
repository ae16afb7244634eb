import type { Install } from '../agent/status.js';
import { later } from '../duration.js';
import { applyDeadline, byDeadline, graceDeadline, takenAtItsWord } from '../rollout/evidence.js';
import type { Evidence, Judgement, Target } from '../rollout/evidence.js';
import { ACCOUNTED_FOR, awaitingReturn, judgeTarget } from '../rollout/judge-target.js';
import type { Policy } from '../rollout/policy.js';
import type { Executor } from './settings.js';

/** Its trial is that of its collector version, and `reportedHash` is the release that it reports. */
export interface UpgradeEvidence extends Evidence {
  /** What its installer has said of the package that is on order, if one is. */
  order: {
    install: Install | null;
    isInstallerOnline: boolean;
    isForUpdater: boolean;
    isReported: boolean;
  } | null;
}

export interface Terms {
  policy: Policy;
  executor: Executor;
}

/** Only the version that the collector reports proves success, whatever its installer says. */
export function judgeUpgrade(target: Target, reported: UpgradeEvidence, terms: Terms): Judgement {
  const { policy } = terms;
  const { reportedHash: release, appliedAt, order } = reported;
  if (target.state === 'pending' || target.attempt === null) {
    return judgeTarget(target, reported, policy);
  }
  if (order?.install?.state === 'failed') return { state: 'failed', error: order.install.error };

  const hadArrived = target.state === 'soaking' || target.state === 'succeeded';
  // A supervisor that is just starting may not know the version yet.
  if (hadArrived && release !== null && release !== target.hash) {
    return { state: 'failed', error: `Went back to ${release}.` };
  }
  const evidence = takenAtItsWord(reported);
  if (evidence.online && appliedAt === null && !hadArrived) {
    return awaitVersion(target.since, reported, terms, 'applying', 'failed');
  }
  // However long the executor took, the new collector gets its time to come up.
  const since = later(target.since, appliedAt ?? target.since);
  const judgement = judgeTarget({ ...target, since }, reported, policy);
  const isWatched =
    order?.isForUpdater && order.isInstallerOnline && order.install?.state === 'busy';
  if (judgement.state === 'succeeded' && target.state !== 'succeeded' && isWatched) {
    // Its updater is still watching the new collector, and may yet put the old one back.
    return byDeadline(applyDeadline(since, evidence, policy), evidence, 'soaking', judgement);
  }
  return awaitingReturn(judgement, target, evidence, policy);
}

function awaitVersion(
  since: Date,
  evidence: UpgradeEvidence,
  { policy, executor }: Terms,
  meanwhile: Judgement['state'],
  overdue: Judgement['state'],
): Judgement {
  if (executor === 'manual') return { state: meanwhile };
  const error = `Timed out after ${policy.applyTimeout}: ${holdupOf(evidence)}`;
  const deadline = applyDeadline(since, evidence, policy);
  return byDeadline(deadline, evidence, meanwhile, { state: overdue, error });
}

function holdupOf({ order, reportedHash, healthy, healthError }: UpgradeEvidence): string {
  const still = `the collector reports ${reportedHash ?? 'no version'}`;
  if (healthy === false && healthError !== '') return `${still}, and is unhealthy: ${healthError}`;
  if (order === null || (order.isInstallerOnline && !order.isReported)) return `${still}.`;
  if (order.install?.state === 'installed') return `the package is installed, but ${still}.`;
  if (!order.isInstallerOnline) return 'its updater is offline.';
  return order.install ? 'the install did not end.' : 'the package was not acknowledged.';
}

export interface Rollback {
  at: Date;
  /** The executor has yet to hear of it, and may still be upgrading the agent. */
  isUntold: boolean;
  /** Why it never will. */
  error: string | null;
}

/** Judges one collector on its way back to the version that it had. */
export function judgeDowngrade(
  target: Target,
  reported: UpgradeEvidence,
  terms: Terms,
  rollback: Rollback,
): Judgement {
  const evidence = { ...reported, ...takenAtItsWord(reported) };
  const { order, online, healthy } = evidence;
  const meanwhile = ACCOUNTED_FOR.includes(target.state) ? 'applying' : target.state;
  if (rollback.isUntold) return { state: meanwhile };
  // The job that upgrades it may still be running, whatever version it reports now.
  if (rollback.error !== null) return { state: 'rollback_failed', error: rollback.error };

  const canTell = order?.isInstallerOnline && order.isReported;
  const isInstalling = canTell && (order.install?.state ?? 'busy') === 'busy';
  const isOnFallback = evidence.reportedHash === target.fallbackHash && !isInstalling;
  const isWell = online && (healthy !== false || target.baselineHealthy === false);
  if (isOnFallback && (isWell || target.state === 'restored')) return { state: 'restored' };
  if (order?.install?.state === 'failed' && !isOnFallback) {
    return { state: 'rollback_failed', error: order.install.error };
  }
  if (online) return awaitVersion(rollback.at, evidence, terms, meanwhile, 'rollback_failed');

  const gone: Judgement = evidence.departed
    ? { state: 'departed' }
    : { state: 'rollback_failed', error: 'It is offline, so its version cannot be confirmed.' };
  return byDeadline(graceDeadline(rollback.at, evidence, terms.policy), evidence, meanwhile, gone);
}
