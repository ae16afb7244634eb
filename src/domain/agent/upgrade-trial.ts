import { reportedRelease } from '../release/version.js';
import type { UpgradeOrder } from '../upgrade/model.js';
import { can } from './capabilities.js';
import { noTrial, type AgentStatus, type Trial } from './status.js';
import { excuseRestart, settleTrial, type Suspect } from './trial.js';

// A collector that a rollout moves to another version is on a second trial, beside its config's.

/** Begins or ends that trial as its orders say. Returns whether it did either. */
export function followUpgrade(
  status: AgentStatus,
  order: UpgradeOrder | null,
  reportedVersion: string | null,
  now: Date,
): boolean {
  if (status.upgrade?.trialAttempt === order?.attempt) return false;
  status.upgrade = order && { ...noTrial(), trialHash: order.version, trialAttempt: order.attempt };
  updateUpgradeTrial(status, reportedVersion, now);
  if (status.upgrade) status.upgrade.cameUp = status.upgrade.soakedMs !== null;
  return true;
}

export function updateUpgradeTrial(
  status: AgentStatus,
  reportedVersion: string | null,
  now: Date,
): void {
  const { upgrade } = status;
  if (!upgrade) return;
  settleTrial(upgrade, reportedRelease(reportedVersion) === upgrade.trialHash, status.healthy, now);
}

/** Another binary runs now, so it had to stop and start, whoever installed that. */
export function recordNewVersion(status: AgentStatus, now: Date): void {
  excuseRestart(status, now);
  if (status.upgrade) Object.assign(status.upgrade, { cameUp: false, isRestarting: true });
}

/** A config is on its way to it, and the restart that follows is not its version's doing. */
export function expectConfig({ upgrade }: AgentStatus): void {
  if (upgrade === null) return;
  upgrade.cameUp = false;
  upgrade.isRestarting = true;
  upgrade.soakedMs &&= 0;
}

interface Changes {
  upgrade: UpgradeOrder | null;
  /** Both null unless a config rollout has admitted it. */
  admissionAttempt: number | null;
  soakMs: number | null;
}

/**
 * An illness counts against the change that is under way, or else the later one if that has failed
 * and still runs. Once both have passed, it counts against both.
 */
export function suspectOf(status: AgentStatus, changes: Changes | undefined): Suspect {
  if (!changes?.upgrade) return 'either';
  const { upgrade, admissionAttempt, soakMs } = changes;
  if (isApplyingConfig(status)) return 'config';
  const hasArrived = Boolean(status.upgrade?.appliedAt);
  if (upgrade.isOpen)
    return upgrade.isAutomatic || hasArrived ? 'version' : 'config_unless_upgraded';

  if ((admissionAttempt ?? 0) < upgrade.attempt) {
    return upgrade.hasFailed && hasArrived ? 'version' : 'either';
  }
  const hasPassed = status.relapse === null && (status.soakedMs ?? -1) >= (soakMs ?? 0);
  return hasPassed ? 'either' : 'config';
}

function isApplyingConfig(status: AgentStatus): boolean {
  const { reportedState, offeredHash, reportedHash } = status;
  const owesAnswer = offeredHash !== null && offeredHash !== reportedHash;
  return reportedState === 'applying' || (owesAnswer && can(status, 'ReportsRemoteConfig'));
}

/** It is stored as JSON, which has no dates. */
export function revivedTrial(stored: Trial | null): Trial | null {
  return (
    stored && {
      ...stored,
      appliedAt: stored.appliedAt && new Date(stored.appliedAt),
      relapseCountsAt: stored.relapseCountsAt && new Date(stored.relapseCountsAt),
    }
  );
}
