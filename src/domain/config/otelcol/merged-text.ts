import { invalid } from '../../errors.js';
import type { ConfigFile } from '../dialect.js';
import type { ConfigLimits } from '../limits.js';
import { mergeRoots } from './merge.js';
import { readSources } from './sources.js';
import { writeYaml } from './write.js';

/** What the supervisor would make of the entries, as one text for an agent that takes only one. */
export function mergeCollectorFiles(files: ConfigFile[], limits: ConfigLimits): string {
  const { sources, errors } = readSources(files, limits);
  const [unread] = errors;
  if (unread) {
    const message = `In ${unread.file}: ${unread.message}`;
    throw invalid('invalid_config', message, 'Correct that entry, and save it again.', errors);
  }
  return writeYaml(mergeRoots(sources.map(({ root }) => root)));
}
