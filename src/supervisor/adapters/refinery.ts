import { readFile } from 'node:fs/promises';
import type { Adapter, ConfigSet } from './adapter.js';
import { versionIn } from './answers.js';

/** A section that only rules have, as a key in YAML or JSON, or a key or table in TOML. */
const RULES_SECTION = /(?:^\uFEFF?|[{,])[ \t[]*["']?(?:RulesVersion|Samplers)["']?[ \t]*[:=.\]]/m;
const COMMENT_LINE = /^[ \t]*#.*/gm;

/**
 * It is restarted. No signal reloads it, and its own polling skips some settings and does not
 * say when it has taken a change.
 */
export const refinery: Adapter = {
  name: 'refinery',
  runArgs: configFlags,
  async validate(config, ask, agentArgs = []) {
    await ask(['--validate', ...(await configFlags(config)), ...agentArgs]);
  },
  // It stays up without its port.
  startFailedLine: /failed to ListenAndServe/,
  version: async (ask) => versionIn(await ask(['--version'])),
  components: () => Promise.resolve(undefined),
};

/** For a half that the files lack, Refinery falls back on its environment and its default path. */
async function configFlags({ files }: ConfigSet): Promise<string[]> {
  const flags = files.map(async (file) => [
    (await holdsRules(file)) ? '--rules_config' : '--config',
    file,
  ]);
  return (await Promise.all(flags)).flat();
}

async function holdsRules(file: string): Promise<boolean> {
  const body = await readFile(file, 'utf8');
  return RULES_SECTION.test(body.replace(COMMENT_LINE, ''));
}
