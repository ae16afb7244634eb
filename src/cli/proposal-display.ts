import type { ProposalDiffView } from '../api/views/diff.js';
import type { ProposalPlanView, ProposalSummaryView } from '../api/views/proposal.js';
import type { ProposalTargetView, ProposalView } from '../api/views/proposal.js';
import { counted } from '../domain/text.js';
import { printPatches } from './diff-display.js';
import { printOutsiders } from './fleet-display.js';
import { hint } from './hint.js';
import { printSteps } from './operators/display.js';
import { print, printFields, printHeading, printTable, shortTime } from './output.js';
import type { Cell, Columns } from './output.js';
import { policyFields } from './policy.js';
import { countsText, executorText } from './rollout-display.js';
import { say } from './say.js';

type Outline = Pick<ProposalPlanView, 'change' | 'preview' | 'batches'>;

const TARGETS_SHOWN = 20;

export const PROPOSAL_COLUMNS: Columns<ProposalSummaryView> = {
  ID: (proposal) => proposal.id,
  STATE: (proposal) => proposal.state,
  REQUESTER: (proposal) => proposal.requester,
  PROPOSED: (proposal) => shortTime(proposal.createdAt),
  SUMMARY: (proposal) => proposal.summary,
};

export const TARGET_COLUMNS: Columns<ProposalTargetView> = {
  NAME: (target) => target.name,
  ID: (target) => target.agent,
  BATCH: (target) => target.batch,
  OUTCOME: (target) => target.outcome,
  ERROR: errorOf,
};

/** The target that failed can also fail to go back, and then has both errors. */
export function errorOf({ error, rollbackError }: ProposalTargetView): string | null {
  if (rollbackError === null || rollbackError === error) return error;
  return `${error}; then, going back: ${rollbackError}`;
}

export function printProposal(proposal: ProposalView, failures: string[]): void {
  const { id, state, targets, preview } = proposal;
  printFields({
    Proposal: id,
    Summary: proposal.summary,
    Fleets: 'cluster' in proposal.change ? undefined : proposal.fleets.join(', '),
    ...changeFields(proposal),
    State: state,
    Reason: proposal.reason,
    Advice: proposal.advice ?? undefined,
    Outcomes: countsText(proposal.counts) || undefined,
    Rollout: proposal.result?.rollout,
    Proposed: signed(proposal.createdAt, proposal.requester, proposal.motive),
    Review: reviewText(proposal),
    Expires: state === 'waiting_approval' ? shortTime(proposal.expiresAt) : undefined,
    Ended: shortTime(proposal.endedAt) ?? undefined,
    Digest: proposal.digest,
    Workflow: proposal.workflowUrl ?? proposal.workflowId ?? undefined,
  });
  printFirstTargets(targets, preview.agents, TARGET_COLUMNS);
  if (proposal.steps) printSteps(proposal.steps);
  if (targets.length > TARGETS_SHOWN) say.next(`list them all with ${commandFor(id, 'targets')}`);
  if (failures.length > 0) printHeading('Failures');
  for (const line of failures) print(`  ${line}`);
  for (const { message } of preview.warnings) say.warn(message);
}

export function printProposalPlan(plan: ProposalPlanView): void {
  printFields({
    Summary: plan.summary,
    Fleets: plan.fleets.join(', '),
    ...changeFields(plan),
    'Needs approval': plan.needsApproval,
  });
  printFirstTargets(plan.targets, plan.preview.agents, {
    NAME: (target) => target.name,
    ID: (target) => target.agent,
    FLEET: (target) => target.owner,
    'HAS TO APPLY': (target) => target.version,
  });
  if (plan.matched) printOutsiders(plan.matched);
  say.done('this was a dry run: nothing changed');
}

function printFirstTargets<Row>(targets: Row[], total: number, columns: Columns<Row>): void {
  if (targets.length === 0) return;
  print();
  printTable(targets.slice(0, TARGETS_SHOWN), columns);
  if (total > TARGETS_SHOWN) print(`and ${total - TARGETS_SHOWN} more`);
}

/** What a reviewer has to know, and finds in neither the summary nor the diff. */
function changeFields({ change, preview, batches }: Outline): Record<string, Cell> {
  if ('configPolicy' in change) {
    const isConfirmed = change.configPolicy === 'deploy' || change.configPolicy === 'restore';
    return {
      'Config policy': change.configPolicy,
      Batches:
        batches > 0 ? `${batches}, of up to ${counted(change.batchSize, 'agent')}` : undefined,
      Timeout: isConfirmed ? change.timeout : undefined,
    };
  }
  if ('cluster' in change) {
    return { Cluster: change.cluster, Timeout: 'timeout' in change ? change.timeout : undefined };
  }
  if ('agent' in change) {
    return { Agent: change.agentName, Version: 'version' in change ? change.version : undefined };
  }
  return {
    Reaches: counted(preview.agents, 'agent'),
    Replaces: 'previous' in change ? change.previous : undefined,
    'Confirmed with': 'confirm' in change ? change.confirm : undefined,
    ...(change.operation === 'upgrade' && {
      Executor: executorText(change.collector),
      Packages: change.collector.packageUrl ?? undefined,
      Impact: change.impact,
    }),
    ...('policy' in change && policyFields(change.policy)),
    'Unknown builds': 'policy' in change && change.policy.allowUnknown ? 'admitted' : undefined,
  };
}

function reviewText({ review }: ProposalView): string | undefined {
  if (!review) return undefined;
  return `${review.verdict} ${signed(review.time, review.reviewer, review.reason)}`;
}

function signed(time: string, user: string, reason: string | null): string {
  return `${shortTime(time)} by ${user}${reason ? `: ${reason}` : ''}`;
}

export function printProposalDiff({ files, versions }: ProposalDiffView): void {
  if (files.length === 0 && versions.length === 0) {
    return say.detail('it has no text to compare: no config, rule or setting');
  }
  if (files.length > 0 && !printPatches({ files })) say.detail(`${files[0]?.key} stays as it is`);
  for (const diff of versions) {
    print(`# From ${diff.from ? `version ${diff.from}` : 'no version'} to version ${diff.to}`);
    if (!printPatches(diff)) print('# Both have the same text.');
  }
}

export function commandFor(id: string, verb: string, flags = ''): string {
  return `"${hint(`proposals ${verb} ${id}${flags}`)}"`;
}

/** What a person can do about a proposal that stands like this. */
export function nextSteps(proposal: ProposalView): string[] {
  const { id, state, requester, digest, counts, result, change } = proposal;
  switch (state) {
    case 'waiting_approval':
      return [
        `see what it changes with ${commandFor(id, 'cluster' in change ? 'show' : 'diff')}`,
        `a user other than ${requester} approves it with ${commandFor(id, 'approve', ` --digest ${digest}`)}`,
        `or withdraw it with ${commandFor(id, 'cancel')}`,
      ];
    case 'running':
    case 'compensating':
      return [`watch it with ${commandFor(id, 'watch')}`];
    case 'completed':
      return result?.rollout
        ? [`watch its rollout with "${hint(`rollouts wait ${result.rollout}`)}"`]
        : [];
    case 'failed':
      if ('cluster' in change) {
        return [`see what it has now with "${hint(`operators clusters show ${change.cluster}`)}"`];
      }
      return counts.rollback_failed > 0
        ? [`see who is not back with ${commandFor(id, 'targets', ' --outcome rollback_failed')}`]
        : [`see what became of each agent with ${commandFor(id, 'targets')}`];
    case 'stale':
    case 'expired':
      return ['make the change again if it is still wanted'];
    default:
      return [];
  }
}
