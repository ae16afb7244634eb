import { readFile } from 'node:fs/promises';
import { basename } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { openingLine } from '../../domain/config/opening.js';
import type { Adapter, ConfigSet } from './adapter.js';
import { inventoryOf, versionIn } from './answers.js';

const KINDS = ['inputs', 'processors', 'filters', 'outputs'];

/** The name column is 24 wide, and a name that fills it runs straight into its description. */
const PLUGIN_NAME = /(?<=^ {2})\w{1,24}/gm;

/**
 * It is restarted. A hot reload stops the whole pipeline too, but it waits without end for an
 * output that is down, and the config itself can switch off both the reload and its log lines.
 */
export const fluentBit: Adapter = {
  name: 'fluent-bit',
  runArgs: (config) => ['--config', entryFile(config)],
  async validate(config, ask, agentArgs = []) {
    const file = entryFile(config);
    await assertFormatFitsName(file);
    await ask(['--dry-run', '--config', file, ...agentArgs]);
  },
  assertIncludes(mainBody, offeredNames, agentArgs) {
    // A file that it includes may include others, or match them by a wildcard.
    if (/^\s*(?:@INCLUDE\s|includes:)/im.test(mainBody)) return;
    const named = [mainBody, ...agentArgs].join('\n');
    if (offeredNames.some((name) => named.includes(name))) return;
    throw new Error(
      "Fluent Bit reads only the host's own config, which includes no file of this bundle. " +
        "Include them there, or give the bundle's main entry the name of --config-path.",
    );
  },
  version: async (ask) => versionIn(await ask(['--version'])),
  async components(ask) {
    // `--help-json` leaves out the processors before 4.0.
    const help = stripVTControlCharacters((await ask(['--help'])).stdout);
    const sections = help.toLowerCase().split(/\r?\n(?=\S)/);
    return inventoryOf(KINDS, (kind) => {
      const section = sections.find((text) => text.startsWith(kind));
      return section?.match(PLUGIN_NAME) ?? [];
    });
  },
};

/** Fluent Bit takes one file, which has to include the others. */
function entryFile({ main, files }: ConfigSet): string {
  const [only, ...others] = files;
  if (files.includes(main)) return main;
  if (only && others.length === 0) return only;
  throw new Error(
    `Fluent Bit reads one file, which includes the others, and "${basename(main)}" is neither ` +
      "in the bundle nor on the host. Give the bundle's main entry that key.",
  );
}

/** Fluent Bit picks its parser by the extension, and then only complains of indentation. */
async function assertFormatFitsName(file: string): Promise<void> {
  const opening = openingLine(await readFile(file, 'utf8'));
  const isClassic = /^[[@]/.test(opening);
  const isReadAsClassic = !/\.ya?ml$/i.test(file);
  if (opening === '' || isClassic === isReadAsClassic) return;
  const [format, extension] = isClassic ? ['the classic format', '.conf'] : ['YAML', '.yaml'];
  throw new Error(
    `This config is in ${format}, which Fluent Bit does not read from "${basename(file)}". ` +
      `Convert it, or end the supervisor's --config-path in ${extension}.`,
  );
}
