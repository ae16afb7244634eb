import { after } from '../duration.js';
import { hasApplied, type AgentStatus, type Trial } from './status.js';

// A trial gathers the evidence that a rollout judges. It is kept where reports arrive, one by one,
// so that a crash between two batched writes still shows. These run for every message, and so
// change the status in place.

/** An agent on its way out reports bad health first and says goodbye after. */
const FAREWELL_MS = 2000;
const ANNOUNCED_FAREWELL_MS = 15_000;
/** A person may stop a collector under its supervisor's feet, to put another in its place. */
const UPGRADE_BY_HAND_MS = 60_000;
const STOPPING = /^StatusStopp/i;
const RESTARTING = /start|stop/i;
const SHUTDOWN = /^supervisor is shut/i;

/** Some agents report APPLIED first and restart just after. Past this, they are taken to be up. */
const COMING_UP_MS = 2000;

export interface HealthReport {
  healthy: boolean;
  status: string;
  error: string;
  startTime: string | null;
}

export function beginTrial(status: AgentStatus, hash: string, attempt: number, now: Date): void {
  status.trialHash = hash;
  status.trialAttempt = attempt;
  status.relapse = null;
  status.relapseCountsAt = null;
  startOver(status);
  // It has been sent something else since its last APPLIED, which may have frozen it.
  if (status.offeredHash !== null && status.offeredHash !== hash) return;
  status.cameUp = hasApplied(status, hash) && status.healthy === true;
  updateTrial(status, now);
}

/** Whether its last report fits the trial, but counts only after a new sign of life. */
export function awaitsWord(status: AgentStatus): boolean {
  return status.appliedAt === null && hasApplied(status, status.trialHash);
}

/** After a restart that we asked for or were told of, the agent has to come up and soak anew. */
export function expectRestart(status: AgentStatus): void {
  for (const trial of status.upgrade ? [status, status.upgrade] : [status]) {
    startOver(trial);
    trial.isRestarting = true;
  }
}

function startOver(trial: Trial): void {
  trial.appliedAt = null;
  trial.soakedMs = null;
  trial.cameUp = false;
}

/** Soak grows only up to a sign of life, so silence never adds to it. */
export function recordSignOfLife(status: AgentStatus, now: Date): void {
  const seenMs = Math.max(0, now.getTime() - status.seenAt.getTime());
  addSoak(status, seenMs);
  if (status.upgrade) addSoak(status.upgrade, seenMs);
  status.seenAt = now;
}

function addSoak(trial: Trial, seenMs: number): void {
  if (trial.soakedMs === null) return;
  trial.soakedMs += seenMs;
  if (trial.soakedMs >= COMING_UP_MS) trial.cameUp = true;
}

/** What an illness counts against. `config_unless_upgraded` waits to see if a new version follows. */
export type Suspect = 'config' | 'config_unless_upgraded' | 'version' | 'either';

export function recordHealth(
  status: AgentStatus,
  report: HealthReport,
  now: Date,
  suspect: Suspect = 'either',
): void {
  const { startTime } = report;
  const restarted = startTime !== null && startTime !== (status.startTime ?? startTime);
  const news = { ...report, restarted };
  const isByHand = suspect === 'config_unless_upgraded';
  const patienceMs = patienceWith(report);
  hearHealth(status, news, now, {
    isSuspect: suspect !== 'version',
    patienceMs: isByHand && !report.healthy ? UPGRADE_BY_HAND_MS : patienceMs,
  });
  const isSuspect = suspect === 'version' || suspect === 'either';
  if (status.upgrade) hearHealth(status.upgrade, news, now, { isSuspect, patienceMs });
  if (restarted) status.restarts += 1;
  if (!report.healthy) status.lastUnhealthyAt = now;
  status.healthy = report.healthy;
  status.healthStatus = report.status;
  status.healthError = report.error;
  status.startTime = startTime ?? status.startTime;
  if (hasAnnouncedShutdown(status)) excuseFarewell(status, now);
}

interface HealthNews extends HealthReport {
  restarted: boolean;
}

interface Hearing {
  isSuspect: boolean;
  /** How long a relapse has to stand before it counts. */
  patienceMs: number;
}

function patienceWith(report: HealthReport): number {
  return STOPPING.test(report.status) || isWordless(report) ? ANNOUNCED_FAREWELL_MS : FAREWELL_MS;
}

function hearHealth(trial: Trial, news: HealthNews, now: Date, hearing: Hearing): void {
  const relapse = hearing.isSuspect ? relapseIn(news, trial) : undefined;
  const countsAt = after(now, hearing.patienceMs);
  if (relapse !== undefined && trial.relapse === null) {
    trial.relapse = relapse;
    trial.relapseCountsAt = countsAt;
  }
  // Once it is up again, or has a fault to tell, the stop was no shutdown, and earns no longer wait.
  if (trial.relapseCountsAt !== null && countsAt < trial.relapseCountsAt) {
    trial.relapseCountsAt = countsAt;
    if (!news.healthy && news.error !== '') trial.relapse = news.error;
  }
  if (news.restarted) trial.soakedMs = null;
  trial.cameUp = news.healthy;
  if (news.healthy) trial.isRestarting = false;
}

/** The upstream supervisor's last words. Over HTTP no goodbye follows, so these count as one. */
export function hasAnnouncedShutdown(
  status: Pick<AgentStatus, 'healthy' | 'healthError'>,
): boolean {
  return status.healthy === false && SHUTDOWN.test(status.healthError);
}

export function isShuttingDown(status: AgentStatus): boolean {
  return STOPPING.test(status.healthStatus) || hasAnnouncedShutdown(status);
}

/** All that a collector under the upstream supervisor says while it stops, and while it starts. */
function isWordless({ healthy, status, error }: HealthReport): boolean {
  return !healthy && status === '' && error === '';
}

function relapseIn(report: HealthNews, before: Trial): string | undefined {
  if (before.soakedMs === null) return undefined;
  if (!report.healthy && report.error !== '') return report.error;
  if (report.healthy) {
    return report.restarted && before.cameUp ? 'Restarted again after it came up.' : undefined;
  }
  if (!before.cameUp && RESTARTING.test(report.status)) return undefined;
  if (before.isRestarting && isWordless(report)) return undefined;
  return `Turned unhealthy${report.status && ` (${report.status})`}.`;
}

/** Starts or stops the soak. Called once all parts of a message are recorded. */
export function updateTrial(status: AgentStatus, now: Date): void {
  settleTrial(status, hasApplied(status, status.trialHash), status.healthy, now);
}

export function settleTrial(
  trial: Trial,
  applied: boolean,
  healthy: boolean | null,
  now: Date,
): void {
  trial.appliedAt = applied ? (trial.appliedAt ?? now) : null;
  trial.soakedMs = applied && healthy !== false ? (trial.soakedMs ?? 0) : null;
}

export function recordLeaving(status: AgentStatus, saidGoodbye: boolean, now: Date): void {
  status.connected = false;
  status.departed = saidGoodbye;
  status.presenceAt = now;
  if (saidGoodbye) excuseFarewell(status, now);
}

function excuseFarewell(status: AgentStatus, now: Date): void {
  excuseRestart(status, now);
  if (status.upgrade) excuseRestart(status.upgrade, now);
  expectRestart(status);
}

/** Forgets a relapse that does not count yet. The soak starts again. */
export function excuseRestart(trial: Trial, now: Date): void {
  if (trial.relapseCountsAt !== null && now < trial.relapseCountsAt) {
    trial.relapse = null;
    trial.relapseCountsAt = null;
  }
  trial.soakedMs = null;
  trial.cameUp = false;
  trial.isRestarting = true;
}

export function recordReturn(status: AgentStatus, now: Date): void {
  status.connected = true;
  status.departed = false;
  status.presenceAt = now;
  // The time away does not count as soak.
  status.seenAt = now;
}
