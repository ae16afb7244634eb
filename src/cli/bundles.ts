import type { Command } from 'commander';
import type { ConfigView, VersionView } from '../api/views/version.js';
import { path, type Api } from './client.js';
import { connect } from './connect.js';
import { Misuse } from './errors.js';
import { changeCommand } from './options.js';
import { saveVersion, withSaveOptions, type SaveOptions } from './saving.js';
import { addListCommands } from './version-lists.js';
import { addVersionCommands } from './versions.js';

interface Contents {
  entries: { key: string; config: string }[];
  partial?: boolean;
}

export function addBundleCommands(program: Command): void {
  const bundles = program.command('bundles').description('Ship several configs as one version.');

  withSaveOptions(
    changeCommand(bundles, 'save', "Save a bundle, with each config's latest version."),
  )
    .argument('<fleet>')
    .argument('<name>')
    .argument('[entries...]', 'each as KEY=CONFIG, such as 10-base.yaml=base (default: as before)')
    .option('--partial', "the agent's host has the rest of the config")
    .option('--no-partial', 'the bundle is the whole config, though it was partial before')
    .action(save);
  addListCommands(bundles, 'bundle');
  addVersionCommands(bundles, 'bundle');
}

async function save(
  fleet: string,
  name: string,
  written: string[],
  options: SaveOptions & { partial?: boolean },
): Promise<void> {
  const { message, parent, partial, reason } = options;
  const entries = written.map(parseEntry);
  const api = await connect();
  const resource = path`/fleets/${fleet}/bundles/${name}`;
  const contents: Contents =
    entries.length > 0 ? { entries } : await presentContents(api, resource);
  const request = { ...contents, partial: partial ?? contents.partial, message, parent, reason };
  await saveVersion({ name: `Bundle ${name}` }, options, () =>
    api.post(`${resource}/versions`, request),
  );
}

function parseEntry(text: string): Contents['entries'][number] {
  const [, key, config] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (key && config) return { key, config };
  throw new Misuse(`"${text}" is no entry. Write it as KEY=CONFIG, such as 10-base.yaml=base.`);
}

async function presentContents(api: Api, resource: string): Promise<Contents> {
  const bundle = await api.find<ConfigView>(resource);
  if (!bundle) throw new Misuse('A new bundle needs entries. Name each as KEY=CONFIG.');
  const { entries, partial } = await api.get<VersionView>(path`/versions/${bundle.current}`);
  return { entries: entries.map(({ key, config }) => ({ key, config })), partial };
}
