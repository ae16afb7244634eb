import { LOCAL_CONFIG, type Content } from '../offer/content.js';
import { hasApplied, type AgentStatus, type ConfigProgress, type ReportedState } from './status.js';

const REMEMBERED_FAILURES = 8;

export interface ConfigReport {
  hash: string | null;
  state: ReportedState;
  error: string;
}

/** What the agent should be running, and under which decision. */
export interface Expectation {
  content: Content;
  attempt: number;
}

export function recordOffer(status: ConfigProgress, { content, attempt }: Expectation): void {
  status.offeredHash = content.hash;
  status.offeredVersion = content.version;
  status.offeredAttempt = attempt;
}

export function recordConfigReport(
  status: ConfigProgress,
  { hash, state, error }: ConfigReport,
  expected: Expectation | undefined,
): void {
  status.reportedHash = hash;
  status.reportedState = hash === null ? 'unset' : state;
  if (hash === null) {
    status.runningHash = null;
    status.runningVersion = null;
  } else if (state === 'failed') {
    recordFailure(status, hash, attemptOf(status, hash, expected), error);
  } else if (state === 'applied') {
    recordApplied(status, hash, expected);
  }
}

export function recordFailure(
  status: ConfigProgress,
  hash: string,
  attempt: number,
  error: string,
): void {
  const failure = { hash, attempt, error: error || 'The agent reported FAILED and gave no cause.' };
  const known = status.failures.find((each) => each.hash === hash);
  if (known?.attempt === attempt && known.error === failure.error) return;
  const others = status.failures.filter((each) => each !== known);
  status.failures = [...others, failure].slice(-REMEMBERED_FAILURES);
}

/** A FAILED that only repeats an old one must not count against a retry that is not yet sent. */
function attemptOf(status: ConfigProgress, hash: string, expected?: Expectation): number {
  if (hash === status.offeredHash) return status.offeredAttempt;
  const known = status.failures.find((failure) => failure.hash === hash);
  const expectedAttempt = hash === expected?.content.hash ? expected.attempt : 0;
  return known?.attempt ?? Math.max(status.offeredAttempt, expectedAttempt);
}

function recordApplied(status: ConfigProgress, hash: string, expected?: Expectation): void {
  // A gateway can die between sending an offer and writing that down, so the expectation counts too.
  if (hash === expected?.content.hash) status.runningVersion = expected.content.version;
  else if (hash === status.offeredHash) status.runningVersion = status.offeredVersion;
  else if (hash !== status.runningHash) status.runningVersion = null;
  status.runningHash = hash;
}

/** APPLIED alone does not make a version good: a collector can crash on what it accepted. */
export function updateLastGood(status: AgentStatus): void {
  const { runningHash, runningVersion } = status;
  if (!hasApplied(status, runningHash) || status.healthy === false) return;
  if (status.failures.some((failure) => failure.hash === runningHash)) return;
  if (runningVersion !== null || runningHash === LOCAL_CONFIG.hash) {
    status.goodVersion = runningVersion;
  }
}

/** Forgets a failure once the same config has been applied under a later decision. */
export function forgiveFailure(status: ConfigProgress): void {
  const isForgiven = (failure: { hash: string; attempt: number }): boolean =>
    failure.hash === status.offeredHash &&
    failure.attempt < status.offeredAttempt &&
    hasApplied(status, failure.hash);
  if (status.failures.some(isForgiven)) {
    status.failures = status.failures.filter((failure) => !isForgiven(failure));
  }
}
