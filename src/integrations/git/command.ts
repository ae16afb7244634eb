import { spawn, type ChildProcess } from 'node:child_process';
import type { Writable } from 'node:stream';
import { DomainError } from '../../domain/errors.js';

const MOST_STDERR = 4000;

export interface Invocation {
  cwd: string;
  /** All that it gets of an environment, besides what `runGit` adds. */
  env?: NodeJS.ProcessEnv;
  config?: Record<string, string>;
  /** Readable on descriptor 3, and so in neither its arguments, its environment nor a file. */
  secret?: string;
  signal?: AbortSignal;
}

/** Answers what it printed. No setting of the machine or of its user has a say. */
export function runGit(args: string[], invocation: Invocation): Promise<string> {
  const { cwd, secret, signal } = invocation;
  signal?.throwIfAborted();
  // In a group of its own, so that its helpers end with it.
  const child = spawn('git', args, {
    cwd,
    env: environmentOf(invocation),
    stdio: ['ignore', 'pipe', 'pipe', secret === undefined ? 'ignore' : 'pipe'],
    detached: true,
  });
  (child.stdio[3] as Writable | null)?.on('error', () => undefined).end(secret);

  const output: Buffer[] = [];
  let complaints = '';
  child.stdout?.on('data', (chunk: Buffer) => output.push(chunk));
  child.stderr?.setEncoding('utf8').on('data', (text: string) => {
    if (complaints.length < MOST_STDERR) complaints += text;
  });
  const stop = (): void => killGroup(child);
  signal?.addEventListener('abort', stop);

  return new Promise<string>((resolve, reject) => {
    child.on('error', (error) => reject(cannotStart(error)));
    child.on('close', (code) => {
      if (code === 0) resolve(Buffer.concat(output).toString());
      else reject(new Error(complaints));
    });
  }).finally(() => signal?.removeEventListener('abort', stop));
}

function environmentOf({ env, config = {} }: Invocation): NodeJS.ProcessEnv {
  const settings = Object.entries({ 'core.fsmonitor': 'false', ...config });
  const numbered = settings.flatMap(([key, value], index): [string, string][] => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return {
    PATH: process.env.PATH,
    LC_ALL: 'C',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_TERMINAL_PROMPT: '0',
    GIT_OPTIONAL_LOCKS: '0',
    GIT_CONFIG_COUNT: String(settings.length),
    ...Object.fromEntries(numbered),
    ...env,
  };
}

function killGroup({ pid }: ChildProcess): void {
  try {
    if (pid !== undefined) process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}

function cannotStart(error: NodeJS.ErrnoException): DomainError {
  return new DomainError({
    kind: 'unavailable',
    code: 'git_missing',
    message: `The git program cannot be started (${error.code}).`,
    remedy: "Install Git 2.37 or later, and put it on the worker's PATH.",
  });
}
