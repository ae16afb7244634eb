import type { AgentStatus, ConfigFailure, Trial } from '../agent/status.js';
import { hasAnnouncedShutdown } from '../agent/trial.js';
import { after, later, toMillis } from '../duration.js';
import type { TargetState } from './model.js';
import type { Policy } from './policy.js';

export interface Target {
  agentId: string;
  wave: number;
  state: TargetState;
  error: string | null;
  /** Null until it is admitted. */
  attempt: number | null;
  hash: string | null;
  /** Null stands for its local config. */
  fallbackVersion: string | null;
  /** Null when it cannot be sent back. */
  fallbackHash: string | null;
  baselineHealthy: boolean | null;
  soakMs: number;
  /** When its apply timeout started. */
  since: Date;
}

type Reports = 'healthy' | 'healthError' | 'reportedHash' | 'reportedState' | 'failures';

export interface Evidence extends Trial, Pick<AgentStatus, Reports | 'departed' | 'presenceAt'> {
  online: boolean;
  /**
   * The time up to which a gateway has written down all that it heard. Timeouts are measured
   * against this, not the clock, so they stand still while Tidegate cannot see.
   */
  witnessedUntil: Date;
  /** When a gateway last started or recovered. Timeouts start again from then. */
  recoveredAt: Date;
}

export interface Judgement {
  state: TargetState;
  error?: string;
  /** How soon time alone may change this. */
  recheckMs?: number;
}

/** One that has announced its shutdown is gone, though it is listed as online until it times out. */
export function takenAtItsWord(evidence: Evidence): Evidence {
  return hasAnnouncedShutdown(evidence) ? { ...evidence, online: false, departed: true } : evidence;
}

/** `overdue` once the deadline has been witnessed; until then `meanwhile`. */
export function byDeadline(
  deadline: Date,
  { witnessedUntil }: Evidence,
  meanwhile: TargetState,
  overdue: Judgement,
): Judgement {
  const recheckMs = deadline.getTime() - witnessedUntil.getTime();
  return recheckMs > 0 ? { state: meanwhile, recheckMs } : overdue;
}

export function graceDeadline(since: Date, evidence: Evidence, policy: Policy): Date {
  const start = later(later(since, evidence.presenceAt), evidence.recoveredAt);
  return after(start, toMillis(policy.offlineGrace));
}

/** An agent that was away gets its full time on return, but reconnecting cannot put it off forever. */
export function applyDeadline(since: Date, evidence: Evidence, policy: Policy): Date {
  const start = later(since, evidence.recoveredAt);
  const away = Math.max(0, evidence.presenceAt.getTime() - start.getTime());
  const allowance = Math.min(away, toMillis(policy.offlineGrace));
  return after(start, allowance + toMillis(policy.applyTimeout));
}

export function failureOf(
  { failures }: Evidence,
  hash: string | null,
  attempt: number,
): ConfigFailure | undefined {
  return failures.find((failure) => failure.hash === hash && failure.attempt >= attempt);
}

/** A FAILED that may only repeat the one before a retry has to stand for a moment. */
export function onceCertain(
  { error, countsAt }: ConfigFailure,
  evidence: Evidence,
  meanwhile: TargetState,
  state: TargetState,
): Judgement {
  if (countsAt === undefined) return { state, error };
  return byDeadline(new Date(countsAt), evidence, meanwhile, { state, error });
}

/** Evidence from before the decision, or on another config, proves nothing. */
export function isOnTrial(evidence: Evidence, hash: string | null, attempt: number): boolean {
  return evidence.trialHash === hash && evidence.trialAttempt >= attempt;
}

export function timeoutError(evidence: Evidence, hash: string | null, policy: Policy): string {
  const limit = `within ${policy.applyTimeout}`;
  if (evidence.reportedHash !== hash) return `Timed out: did not acknowledge the config ${limit}.`;
  if (evidence.reportedState !== 'applied') return `Timed out: did not apply the config ${limit}.`;
  return evidence.healthError || `Timed out: did not become healthy ${limit}.`;
}
