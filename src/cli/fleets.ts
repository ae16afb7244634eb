import { Option, type Command } from 'commander';
import type { FleetView, UpdatedFleetView } from '../api/views/fleet.js';
import type { MembershipPreviewView } from '../api/views/membership.js';
import { messageOf } from '../domain/errors.js';
import { counted } from '../domain/text.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { addRevertCommand } from './deploy.js';
import { Misuse } from './errors.js';
import { FLEET_COLUMNS, printFleet, printMembershipPreview } from './fleet-display.js';
import { hint } from './hint.js';
import { readYaml } from './input.js';
import { agentIdOf } from './lookup.js';
import { changeCommand, collect, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import { confirm, present, presentList, printJson } from './output.js';
import { policyOf, withPolicyOptions, type PolicyOptions } from './policy.js';
import { addRequirementsCommand } from './requirements.js';
import { say } from './say.js';
import { tapOf, withTapOptions, type TapOptions } from './tap.js';

interface RuleOptions extends ChangeOptions {
  rule?: string[];
  rulesFile?: string;
  dryRun?: boolean;
}

interface SettingOptions extends ChangeOptions, PolicyOptions, TapOptions {
  owner?: string[];
  bridgeManage?: boolean;
  bridgeConfigKey?: string;
}

export function addFleetCommands(program: Command): void {
  const fleets = program.command('fleets').description('Group agents, and set how they change.');

  listCommand(fleets, 'list', 'List fleets.').action(list);
  readCommand(fleets, 'show <fleet>', 'Show a fleet, with its rules and policy.').action(show);
  addRequirementsCommand(fleets);

  const creating = changeCommand(fleets, 'create <fleet>', 'Create a fleet.');
  withRuleOptions(creating).option('--member <agent>', 'an agent to add; repeatable', collect);
  withSettingOptions(creating).action(create);

  withSettingOptions(changeCommand(fleets, 'update <fleet>', 'Change the settings that you name.'))
    .option('--no-bridge-manage', 'lock its Bridges again')
    .option('--no-tap', 'remove the export tap')
    .addOption(new Option('--clear-owners', 'remove all owners').conflicts('owner'))
    .option('--reset-policy', 'return the policy fields that you do not name to their defaults')
    .option('--dry-run', 'only check the change, and show its warnings')
    .action(update);

  withRuleOptions(changeCommand(fleets, 'set-rules <fleet>', "Replace a fleet's rules."))
    .addOption(new Option('--none', 'remove all rules').conflicts(['rule', 'rulesFile']))
    .action(setRules);

  addRevertCommand(fleets);
  changeCommand(fleets, 'delete <fleet>', 'Delete a fleet that has no members.').action(remove);
}

function withRuleOptions(command: Command): Command {
  const file = new Option('--rules-file <file>', 'a YAML list of { match, enabled }');
  return command
    .option('--rule <selector>', 'unassigned agents that match it join; repeatable', collect)
    .addOption(file.conflicts('rule'))
    .option('--dry-run', 'only show who would join');
}

function withSettingOptions(command: Command): Command {
  return withTapOptions(withPolicyOptions(command))
    .option('--owner <user>', 'an owner; repeat it to name all of them', collect)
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
  else await printFleet(fleet);
}

async function create(
  name: string,
  options: RuleOptions & SettingOptions & { member?: string[] },
): Promise<void> {
  const { dryRun, reason } = options;
  const definition = { name, rules: await rulesOf(options), ...(await settingsOf(options)) };
  const api = await connect();
  const members = await Promise.all((options.member ?? []).map((agent) => agentIdOf(api, agent)));
  const request = { ...definition, members, dryRun, reason };
  const answer = await api.post<FleetView | MembershipPreviewView>('/fleets', request);
  if ('joining' in answer) return present(options, answer, printMembershipPreview);
  confirm(options, answer, `created fleet ${name}, with ${counted(answer.stats.agents, 'agent')}`);
  say.next(`save a config with "${hint(`configs save ${name} main FILE`)}"`);
}

async function update(
  name: string,
  options: SettingOptions & { clearOwners?: boolean; resetPolicy?: boolean; dryRun?: boolean },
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

async function setRules(name: string, options: RuleOptions & { none?: boolean }): Promise<void> {
  const { dryRun, reason } = options;
  const rules = options.none ? [] : await rulesOf(options);
  if (rules === undefined)
    throw new Misuse('No rule is named. Add --rule, --rules-file or --none.');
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

async function rulesOf({ rule, rulesFile }: RuleOptions): Promise<unknown> {
  if (rulesFile !== undefined) return readYaml(rulesFile);
  const { parseSelector } = await import('../domain/selector/text.js');
  try {
    return rule?.map((text) => ({ match: parseSelector(text) }));
  } catch (error) {
    throw new Misuse(`--rule: ${messageOf(error)}`);
  }
}

async function settingsOf(
  options: SettingOptions,
): Promise<{ owners?: string[]; rollout?: object; bridge?: object; exportTap?: object | null }> {
  const { owner: owners, bridgeManage: manage, bridgeConfigKey: configKey } = options;
  const bridge =
    manage === undefined && configKey === undefined ? undefined : { manage, configKey };
  return { owners, rollout: await policyOf(options), bridge, exportTap: await tapOf(options) };
}
