import type { Adapter, Ask, ConfigSet } from './adapter.js';
import { inventoryOf, versionIn } from './answers.js';
import { pickFlags } from './pick-flags.js';

const KINDS = ['inputs', 'outputs', 'processors', 'aggregators', 'secretstores'];

/** The 1.x releases that brought these subcommands. */
const PLUGINS_SINCE = 28;
const CONFIG_CHECK_SINCE = 32;

const VALIDATOR_FLAGS = {
  withValue: ['--config', '--config-directory'],
  switches: ['--strict-env-handling', '--non-strict-env-handling'],
};

/**
 * It is restarted. On SIGHUP it stops every plugin too, and nothing tells when its last flush is
 * over and the new config has had its try.
 */
export const telegraf: Adapter = {
  name: 'telegraf',
  runArgs: configFlags,
  async validate(config, ask, agentArgs = []) {
    const flags = [...configFlags(config), ...pickFlags(agentArgs, VALIDATOR_FLAGS)];
    if (await mayPredate(CONFIG_CHECK_SINCE, ask)) await loadWithoutInputs(flags, ask);
    else await ask(['config', 'check', ...flags]);
  },
  // It would idle for 15 seconds, which passes for health, before it tries once more and exits.
  startFailedLine: /Failed to connect to \[.*\], retrying in/,
  version,
  async components(ask) {
    // Older releases list only inputs and outputs, so every processor would count as missing.
    if (await mayPredate(PLUGINS_SINCE, ask)) return undefined;
    const lines = (await ask(['plugins'])).stdout.split(/\r?\n/);
    return inventoryOf(KINDS, (kind) =>
      lines
        .filter((line) => line.startsWith(`${kind}.`))
        .map((line) => line.slice(kind.length + 1)),
    );
  },
};

function configFlags({ files }: ConfigSet): string[] {
  return files.flatMap((file) => ['--config', file]);
}

async function version(ask: Ask): Promise<string | undefined> {
  return versionIn(await ask(['--version']));
}

/**
 * True as well if it gives no version. Trying a subcommand is not safe: an old release ignores one
 * that it lacks, and starts to run.
 */
async function mayPredate(minor: number, ask: Ask): Promise<boolean> {
  const [major, ownMinor] = (await version(ask).catch(() => undefined))?.split('.') ?? [];
  return major === undefined || (major === '1' && Number(ownMinor) < minor);
}

/**
 * `--test` really runs inputs, which would take the running agent's ports and queued messages.
 * With all of them filtered out, Telegraf loads the rest and then stops for want of an input.
 */
async function loadWithoutInputs(flags: string[], ask: Ask): Promise<void> {
  try {
    await ask(['--test', '--quiet', '--input-filter', 'none', ...flags]);
  } catch (error) {
    if (!String(error).includes('no inputs found')) throw error;
  }
}
