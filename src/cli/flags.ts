import { InvalidArgumentError, Option, type Command } from 'commander';
import type { FlagView, PreviewedFlagView } from '../api/views/flag.js';
import { counted } from '../domain/text.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { Misuse } from './errors.js';
import { editVariants, readFlagFile, type VariantOptions } from './flag-edit.js';
import { withApprovalWait } from './held.js';
import { hint } from './hint.js';
import { changeCommand, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import {
  confirm,
  presentList,
  print,
  printFields,
  printJson,
  printTable,
  shortTime,
} from './output.js';
import { say } from './say.js';

interface SetOptions extends ChangeOptions, VariantOptions {
  file?: string;
  priority?: number;
  allowUnknown?: boolean;
  disabled?: boolean;
  dryRun?: boolean;
}

const NAMES_SHOWN = 3;

export function addFlagCommands(program: Command): void {
  const flags = program.command('flags').description('Route some of a fleet to other versions.');

  listCommand(flags, 'list <fleet>', "List a fleet's flags.").action(list);
  readCommand(flags, 'show <fleet> <flag>', 'Show a flag, and whom each variant reaches.').action(
    show,
  );

  const file = new Option(
    '-f, --file <file>',
    'the whole flag, as YAML in the form that the API takes',
  );
  withApprovalWait(changeCommand(flags, 'set', 'Create a flag, or change what you name of it.'))
    .argument('<fleet>')
    .argument('<flag>')
    .argument('[version]', "for the variant: a version's id, or a config's or bundle's name")
    .option('--variant <name>', 'the variant to add or change (default: the only one, or "on")')
    .option('--match <selector>', 'the variant is for the agents that match')
    .option('--no-match', 'the variant is for all agents again')
    .option('--weight <percent>', 'the variant is for this share of those', parsePercent)
    .option('--no-weight', 'the variant is for all of those again')
    .option('--remove', 'remove the variant')
    .addOption(file.conflicts(['variant', 'match', 'weight', 'remove']))
    .option('--priority <number>', 'the lowest is tried first (default: 0)', parsePriority)
    .option('--allow-unknown', 'let unknown builds and requirements pass the gate')
    .option('--no-allow-unknown', 'withhold it from them again')
    .option('--disabled', 'leave it switched off; a new flag is otherwise enabled')
    .option('--dry-run', 'only show whom it would reach')
    .action(set);

  withApprovalWait(changeCommand(flags, 'enable <fleet> <flag>', 'Switch a flag on.')).action(
    switching('enable'),
  );
  changeCommand(
    flags,
    'disable <fleet> <flag>',
    'Switch a flag off, which returns its agents to the default.',
  ).action(switching('disable'));
  changeCommand(flags, 'delete <fleet> <flag>', 'Delete a flag.').action(remove);
}

function parsePercent(text: string): number {
  const percent = /^\d+(\.\d+)?%?$/.test(text) ? parseFloat(text) : NaN;
  if (percent <= 100) return percent;
  throw new InvalidArgumentError('Give a percentage from 0 to 100.');
}

function parsePriority(text: string): number {
  if (/^-?\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number.');
}

async function list(fleet: string, options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<FlagView>(path`/fleets/${fleet}/flags`, {}, options.limit);
  presentList(options, page, 'flags', {
    NAME: (flag) => flag.name,
    ENABLED: (flag) => flag.enabled,
    PRIORITY: (flag) => flag.priority,
    VARIANTS: ({ variants }) =>
      variants
        .map(({ name, weight }) => (weight === undefined ? name : `${name} ${weight}%`))
        .join(', '),
    CHANGED: (flag) => `${shortTime(flag.updatedAt)} by ${flag.updatedBy}`,
  });
}

async function show(fleet: string, name: string, options: ReadOptions): Promise<void> {
  const api = await connect();
  await printFlag(await api.get(path`/fleets/${fleet}/flags/${name}`), options);
}

async function set(
  fleet: string,
  name: string,
  version: string | undefined,
  options: SetOptions,
): Promise<void> {
  const { file, dryRun, reason } = options;
  if (file !== undefined && version !== undefined) {
    throw new Misuse('The file names the versions. Leave out the version, or --file.');
  }
  const { flagTag, specOf } = await import('../domain/flag/schema.js');
  const api = await connect();
  const resource = path`/fleets/${fleet}/flags/${name}`;
  const stored = await api.find<FlagView>(resource);
  const edit = { fleet, flag: name, version, options };
  const spec =
    file === undefined
      ? {
          ...(stored && specOf(stored)),
          variants: await editVariants(api, stored?.variants ?? [], edit),
        }
      : await readFlagFile(api, fleet, file);

  const request = {
    ...spec,
    enabled: options.disabled ? false : (spec.enabled ?? stored?.enabled ?? true),
    priority: options.priority ?? spec.priority,
    allowUnknown: options.allowUnknown ?? spec.allowUnknown,
    dryRun,
    reason,
  };
  // Without the tag, this could switch a flag back on that someone has just switched off.
  const flag = await api.put<PreviewedFlagView>(resource, request, stored && flagTag(stored));
  await printFlag(flag, options);
  if (dryRun) return say.done('this was a dry run: nothing changed');

  const reached = flag.preview.reduce((sum, variant) => sum + variant.reached, 0);
  say.done(
    `flag ${name} ${flag.enabled ? `routes ${counted(reached, 'agent')}` : 'is saved, and off'}`,
  );
  const verb = flag.enabled ? 'disable' : 'enable';
  say.next(`${verb} it with "${hint(`flags ${verb} ${fleet} ${name}`)}"`);
}

function switching(
  verb: 'enable' | 'disable',
): (fleet: string, name: string, options: ChangeOptions) => Promise<void> {
  return async (fleet, name, options) => {
    const api = await connect();
    const resource = path`/fleets/${fleet}/flags/${name}/actions/${verb}`;
    confirm(options, await api.post(resource, { reason: options.reason }), `${verb}d flag ${name}`);
    say.next(`see agents follow with "${hint(`fleets show ${fleet}`)}"`);
  };
}

async function remove(fleet: string, name: string, options: ChangeOptions): Promise<void> {
  const api = await connect();
  await api.delete(path`/fleets/${fleet}/flags/${name}`, { reason: options.reason });
  confirm(options, undefined, `deleted flag ${name}`);
}

async function printFlag(flag: PreviewedFlagView, { json }: ReadOptions): Promise<void> {
  for (const { message } of flag.warnings) say.warn(message);
  if (json) return printJson(flag);
  const { formatSelector } = await import('../domain/selector/text.js');
  printFields({
    Flag: `${flag.fleet}/${flag.name}`,
    Enabled: flag.enabled ? 'yes' : 'no; the counts show whom it would reach',
    Priority: flag.priority,
    'Unknown builds': flag.allowUnknown ? 'pass the gate' : 'withheld',
  });
  print();
  const rows = flag.preview.map((preview, index) => ({ ...flag.variants[index], ...preview }));
  printTable(rows, {
    VARIANT: (row) => row.name,
    VERSION: (row) => row.version,
    MATCH: ({ match }) => match && formatSelector(match),
    WEIGHT: ({ weight }) => (weight === undefined ? null : `${weight}%`),
    REACHES: ({ reached, selected }) => `${reached} of ${selected}`,
    WITHHELD: ({ missing, unknown }) => missing + unknown,
    'SUCH AS': ({ agents }) =>
      agents
        .slice(0, NAMES_SHOWN)
        .map(({ name }) => name)
        .join(', '),
  });
}
