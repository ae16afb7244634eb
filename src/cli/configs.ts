import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type {
  ConfigView,
  DiffView,
  VersionSummaryView,
  VersionView,
} from '../api/views/version.js';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { messageOf, type ErrorDetail } from '../domain/errors.js';
import { counted } from '../domain/text.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';
import { nameOfInput, readInput } from './input.js';
import { versionIdFrom } from './lookup.js';
import { changeCommand, listCommand, readCommand } from './options.js';
import type { ChangeOptions, ListOptions, ReadOptions } from './options.js';
import { present, presentList, print, printJson, shortTime } from './output.js';
import { oneLine, printable } from './printable.js';
import { detailsOf } from './report.js';
import { say } from './say.js';

interface SaveOptions extends ChangeOptions {
  message?: string;
  type?: string;
  fragment?: boolean;
  parent?: string;
}

const FAULTS_IN_THE_FILE = ['invalid_config', 'invalid_encoding'];

export function addConfigCommands(program: Command): void {
  const configs = program
    .command('configs')
    .description("Save, read and compare a fleet's configs.");

  listCommand(configs, 'list <fleet>', "List a fleet's configs.").action(list);
  changeCommand(configs, 'save <fleet> <name> <file>', 'Save a file, or -, as a new version.')
    .option('-m, --message <text>', 'what this version changes')
    .option('--type <type>', "the agent type (default: the config's own, or otelcol)")
    .option('--fragment', 'skip the standalone check; such a version cannot be deployed')
    .option('--parent <version>', 'refuse to save unless this is still the latest version')
    .action(save);
  listCommand(configs, 'versions <fleet> <name>', "List a config's versions.").action(versions);

  withVersion(readCommand(configs, 'show', "Print a version's text, byte for byte."))
    .alias('download')
    .option('-o, --output <file>', 'write it to this file')
    .action(show);
  withVersion(readCommand(configs, 'diff', 'Compare a version with an earlier one.'))
    .option('--from <version>', 'the version to compare with (default: the one before it)')
    .action(diff);
}

function withVersion(command: Command): Command {
  return command
    .argument('<version-or-fleet>', "a version's id, or a fleet")
    .argument('[name]', 'after a fleet: a config, which stands for its latest version');
}

async function list(fleet: string, options: ListOptions): Promise<void> {
  const api = await connect();
  const page = await api.list<ConfigView>(path`/fleets/${fleet}/configs`, {}, options.limit);
  presentList(options, page, 'configs', {
    NAME: (config) => config.name,
    TYPE: (config) => config.agentType,
    CURRENT: (config) => config.current,
    DEPLOYED: (config) => config.deployed,
  });
}

async function save(
  fleet: string,
  name: string,
  file: string,
  options: SaveOptions,
): Promise<void> {
  const { message, type: agentType, fragment, parent, reason } = options;
  const bytes = await readInput(file);
  const api = await connect();
  let version: VersionView;
  try {
    const request = { body: decodeConfigFile(bytes), message, agentType, fragment, parent, reason };
    version = await api.post(path`/fleets/${fleet}/configs/${name}/versions`, request);
  } catch (error) {
    const { code, errors } = detailsOf(error);
    if (!FAULTS_IN_THE_FILE.includes(code ?? '') || errors.length === 0) throw error;
    printFindings(file, 'error', errors);
    const remedy = code === 'invalid_encoding' ? 'convert it to UTF-8' : 'correct it';
    throw new Failure(
      `${nameOfInput(file)} has ${counted(errors.length, 'error')}, and was not saved.`,
      [`${remedy}, and save it again`],
    );
  }

  printFindings(file, 'note', version.notes);
  say.done(`saved ${fleet}/${name}; no agent has this version yet`);
  present(options, version, ({ id }) => print(id));
  if (!fragment)
    say.next(`roll it out with "${hint(`rollouts start ${fleet} ${version.id} --wait`)}"`);
}

/** In the form that editors and CI systems turn into links. */
function printFindings(file: string, severity: string, findings: ErrorDetail[]): void {
  for (const { line, column, message } of findings) {
    const place = [nameOfInput(file), line, column].filter((part) => part !== undefined).join(':');
    process.stderr.write(`${oneLine(`${place}: ${severity}: ${message}`)}\n`);
  }
}

async function versions(fleet: string, name: string, options: ListOptions): Promise<void> {
  const api = await connect();
  const resource = path`/fleets/${fleet}/configs/${name}/versions`;
  presentList(
    options,
    await api.list<VersionSummaryView>(resource, {}, options.limit),
    'versions',
    {
      VERSION: (version) => version.id,
      SAVED: (version) => shortTime(version.createdAt),
      AUTHOR: (version) => version.author,
      MESSAGE: (version) => version.message,
    },
  );
}

async function show(
  first: string,
  name: string | undefined,
  options: ReadOptions & { output?: string },
): Promise<void> {
  const api = await connect();
  const id = await versionIdFrom(api, first, name);
  const version = await api.get<VersionView>(path`/versions/${id}`);
  if (version.masked) say.warn('secrets are masked, since you may not edit this config');
  for (const { message } of version.errors) say.warn(`it can no longer be deployed: ${message}`);

  if (options.output !== undefined) await download(textOf(version), options.output);
  if (options.json) return printJson(version);
  if (options.output !== undefined) return;
  // A file or a pipe gets the exact bytes. Only a terminal would act on control characters.
  process.stdout.write(process.stdout.isTTY ? printable(textOf(version)) : textOf(version));
}

function textOf({ id, files }: VersionView): string {
  const body = files.length === 1 ? files[0]?.body : undefined;
  if (typeof body === 'string') return body;
  throw new Failure(`Version ${id} has no single text that you may read.`, [
    'look at its files with --json, or ask someone who may edit it',
  ]);
}

async function download(text: string, file: string): Promise<void> {
  // Configs hold secrets.
  await writeFile(file, text, { mode: 0o600 }).catch((error) => {
    throw new Failure(`Cannot write ${file} (${messageOf(error)}).`, ['choose another --output']);
  });
  say.done(`wrote ${file}`);
}

async function diff(
  first: string,
  name: string | undefined,
  options: ReadOptions & { from?: string },
): Promise<void> {
  const api = await connect();
  const id = await versionIdFrom(api, first, name);
  const answer = await api.get<DiffView>(path`/versions/${id}/diff`, { from: options.from });
  present(options, answer, ({ from, to, masked, files }) => {
    if (masked) say.warn('secrets are masked, so a change to one does not show');
    const changed = files.filter(({ change }) => change !== 'unchanged');
    if (changed.length === 0) say.done(`${to} has the same text as ${from}`);
    for (const { patch } of changed) process.stdout.write(printable(patch));
  });
}
