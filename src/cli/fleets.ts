import { Option, type Command } from 'commander';
import type { FleetView, ProposedFleetView, UpdatedFleetView } from '../api/views/fleet.js';
import type { MembershipPreviewView } from '../api/views/membership.js';
import { counted } from '../domain/text.js';
import { idsOfNamed } from './agent-choice.js';
import { path } from './client.js';
import { collectorOf, withCollectorOptions, withCollectorRemovals } from './collector-options.js';
import type { CollectorOptions } from './collector-options.js';
import { connect } from './connect.js';
import { addRevertCommand } from './deploy.js';
import { Misuse } from './errors.js';
import { FLEET_COLUMNS, printFleet, printMembershipPreview } from './fleet-display.js';
import { addExportCommand } from './fleet-export.js';
import { tellOfWaiting, withApprovalWait } from './held.js';
import { hint } from './hint.js';
import { changeCommand, collect, deadlineOf, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions, WaitOptions } from './options.js';
import { confirm, present, presentList, printJson } from './output.js';
import { policyOf, withPolicyOptions, type PolicyOptions } from './policy.js';
import { nextSteps } from './proposal-display.js';
import { awaitProposal } from './proposal-wait.js';
import { addRequirementsCommand } from './requirements.js';
import { requiredRulesOf, rulesOf, withNewRulesOptions, withRuleOptions } from './rules.js';
import type { RuleOptions } from './rules.js';
import { say } from './say.js';
import { tapOf, withTapOptions, type TapOptions } from './tap.js';

interface SettingOptions extends WaitOptions, PolicyOptions, CollectorOptions, TapOptions {
  dryRun?: boolean;
  membershipApproval?: boolean;
  deployApproval?: boolean;
  owner?: string[];
  bridgeManage?: boolean;
  bridgeConfigKey?: string;
}

export function addFleetCommands(program: Command): void {
  const fleets = program.command('fleets').description('Group agents, and set how they change.');

  listCommand(fleets, 'list', 'List fleets.').action(list);
  readCommand(fleets, 'show <fleet>', 'Show a fleet, with its rules and policy.').action(show);
  addRequirementsCommand(fleets);
  addExportCommand(fleets);

  const creating = changeCommand(fleets, 'create <fleet>', 'Create a fleet.');
  const policy = new Option(
    '--config-policy <policy>',
    'what its first members run, if it serves a config once they are approved (default: keep)',
  );
  withRuleOptions(creating)
    .option('--member <agent>', 'an agent to add; repeatable', collect)
    .addOption(policy.choices(['keep', 'follow']))
    .option('--dry-run', 'only show who would join');
  withSettingOptions(creating).action(create);

  const updating = changeCommand(fleets, 'update <fleet>', 'Change the settings that you name.');
  withCollectorRemovals(withSettingOptions(updating))
    .option('--no-bridge-manage', 'lock its Bridges again')
    .option('--no-tap', 'remove the export tap')
    .addOption(new Option('--clear-owners', 'remove all owners').conflicts('owner'))
    .option('--reset-policy', 'return the policy fields that you do not name to their defaults')
    .option('--dry-run', 'only check the change, and show its warnings')
    .action(update);

  const ruling = changeCommand(fleets, 'set-rules <fleet>', "Replace a fleet's rules.");
  withApprovalWait(withNewRulesOptions(ruling))
    .option('--dry-run', 'only show who would join')
    .action(setRules);

  addRevertCommand(fleets);
  withApprovalWait(
    changeCommand(fleets, 'delete <fleet>', 'Delete a fleet that has no members.'),
  ).action(remove);
}

function withSettingOptions(command: Command): Command {
  return withTapOptions(withCollectorOptions(withPolicyOptions(withApprovalWait(command))))
    .option('--owner <user>', 'a user, or group:NAME; repeat it to name all of them', collect)
    .option('--membership-approval', 'changes to its membership wait for a second user')
    .option('--no-membership-approval', 'they do not')
    .option('--deploy-approval', 'changes to what its agents run wait for a second user')
    .option('--no-deploy-approval', 'they do not')
    .option('--bridge-manage', 'send configs to its Bridges in standalone mode')
    .option('--bridge-config-key <key>', "the entry's name in such a Bridge's config");
}

async function list(options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<FleetView>('/fleets', {}, options.limit);
  presentList(options, page, 'fleets', FLEET_COLUMNS);
}

async function show(name: string, options: ReadOptions): Promise<void> {
  const api = await connect();
  const fleet = await api.get<FleetView>(path`/fleets/${name}`);
  if (options.json) printJson(fleet);
  else await printFleet(fleet, await api.get(path`/fleets/${name}/collectors`));
}

async function create(
  name: string,
  options: RuleOptions & SettingOptions & { member?: string[]; configPolicy?: string },
): Promise<void> {
  const { configPolicy, dryRun, reason } = options;
  const definition = { name, rules: await rulesOf(options), ...(await settingsOf(options)) };
  const api = await connect();
  const members = await idsOfNamed(api, null, options.member ?? []);
  const request = { ...definition, members, configPolicy, dryRun, reason };
  const answer = await api.post<ProposedFleetView | MembershipPreviewView>('/fleets', request);
  if ('joining' in answer) return present(options, answer, printMembershipPreview);

  const { warnings, stats, proposal } = answer;
  for (const { message } of warnings) say.warn(message);
  confirm(options, answer, `created fleet ${name}, with ${counted(stats.agents, 'agent')}`);
  if (proposal?.state !== 'waiting_approval') {
    return say.next(`save a config with "${hint(`configs save ${name} main FILE`)}"`);
  }
  tellOfWaiting(proposal, 'it has no rules or members yet');
  if (!options.wait) return nextSteps(proposal).forEach(say.next);
  await awaitProposal(api, proposal, { timeout: await deadlineOf(options.timeout, '--timeout') });
}

async function update(
  name: string,
  options: SettingOptions & { clearOwners?: boolean; resetPolicy?: boolean },
): Promise<void> {
  const patch = await settingsOf(options);
  if (options.clearOwners) patch.owners = [];
  if (!options.resetPolicy && Object.values(patch).every((value) => value === undefined)) {
    throw new Misuse('No setting is named. Add --help to see what can be changed.');
  }
  const api = await connect();
  const resource = path`/fleets/${name}`;
  if (options.resetPolicy) {
    const { rollout } = await api.get<FleetView>(resource);
    const removals = Object.keys(rollout).map((field) => [field, null] as const);
    patch.rollout = { ...Object.fromEntries(removals), ...patch.rollout };
  }
  const { dryRun, reason } = options;
  const fleet = await api.patch<UpdatedFleetView>(resource, { ...patch, dryRun, reason });
  for (const { message } of fleet.warnings) say.warn(message);
  confirm(options, fleet, dryRun ? 'this was a dry run: nothing changed' : `updated fleet ${name}`);
}

async function setRules(
  name: string,
  options: ChangeOptions & RuleOptions & { dryRun?: boolean },
): Promise<void> {
  const { dryRun, reason } = options;
  const rules = await requiredRulesOf(options);
  const api = await connect();
  const resource = path`/fleets/${name}/rules`;
  const answer = await api.put<FleetView | MembershipPreviewView>(resource, {
    rules,
    dryRun,
    reason,
  });
  if ('joining' in answer) return present(options, answer, printMembershipPreview);
  const sizes = `${counted(answer.rules.length, 'rule')} and ${counted(answer.stats.agents, 'agent')}`;
  confirm(options, answer, `fleet ${name} now has ${sizes}`);
}

async function remove(name: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  await api.delete(path`/fleets/${name}`, { reason: options.reason });
  confirm(options, undefined, `deleted fleet ${name}`);
}

interface Settings {
  owners?: string[];
  approval?: object;
  rollout?: object;
  collector?: object;
  bridge?: object;
  exportTap?: object | null;
}

async function settingsOf(options: SettingOptions): Promise<Settings> {
  return {
    owners: options.owner,
    approval: ifAnySet({ membership: options.membershipApproval, deploy: options.deployApproval }),
    rollout: await policyOf(options),
    collector: ifAnySet(collectorOf(options)),
    bridge: ifAnySet({ manage: options.bridgeManage, configKey: options.bridgeConfigKey }),
    exportTap: await tapOf(options),
  };
}

function ifAnySet(fields: object): object | undefined {
  return Object.values(fields).some((value) => value !== undefined) ? fields : undefined;
}
