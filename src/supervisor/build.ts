import { stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { messageOf } from '../domain/errors.js';
import type { ComponentInventory } from '../opamp/messages.js';
import { askerOf } from './process/ask.js';
import { lastWords } from './process/last-words.js';
import type { Settings } from './settings.js';

const ASK_AGAIN_MS = 60_000;

/** A binary, and what it says about itself. */
export interface Build {
  path: string;
  /** Changes when the file does. */
  stamp: string;
  version: string | undefined;
  /** Why it gave no version, if it failed to. */
  fault?: string;
  components: ComponentInventory | undefined;
  /** When to ask again, after a question that failed: the host may only have been busy. */
  doubtfulAt?: number;
}

export async function stampOf(path: string): Promise<string> {
  const { ino, size, mtimeMs, ctimeMs } = await stat(path);
  return [path, ino, size, mtimeMs, ctimeMs].join(':');
}

export async function inspect(
  path: string,
  { adapter, binary, configPath, env, validateMs }: Settings,
  signal: AbortSignal,
): Promise<Build> {
  const stamp = await stampOf(path);
  // The host's binary is asked before the agent first starts, which must not wait for long.
  const timeoutMs = path === binary ? Math.ceil(validateMs / 3) : validateMs;
  const ask = askerOf(path, { cwd: dirname(configPath), env, timeoutMs, signal });
  let fault: string | undefined;
  let doubtfulAt: number | undefined;
  const unanswered = (): undefined => {
    doubtfulAt = performance.now() + ASK_AGAIN_MS;
    return undefined;
  };
  const [version, components] = await Promise.all([
    adapter.version(ask).catch((error) => {
      fault = lastWords(messageOf(error), [dirname(path)]);
      return unanswered();
    }),
    adapter.components(ask).catch(unanswered),
  ]);
  signal.throwIfAborted();
  return { path, stamp, version, fault, components, doubtfulAt };
}
