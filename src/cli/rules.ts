import { Option, type Command } from 'commander';
import { messageOf } from '../domain/errors.js';
import { Misuse } from './errors.js';
import { readYaml } from './input.js';
import { collect } from './options.js';

export interface RuleOptions {
  rule?: string[];
  rulesFile?: string;
  none?: boolean;
}

export function withRuleOptions(command: Command): Command {
  const file = new Option('--rules-file <file>', 'a YAML list of { match, enabled }');
  return command
    .option('--rule <selector>', 'unassigned agents that match it join; repeatable', collect)
    .addOption(file.conflicts('rule'));
}

/** For a command that replaces the rules. */
export function withNewRulesOptions(command: Command): Command {
  const none = new Option('--none', 'remove all rules').conflicts(['rule', 'rulesFile']);
  return withRuleOptions(command).addOption(none);
}

/** Undefined if no option names any. The server checks them. */
export async function rulesOf({ rule, rulesFile, none }: RuleOptions): Promise<unknown> {
  if (none) return [];
  if (rulesFile !== undefined) return readYaml(rulesFile);
  const { parseSelector } = await import('../domain/selector/text.js');
  try {
    return rule?.map((text) => ({ match: parseSelector(text) }));
  } catch (error) {
    throw new Misuse(`--rule: ${messageOf(error)}`);
  }
}

export async function requiredRulesOf(options: RuleOptions): Promise<unknown> {
  const rules = await rulesOf(options);
  if (rules !== undefined) return rules;
  throw new Misuse('No rule is named. Add --rule, --rules-file or --none.');
}
