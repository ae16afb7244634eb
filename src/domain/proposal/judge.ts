import { byDeadline, graceDeadline } from '../rollout/evidence.js';
import type { Evidence, Judgement, Target } from '../rollout/evidence.js';
import { judgeRestoration, judgeTarget } from '../rollout/judge-target.js';
import { policyFrom, type Policy } from '../rollout/policy.js';
import type { Resolution } from '../offer/resolve.js';
import type { ProposalTarget } from './model.js';

// A proposal asks for the same evidence as a rollout without a soak.

export const NO_WAY_BACK = 'It can be sent no earlier config. Put that back on its host manually.';

export type Verdict =
  { kind: 'confirmed' } | { kind: 'failed'; error: string } | { kind: 'open'; recheckMs?: number };

export interface Hearing {
  target: ProposalTarget;
  evidence: Evidence;
  /** What its claim offers it now. */
  resolution: Resolution;
  timeout: string;
}

/** Whether a target has applied its new config. Silence never counts as success. */
export function judgeApplied(hearing: Hearing): Verdict {
  const { target, evidence, resolution, timeout } = hearing;
  if (!resolution.desired) return { kind: 'failed', error: resolution.reason };
  const trial = trialOf(hearing, target.outcome === 'completed' ? 'succeeded' : 'applying');
  const judgement = judgeTarget(trial, evidence, policyOf(timeout));
  const gone = `It shut down and stayed away for over ${timeout}.`;
  return verdictOf(judgement, hearing, trial, gone);
}

/** Whether a target is back on the config that it had. */
export function judgeRestored(hearing: Hearing): Verdict {
  const { target, evidence, resolution, timeout } = hearing;
  if (!resolution.desired) return { kind: 'failed', error: NO_WAY_BACK };
  const gone =
    'It is offline, and is offered its earlier config when it returns. Check its host manually.';
  // It has had its timeout, and those before it are still on the new config.
  if (target.outcome === 'failed' && !evidence.online) return { kind: 'failed', error: gone };

  const trial = trialOf(hearing, 'applying');
  const rollback = { attempt: trial.attempt ?? 0, at: trial.since };
  const judgement = judgeRestoration(trial, evidence, policyOf(timeout), rollback);
  const isGone = judgement.state === 'rollback_failed' && !evidence.online;
  return isGone ? { kind: 'failed', error: gone } : verdictOf(judgement, hearing, trial, gone);
}

function policyOf(timeout: string): Policy {
  return policyFrom({ applyTimeout: timeout, offlineGrace: timeout });
}

function trialOf({ target, resolution }: Hearing, state: Target['state']): Target {
  const hash = resolution.desired?.hash ?? null;
  return {
    agentId: target.agentId,
    wave: target.batch,
    state,
    error: null,
    attempt: target.attempt,
    hash,
    fallbackVersion: null,
    fallbackHash: hash,
    baselineHealthy: target.earlier?.healthy ?? null,
    soakMs: 0,
    since: target.since ?? new Date(0),
  };
}

function verdictOf(judgement: Judgement, hearing: Hearing, trial: Target, gone: string): Verdict {
  const { evidence, timeout } = hearing;
  // A rollout lets an agent go that shuts down. Here it was named, and so has to come back.
  const deadline = graceDeadline(trial.since, evidence, policyOf(timeout));
  const { state, error, recheckMs } =
    judgement.state === 'departed'
      ? byDeadline(deadline, evidence, 'applying', { state: 'failed', error: gone })
      : judgement;

  if (state === 'succeeded' || state === 'unverified' || state === 'restored') {
    return { kind: 'confirmed' };
  }
  if (state === 'failed' || state === 'rollback_failed') {
    return { kind: 'failed', error: error ?? gone };
  }
  return { kind: 'open', recheckMs };
}
