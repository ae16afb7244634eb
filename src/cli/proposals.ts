import type { Command } from 'commander';
import type { ProposalDiffView } from '../api/views/diff.js';
import type { ProposalSummaryView, ProposalTargetView } from '../api/views/proposal.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { getProposal } from './lookup.js';
import { deadlineOf, listCommand, readCommand } from './options.js';
import type { ListOptions, ReadOptions, WaitOptions } from './options.js';
import { present, presentList, printJson } from './output.js';
import { nextSteps, printProposal, printProposalDiff } from './proposal-display.js';
import { PROPOSAL_COLUMNS, TARGET_COLUMNS } from './proposal-display.js';
import { readFailures } from './proposal-failures.js';
import { addMembershipCommands } from './proposal-membership.js';
import { addReviewCommands } from './proposal-review.js';
import { awaitProposal } from './proposal-wait.js';
import { say } from './say.js';

interface ProposalFilters extends ListOptions {
  fleet?: string;
  cluster?: string;
  state?: string;
  operation?: string;
  requester?: string;
  live?: boolean;
}

export function addProposalCommands(program: Command): void {
  const proposals = program
    .command('proposals')
    .description('Change membership, and review the changes that wait for approval.');

  listCommand(proposals, 'list', 'List proposals, newest first.')
    .option('--fleet <fleet>', 'only those that touch this fleet')
    .option('--cluster <cluster>', 'only those of this Kubernetes cluster')
    .option('--state <state>', 'only those in this state, such as waiting_approval')
    .option('--operation <operation>', 'only those of this kind, such as move or deploy')
    .option('--requester <user>', 'only those that this user made')
    .option('--live', 'only those that have not ended')
    .action(list);
  readCommand(proposals, 'show <proposal>', 'Show a proposal, and where it stands.').action(show);
  readCommand(proposals, 'diff <proposal>', 'Show what it changes, line by line.').action(diff);
  listCommand(proposals, 'targets <proposal>', 'List its agents, in the order in which they run.')
    .option('--outcome <outcome>', 'only those with this outcome, such as rollback_failed')
    .action(targets);
  readCommand(
    proposals,
    'watch <proposal>',
    'Follow it and what it starts. Exits 0 if both succeed.',
  )
    .alias('wait')
    .option('--timeout <duration>', 'stop waiting after this long')
    .action(watch);
  readCommand(proposals, 'export <proposal>', "Print a final proposal's evidence, as JSON.").action(
    exportEvidence,
  );
  addMembershipCommands(proposals);
  addReviewCommands(proposals);
}

async function list(options: ProposalFilters): Promise<void> {
  const { fleet, cluster, state, operation, requester, live, limit } = options;
  const api = await connect();
  const filters = { fleet, cluster, state, operation, requester, live };
  const page = await api.list<ProposalSummaryView>('/proposals', filters, limit);
  presentList(options, page, 'proposals', PROPOSAL_COLUMNS);
}

async function show(id: string, { json }: ReadOptions): Promise<void> {
  const api = await connect();
  const proposal = await getProposal(api, id);
  if (json) return printJson(proposal);
  printProposal(proposal, await readFailures(api, proposal));
  nextSteps(proposal).forEach(say.next);
}

async function diff(id: string, options: ReadOptions): Promise<void> {
  const api = await connect();
  present(options, await api.get<ProposalDiffView>(path`/proposals/${id}/diff`), printProposalDiff);
}

async function targets(id: string, options: ListOptions & { outcome?: string }): Promise<void> {
  const { outcome, limit } = options;
  const api = await connect();
  const resource = path`/proposals/${id}/targets`;
  const page = await api.list<ProposalTargetView>(resource, { outcome }, limit);
  presentList(options, page, 'targets', TARGET_COLUMNS);
}

async function watch(id: string, options: WaitOptions): Promise<void> {
  const timeout = await deadlineOf(options.timeout, '--timeout');
  const api = await connect();
  const onStop = options.json ? printJson : undefined;
  await awaitProposal(api, await getProposal(api, id), { timeout, onStop });
}

async function exportEvidence(id: string): Promise<void> {
  const api = await connect();
  printJson(await api.get(path`/proposals/${id}/evidence`));
}
