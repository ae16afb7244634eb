import { readFile } from 'node:fs/promises';
import { openingLine, opensAsToml } from '../../domain/config/opening.js';
import type { Adapter, ConfigSet } from './adapter.js';
import { inventoryOf, versionIn } from './answers.js';
import { pickFlags } from './pick-flags.js';

const KINDS = ['sources', 'transforms', 'sinks'];

const VALIDATOR_FLAGS = {
  withValue: ['--config-dir', '-C', '--config-json', '--config-toml', '--config-yaml'],
  switches: ['--dangerously-allow-env-var-interpolation'],
};

export const vector: Adapter = {
  name: 'vector',
  runArgs: (config) => fileArgs(config, ['--config']),
  async validate(config, ask, agentArgs = []) {
    const flags = [...(await fileArgs(config, [])), ...pickFlags(agentArgs, VALIDATOR_FLAGS)];
    // The environment checks build every sink and call its backend, so an outage would refuse
    // the very config that routes around it.
    await ask(['validate', '--no-environment', ...flags]);
  },
  reloadSignal: 'SIGHUP',
  // Not a `readyLine`: sources take their ports only afterwards, and end Vector if they cannot.
  reloadedLine: /Vector has reloaded\./,
  needsRestartLine: /non-reloadable global options|Global options can't be changed/,
  reloadFailedLine: /Reload was not successful\.|Failed to load config files, reload aborted\./,
  version: async (ask) => versionIn(await ask(['--version'])),
  async components(ask) {
    const { stdout } = await ask(['list', '--format', 'json']);
    const listed = JSON.parse(stdout) as Record<string, string[] | undefined>;
    return inventoryOf(KINDS, (kind) => listed[kind] ?? []);
  },
};

/** Vector goes by the extension, but `--config-path` keeps its name whatever is deployed. */
async function fileArgs({ files }: ConfigSet, plainFlag: string[]): Promise<string[]> {
  const args = files.map(async (file) => {
    const format = await formatOf(file);
    const fitsName = file.replace(/\.yml$/, '.yaml').endsWith(`.${format}`);
    return fitsName ? [...plainFlag, file] : [`--config-${format}`, file];
  });
  return (await Promise.all(args)).flat();
}

async function formatOf(file: string): Promise<'json' | 'toml' | 'yaml'> {
  const body = await readFile(file, 'utf8');
  const opening = openingLine(body);
  if (opensAsToml(body) || (opening === '' && file.endsWith('.toml'))) return 'toml';
  return opening.startsWith('{') && file.endsWith('.json') ? 'json' : 'yaml';
}
