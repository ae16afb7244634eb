import { after } from '../duration.js';
import type { Content } from '../offer/content.js';
import type { AgentStatus, ConfigFailure, ConfigProgress, ReportedState } from './status.js';

const REMEMBERED_FAILURES = 8;
const RESTATEMENT_MS = 2000;
const NO_CAUSE = 'The agent reported FAILED and gave no cause.';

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
  // The export tap comes or goes. If that fails, the version is no less good for it.
  const isRewrapped =
    content.version === status.offeredVersion && content.hash !== status.offeredHash;
  if (isRewrapped && content.version === status.goodVersion) status.priorGoodVersion = null;
  status.offeredHash = content.hash;
  status.offeredVersion = content.version;
  status.offeredAttempt = attempt;
}

export function recordConfigReport(
  status: ConfigProgress,
  { hash, state, error }: ConfigReport,
  expected: Expectation | undefined,
  now: Date,
): void {
  const isRestated = hash === status.reportedHash && state === status.reportedState;
  status.reportedHash = hash;
  status.reportedState = hash === null ? 'unset' : state;
  if (hash === null) {
    status.runningHash = null;
    status.runningVersion = null;
  } else if (state === 'failed') {
    // An agent that sends all of its state each time restates FAILED until the retry has begun.
    const countsAt = isRestated ? after(now, RESTATEMENT_MS).toISOString() : undefined;
    const attempt = attemptOf(status, hash, expected);
    recordFailure(status, { hash, attempt, error: error || NO_CAUSE, countsAt });
  } else if (state === 'applied') {
    recordApplied(status, hash, expected);
  }
}

export function recordFailure(status: ConfigProgress, failure: ConfigFailure): void {
  const known = status.failures.find(({ hash }) => hash === failure.hash);
  if (known?.attempt === failure.attempt && known.error === failure.error) return;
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

/** Forgets a failure of the latest offer once the agent has shown otherwise. */
export function forgiveFailure(status: AgentStatus): void {
  const { offeredHash, reportedHash, reportedState } = status;
  const failure = status.failures.find(({ hash }) => hash === offeredHash);
  if (!failure || reportedHash !== offeredHash) return;
  const wasRestatement = failure.countsAt !== undefined && reportedState !== 'failed';
  // A supervisor says APPLIED to any text that it already has, even one that crashes.
  const runsWell = reportedState === 'applied' && status.healthy !== false;
  if (wasRestatement || runsWell) {
    status.failures = status.failures.filter((each) => each !== failure);
  }
}
