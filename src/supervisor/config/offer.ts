import { basename } from 'node:path';
import type { ConfigFile } from '../../opamp/messages.js';
import { DRAFT_SUFFIX } from '../files.js';

/** A file beside `--config-path`, or that file itself. */
export interface OfferedFile {
  name: string;
  body: Buffer;
}

/** The protocol also lets a lone entry go without a key. */
const LONE_KEY = /^(tidegate\.(yaml|toml|conf))?$/;
/** No bundle can have such a key, so the server added it: the export tap. */
const ADDED_KEY = /^~/;
const FILE_NAME = /^(?!\.\.?$)[^/\\\p{Cc}]{1,200}$/u;

/** The files that an offer asks for, in merge order. None returns the host to its local config. */
export function filesOf(entries: ConfigFile[], configPath: string): OfferedFile[] {
  if (entries.length === 1 && entries[0]?.body.length === 0) return [];
  const isLone = entries.filter(({ key }) => !ADDED_KEY.test(key)).length === 1;
  return entries
    .toSorted((left, right) => Buffer.compare(Buffer.from(left.key), Buffer.from(right.key)))
    .map(({ key, body }) => ({
      name: isLone && LONE_KEY.test(key) ? basename(configPath) : fileNameOf(key),
      body,
    }));
}

function fileNameOf(key: string): string {
  if (FILE_NAME.test(key) && !key.endsWith(DRAFT_SUFFIX)) return key;
  throw new Error(
    `The key ${JSON.stringify(key.slice(0, 200))} is not a plain file name. ` +
      'Give each entry of the bundle a key without a path.',
  );
}
