import type { Command } from 'commander';
import type { ImportPreviewView } from '../api/views/version.js';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { path } from './client.js';
import { connect } from './connect.js';
import { hint } from './hint.js';
import { nameOfInput, readInput } from './input.js';
import { agentIdOf } from './lookup.js';
import { changeCommand } from './options.js';
import { present } from './output.js';
import { saveVersion, withSaveOptions, type SaveOptions } from './saving.js';
import { addListCommands } from './version-lists.js';
import { addVersionCommands, printText } from './versions.js';

interface ConfigOptions extends SaveOptions {
  fragment?: boolean;
}

const FRAGMENT = 'skip the standalone check; such a version deploys only inside a bundle';

export function addConfigCommands(program: Command): void {
  const configs = program
    .command('configs')
    .description("Save, read and compare a fleet's configs.");

  withSaveOptions(
    changeCommand(configs, 'save <fleet> <name> <file>', 'Save a file, or -, as a new version.'),
  )
    .option('--type <type>', "the agent type (default: the config's own, or otelcol)")
    .option('--fragment', FRAGMENT)
    .action(save);
  withSaveOptions(
    changeCommand(
      configs,
      'import <fleet> <name> <agent>',
      'Save what an agent runs as a version.',
    ),
  )
    .option('--key <key>', 'which of its files, if it reports several')
    .option('--fragment', FRAGMENT)
    .option('--dry-run', 'only print the text, with masks where its secrets were')
    .action(importFrom);
  addListCommands(configs, 'config');
  addVersionCommands(configs, 'config');
}

async function save(
  fleet: string,
  name: string,
  file: string,
  options: ConfigOptions & { type?: string },
): Promise<void> {
  const { message, type: agentType, fragment, parent, reason } = options;
  const bytes = await readInput(file);
  const api = await connect();
  await saveVersion({ name: nameOfInput(file) }, options, () => {
    const request = { body: decodeConfigFile(bytes), message, agentType, fragment, parent, reason };
    return api.post(path`/fleets/${fleet}/configs/${name}/versions`, request);
  });
}

async function importFrom(
  fleet: string,
  name: string,
  idOrName: string,
  options: ConfigOptions & { key?: string; dryRun?: boolean },
): Promise<void> {
  const { key, fragment, message, parent, dryRun, reason } = options;
  const api = await connect();
  const agent = await agentIdOf(api, idOrName);
  const resource = path`/fleets/${fleet}/configs/${name}/actions/import`;
  const request = { agent, key, fragment, message, parent, dryRun, reason };
  if (dryRun) {
    const preview = await api.post<ImportPreviewView>(resource, request);
    return present(options, preview, ({ body }) => printText(body));
  }
  const preview = hint(`configs import ${fleet} ${name} ${agent} --dry-run`);
  const remedy = `get its text with "${preview}", correct that, and save it as a file`;
  await saveVersion({ name: idOrName, remedy }, options, () => api.post(resource, request));
}
