import type { Command } from 'commander';
import type { VersionView } from '../api/views/version.js';
import { counted } from '../domain/text.js';
import { Failure } from './errors.js';
import { printFinding } from './findings.js';
import { hint } from './hint.js';
import type { ChangeOptions } from './options.js';
import { present, print } from './output.js';
import { detailsOf } from './report.js';
import { say } from './say.js';

export interface SaveOptions extends ChangeOptions {
  message?: string;
  parent?: string;
}

interface Source {
  /** What the findings' lines belong to. */
  name: string;
  /** What to do about errors in it. */
  remedy?: string;
}

const FAULTS_IN_THE_TEXT = ['invalid_config', 'invalid_encoding'];

export function withSaveOptions(command: Command): Command {
  return command
    .option('-m, --message <text>', 'what this version changes')
    .option('--parent <version>', 'refuse to save unless this is still the latest version');
}

/** Runs a request that saves a version, and tells of its errors or its notes. */
export async function saveVersion(
  source: Source,
  options: SaveOptions,
  request: () => Promise<VersionView>,
): Promise<void> {
  let version: VersionView;
  try {
    version = await request();
  } catch (error) {
    const { code, errors } = detailsOf(error);
    if (!FAULTS_IN_THE_TEXT.includes(code ?? '') || errors.length === 0) throw error;
    for (const each of errors) printFinding(each.file ?? source.name, 'error', each);
    const remedy = code === 'invalid_encoding' ? 'convert it to UTF-8' : 'correct it';
    throw new Failure(`${source.name} has ${counted(errors.length, 'error')}, and was not saved.`, [
      source.remedy ?? `${remedy}, and save it again`,
    ]);
  }

  const { id, fleet, name, notes, fragment, requirements } = version;
  for (const note of notes) printFinding(note.file ?? source.name, 'note', note);
  if (requirements.cause) say.warn(`its build requirements are unknown: ${requirements.cause}`);
  const saved = `${fleet}/${name}${fragment ? ' as a fragment' : ''}`;
  say.done(`saved ${saved}; no agent has this version yet`);
  present(options, version, () => print(id));
  if (fragment)
    say.next(`put it in a bundle with "${hint(`bundles save ${fleet} NAME KEY=${name}`)}"`);
  else say.next(`roll it out with "${hint(`rollouts start ${fleet} ${id} --wait`)}"`);
}
