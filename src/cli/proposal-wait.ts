import type { ProposalView } from '../api/views/proposal.js';
import type { RolloutView } from '../api/views/rollout.js';
import { path, type Api } from './client.js';
import { awaitDeployment, DEPLOY_TIMEOUT, unhealthyMembersOf } from './deploy-wait.js';
import { Failure } from './errors.js';
import { timeoutSignal } from './options.js';
import { commandFor, nextSteps } from './proposal-display.js';
import { readFailures } from './proposal-failures.js';
import { countsText } from './rollout-display.js';
import { awaitRollout } from './rollout-wait.js';
import { say } from './say.js';
import { StatusLine, watch } from './watch.js';

interface Waiting {
  /** The end that counts as success. By default, `completed`. */
  goal?: 'completed' | 'cancelled';
  /** Without one, a review may take as long as it takes. */
  timeout?: AbortSignal;
  /** From `illBeforeDeploy`, if the caller has just approved it. */
  illBefore?: Set<string>;
  /** Gets the proposal as it was last seen, whatever its end. */
  onStop?: (proposal: ProposalView) => void;
}

/** Follows a proposal and then what it started. Returns if both succeed, and otherwise throws. */
export async function awaitProposal(
  api: Api,
  first: ProposalView,
  waiting: Waiting,
): Promise<void> {
  const { goal = 'completed', timeout = new AbortController().signal } = waiting;
  const status = new StatusLine();
  let proposal = first;
  let illBefore = waiting.illBefore;

  if (first.state === 'waiting_approval') nextSteps(first).forEach(say.next);
  await watch(status, timeout, async () => {
    const ill = await illBeforeDeploy(api.until(timeout), proposal);
    const latest = await api.until(timeout).get<ProposalView>(path`/proposals/${first.id}`);
    // Once it is approved, the deploy itself may be what made them ill.
    if (latest.state === 'waiting_approval' || !illBefore) illBefore = ill;
    tell(status, proposal, latest);
    proposal = latest;
    return proposal.endedAt !== null;
  });

  waiting.onStop?.(proposal);
  if (proposal.endedAt === null) throw timedOut(proposal);
  const { id, state, reason, advice } = proposal;
  const failures = await readFailures(api, proposal);
  if (state !== goal) {
    const lines = [`Proposal ${id} ended as ${state}. ${reason}`, ...failures, advice ?? []];
    throw new Failure(lines.flat().join('\n'), nextSteps(proposal));
  }
  say.done(`proposal ${id} ${state}. ${reason}`);
  failures.forEach(say.warn);
  for (const { note } of proposal.steps ?? []) if (note) say.warn(note);
  if (state === 'completed') await awaitResult(api, proposal, illBefore, waiting.timeout);
}

/** The members whose bad health a proposed deploy is not to be blamed for. */
export async function illBeforeDeploy(api: Api, { change }: ProposalView): Promise<Set<string>> {
  return change.operation === 'deploy' ? unhealthyMembersOf(api, change.fleet) : new Set();
}

function tell(status: StatusLine, before: ProposalView, proposal: ProposalView): void {
  const { state, review, batch, batches, counts, reason } = proposal;
  if (proposal.endedAt !== null) return;
  if (review && !before.review) {
    status.clear();
    say.done(`approved by ${review.reviewer}`);
  }
  if (state === 'compensating' && before.state !== state) {
    status.clear();
    say.failed(reason);
  }
  if (state === 'waiting_approval') return status.show(state, 'waiting for a reviewer');
  if (batch === 0) return status.show(state, reason);
  if (proposal.steps) {
    const { note = null } = proposal.steps[batch - 1] ?? {};
    const text = state === 'running' ? reason : `undoing step ${batch} of ${batches}`;
    return status.show(`${text} ${note}`, [text, note].join(' ').trim());
  }
  const step = `${state === 'compensating' ? 'restoring ' : ''}batch ${batch} of ${batches}`;
  status.show(step, `${step}: ${countsText(counts)}`);
}

function timedOut(proposal: ProposalView): Failure {
  const { id, state, reason } = proposal;
  const standing = `Proposal ${id} was last seen as ${state}, and goes on. ${reason}`;
  return new Failure(`Stopped waiting. ${standing}`, [
    `keep watching with ${commandFor(id, 'watch')}`,
  ]);
}

async function awaitResult(
  api: Api,
  { change, result }: ProposalView,
  illBefore = new Set<string>(),
  timeout?: AbortSignal,
): Promise<void> {
  if (result?.rollout) {
    say.step(`it started rollout ${result.rollout}`);
    const rollout = await api.get<RolloutView>(path`/rollouts/${result.rollout}`);
    const signal = timeout ?? new AbortController().signal;
    await awaitRollout(api, rollout, { goal: 'completed', timeout: signal });
  } else if (change.operation === 'deploy') {
    const { fleet, version, agentType } = change;
    if (result?.superseded) say.warn(`this ended rollout ${result.superseded}`);
    say.step(`offering version ${version} to the agents in ${fleet}`);
    // Another deploy would wait for a reviewer again.
    const wayBack = `fleets revert ${fleet} --type ${agentType}`;
    const signal = timeout ?? (await timeoutSignal(DEPLOY_TIMEOUT, '--timeout'));
    await awaitDeployment(api, { ...change, wayBack }, illBefore, signal);
  }
}
