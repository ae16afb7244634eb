import { Option, type Command } from 'commander';
import type { ProposalPlanView, ProposalView } from '../api/views/proposal.js';
import type { ConfigPolicy, Route } from '../domain/proposal/change.js';
import { chooseAgents } from './agent-choice.js';
import type { Api } from './client.js';
import { connect } from './connect.js';
import { tellOfWaiting } from './held.js';
import { versionIdOf } from './lookup.js';
import { changeCommand, deadlineOf, parseCount, type ChangeOptions } from './options.js';
import { present, print, printJson } from './output.js';
import { nextSteps, printProposalPlan } from './proposal-display.js';
import { awaitProposal } from './proposal-wait.js';
import { requiredRulesOf, withNewRulesOptions, type RuleOptions } from './rules.js';
import { say } from './say.js';

interface MembershipOptions extends ChangeOptions, RuleOptions {
  match?: string;
  configPolicy?: ConfigPolicy;
  version?: string;
  batchSize?: number;
  timeout?: string;
  dryRun?: boolean;
  wait?: boolean;
  waitTimeout?: string;
}

const AGENTS_HELP = 'names or ids, in the order in which they run';

export function addMembershipCommands(proposals: Command): void {
  const add = changeCommand(proposals, 'add', 'Add unassigned agents to a fleet.')
    .argument('<fleet>')
    .argument('[agents...]', AGENTS_HELP)
    .option('--match <selector>', 'instead, the available agents that match');
  withExecutionOptions(add, ['keep', 'deploy', 'follow']).action(
    (fleet: string, agents: string[], options: MembershipOptions) =>
      proposeFor({ operation: 'add', fleet }, agents, options),
  );

  const move = changeCommand(proposals, 'move', 'Move agents from one fleet to another.')
    .argument('<from>')
    .argument('<to>')
    .argument('[agents...]', AGENTS_HELP)
    .option('--match <selector>', 'instead, the members of the source that match');
  withExecutionOptions(move, ['keep', 'restore', 'deploy', 'follow']).action(
    (fleet: string, to: string, agents: string[], options: MembershipOptions) =>
      proposeFor({ operation: 'move', fleet, to }, agents, options),
  );

  const remove = changeCommand(proposals, 'remove', 'Take agents out of their fleet.')
    .argument('<fleet>')
    .argument('[agents...]', AGENTS_HELP)
    .option('--match <selector>', 'instead, the members that match');
  withExecutionOptions(remove, ['keep', 'restore']).action(
    (fleet: string, agents: string[], options: MembershipOptions) =>
      proposeFor({ operation: 'remove', fleet }, agents, options),
  );

  const description = "Replace a fleet's rules, and add the agents that match them.";
  const rules = withNewRulesOptions(changeCommand(proposals, 'set-rules <fleet>', description));
  withExecutionOptions(rules, ['keep', 'deploy', 'follow']).action(setRules);
}

function withExecutionOptions(command: Command, policies: ConfigPolicy[]): Command {
  const policy = new Option('--config-policy <policy>', 'what they run afterwards (default: keep)');
  command.addOption(policy.choices(policies));
  if (policies.includes('deploy')) {
    const help = "deploy this instead of what the destination serves: an id, or a config's name";
    command.addOption(new Option('--version <version>', help).implies({ configPolicy: 'deploy' }));
  }
  const waitTimeout = new Option('--wait-timeout <duration>', 'stop waiting after this long');
  const dryRun = new Option('--dry-run', 'only make the checks, and show its targets');
  return command
    .option('--batch-size <count>', 'agents that change at once (default: a twentieth)', parseCount)
    .option('--timeout <duration>', 'how long an agent may take to apply a config (default: 5m)')
    .addOption(dryRun.conflicts(['wait', 'waitTimeout']))
    .option('--wait', 'show progress until it ends, through its review if it needs one')
    .addOption(waitTimeout.implies({ wait: true }));
}

async function proposeFor(
  route: Route,
  named: string[],
  options: MembershipOptions,
): Promise<void> {
  const api = await connect();
  const source = route.operation === 'add' ? null : route.fleet;
  const agents = await chooseAgents(api, source, named, options.match);
  await propose(api, { ...route, agents }, options);
}

async function setRules(fleet: string, options: MembershipOptions): Promise<void> {
  const rules = await requiredRulesOf(options);
  await propose(await connect(), { operation: 'set_rules', fleet, rules }, options);
}

async function propose(
  api: Api,
  change: Route & { agents?: string[]; rules?: unknown },
  options: MembershipOptions,
): Promise<void> {
  const { configPolicy, batchSize, timeout, dryRun, reason, json } = options;
  const deadline = await deadlineOf(options.waitTimeout, '--wait-timeout');
  const version =
    options.version === undefined
      ? undefined
      : await versionIdOf(api, change.to ?? change.fleet, options.version);
  const request = { ...change, configPolicy, version, batchSize, timeout, dryRun, reason };
  const answer = await api.post<ProposalView | ProposalPlanView>('/proposals', request);

  if ('state' in answer && answer.state === 'waiting_approval') {
    tellOfWaiting(answer, 'nothing has changed yet');
  } else {
    for (const { message } of answer.preview.warnings) say.warn(message);
    if ('needsApproval' in answer) return present(options, answer, printProposalPlan);
    say.step(`started proposal ${answer.id}: ${answer.summary}`);
  }
  if (!json) print(answer.id);
  const onStop = json ? printJson : undefined;
  if (options.wait) return awaitProposal(api, answer, { timeout: deadline, onStop });
  if (json) printJson(answer);
  nextSteps(answer).forEach(say.next);
}
