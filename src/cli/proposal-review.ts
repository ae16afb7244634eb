import type { Command } from 'commander';
import type { ProposalDiffView } from '../api/views/diff.js';
import type { ProposalView } from '../api/views/proposal.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { withWait } from './held.js';
import { promptLine } from './input.js';
import { getProposal } from './lookup.js';
import { changeCommand, deadlineOf, type ChangeOptions, type WaitOptions } from './options.js';
import { confirm, print, printJson } from './output.js';
import { commandFor, nextSteps, printProposal, printProposalDiff } from './proposal-display.js';
import { awaitProposal, illBeforeDeploy } from './proposal-wait.js';
import { say } from './say.js';

export function addReviewCommands(proposals: Command): void {
  withWait(
    changeCommand(proposals, 'approve <proposal>', "Approve another user's proposal."),
    'show progress until it ends, and the rollout or deploy that it starts',
  )
    .option('--digest <digest>', 'of the proposal that you read; without it, it shows it and asks')
    .action(approve);
  changeCommand(proposals, 'reject <proposal>', "Reject another user's proposal.").action(reject);
  withWait(
    changeCommand(proposals, 'cancel <proposal>', 'Withdraw it, and restore what it has changed.'),
    'show progress until its agents are restored',
  ).action(cancel);
}

async function approve(id: string, options: WaitOptions & { digest?: string }): Promise<void> {
  const { reason, json, wait } = options;
  const api = await connect();
  const before = await getProposal(api, id);
  const digest = options.digest ?? (await reviewedDigest(api, before, options));
  // Only now, or the time spent reading would count.
  const timeout = await deadlineOf(options.timeout, '--timeout');
  const illBefore = wait ? await illBeforeDeploy(api, before) : undefined;
  const resource = path`/proposals/${id}/actions/approve`;
  const proposal = await api.post<ProposalView>(resource, { digest, reason });

  say.done(`approved proposal ${id}: ${proposal.summary}`);
  const onStop = json ? printJson : undefined;
  if (wait) return awaitProposal(api, proposal, { timeout, illBefore, onStop });
  if (json) printJson(proposal);
  nextSteps(proposal).forEach(say.next);
}

/** Shows the proposal to a person, and returns its digest if they agree to it. */
async function reviewedDigest(
  api: Api,
  proposal: ProposalView,
  { json }: ChangeOptions,
): Promise<string> {
  const { id, state, reason, digest } = proposal;
  if (state !== 'waiting_approval') {
    const message = `Proposal ${id} does not wait for approval: it is ${state}. ${reason}`;
    throw new Failure(message, nextSteps(proposal));
  }
  // Nobody reads what goes into a pipe.
  if (json || !process.stdin.isTTY || !process.stdout.isTTY) {
    throw new Failure('Nothing was approved. Name the digest of the proposal that you have read.', [
      `read it with ${commandFor(id, 'show')} and ${commandFor(id, 'diff')}`,
      `then approve it with ${commandFor(id, 'approve', ` --digest ${digest}`)}`,
    ]);
  }
  const diff = await api.get<ProposalDiffView>(path`/proposals/${id}/diff`);
  printProposal(proposal, []);
  print();
  printProposalDiff(diff);
  print();
  const answer = await promptLine('Approve this? Type yes, or anything else to stop: ');
  if (!/^y(es)?$/i.test(answer.trim())) throw new Failure('Nothing was approved.');
  return digest;
}

async function reject(id: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  const resource = path`/proposals/${id}/actions/reject`;
  const proposal = await api.post<ProposalView>(resource, { reason: options.reason });
  confirm(options, proposal, `rejected proposal ${id}: ${proposal.summary}`);
}

async function cancel(id: string, options: WaitOptions): Promise<void> {
  const { reason, json, wait } = options;
  const timeout = await deadlineOf(options.timeout, '--timeout');
  const api = await connect();
  const proposal = await api.post<ProposalView>(path`/proposals/${id}/actions/cancel`, { reason });
  if (proposal.state === 'cancelled') {
    return confirm(options, proposal, `cancelled proposal ${id}, which had changed nothing`);
  }

  say.step(
    `proposal ${id} is restoring ${proposal.steps ? 'what' : 'the agents that'} it has changed`,
  );
  const onStop = json ? printJson : undefined;
  if (wait) return awaitProposal(api, proposal, { goal: 'cancelled', timeout, onStop });
  if (json) printJson(proposal);
  say.next(`see how that ends with ${commandFor(id, 'show')}`);
}
