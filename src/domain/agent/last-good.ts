import { LOCAL_CONFIG } from '../offer/content.js';
import { hasApplied, type AgentStatus } from './status.js';
import { isShuttingDown } from './trial.js';

/** A collector that falls ill this soon after a config came is taken to be ill because of it. */
const PROBATION_MS = 10 * 60_000;

/**
 * APPLIED alone does not make a version good: a collector can crash on what it accepted, at once
 * or minutes later. `isHeld` says that it already runs a good version in place of a failed one.
 */
export function updateLastGood(status: AgentStatus, isHeld: boolean): void {
  const { runningHash, runningVersion } = status;
  if (runningVersion === null && runningHash !== LOCAL_CONFIG.hash) return;
  const hasFailed = status.failures.some((failure) => failure.hash === runningHash);

  if (runningVersion !== status.goodVersion) {
    if (hasFailed || !hasApplied(status, runningHash) || status.healthy === false) return;
    status.priorGoodVersion = status.goodVersion;
    status.goodVersion = runningVersion;
  } else if (!isHeld && status.priorGoodVersion !== null && (hasFailed || crashedEarly(status))) {
    status.goodVersion = status.priorGoodVersion;
    status.priorGoodVersion = null;
  }
}

function crashedEarly(status: AgentStatus): boolean {
  if (status.healthy !== false || status.trialHash !== status.runningHash) return false;
  if (isShuttingDown(status)) return false;
  const fellIllAt = status.relapseCountsAt ?? status.lastUnhealthyAt;
  if (status.appliedAt === null || fellIllAt === null) return false;
  return fellIllAt.getTime() - status.appliedAt.getTime() < PROBATION_MS;
}
