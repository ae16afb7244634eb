import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../domain/errors.js';
import type { ComponentInventory } from '../opamp/messages.js';
import { askerOf } from './process/ask.js';
import { lastWords } from './process/last-words.js';
import type { Settings } from './settings.js';

/** A binary, and what it says about itself. */
export interface Build {
  path: string;
  /** Changes when the file does. */
  stamp: string;
  version: string | undefined;
  /** Why it gave no version, if it failed to. */
  fault?: string;
  components: ComponentInventory | undefined;
}

export async function stampOf(path: string): Promise<string> {
  const { ino, size, mtimeMs, ctimeMs } = await stat(path);
  return [path, ino, size, mtimeMs, ctimeMs].join(':');
}

export async function inspect(
  path: string,
  { adapter, configPath, env, validateMs: timeoutMs }: Settings,
  signal: AbortSignal,
): Promise<Build> {
  const stamp = await stampOf(path);
  const ask = askerOf(path, { cwd: dirname(configPath), env, timeoutMs, signal });
  let fault: string | undefined;
  const [version, components] = await Promise.all([
    adapter.version(ask).catch((error) => {
      fault = lastWords(messageOf(error), [dirname(path)]);
      return undefined;
    }),
    adapter.components(ask).catch(() => undefined),
  ]);
  signal.throwIfAborted();
  return { path, stamp, version, fault, components };
}
