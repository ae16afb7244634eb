import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { Ask } from '../adapters/adapter.js';
import { signalGroup } from './group.js';
import { describeExit, quoting } from './last-words.js';
import { SHELL } from './spawn.js';

const MOST_OUTPUT = 8 * 1024 * 1024;
/** Its input closes when the supervisor is killed, and a command that hangs then goes too. */
const WATCHED = [
  'exec 3<&0',
  '(read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 &',
  'exec "$@" </dev/null 3<&-',
].join('\n');

interface Circumstances {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  signal: AbortSignal;
}

/** Runs short commands of `binary`. What one of them starts ends with it. */
export function askerOf(binary: string, { cwd, env, timeoutMs, signal }: Circumstances): Ask {
  return async (args) => {
    signal.throwIfAborted();
    const line = ['-c', WATCHED, 'tidegate', binary, ...args];
    const child = spawn(SHELL, line, { cwd, env, detached: true });
    await once(child, 'spawn');
    const [stdout, stderr] = [gather(child.stdout), gather(child.stderr)];
    const killAll = (): void => signalGroup(child.pid!, 'SIGKILL');
    const giveUp = (): void => {
      killAll();
      child.stdout.destroy();
      child.stderr.destroy();
    };
    let isOverdue = false;
    const timer = setTimeout(() => {
      isOverdue = true;
      giveUp();
    }, timeoutMs);
    signal.addEventListener('abort', giveUp);
    child.once('exit', killAll);
    await once(child, 'close');
    clearTimeout(timer);
    signal.removeEventListener('abort', giveUp);
    signal.throwIfAborted();

    if (child.exitCode === 0) return { stdout: stdout(), stderr: stderr() };
    const words = `${stdout()}\n${stderr()}`.trim();
    if (isOverdue) {
      const sentence = `It gave no answer within ${timeoutMs / 1000}s (--validate-timeout)`;
      throw new Error(quoting(sentence, words));
    }
    throw new Error(words || `It ${describeExit(child.exitCode, child.signalCode)}.`);
  };
}

function gather(stream: Readable): () => string {
  let text = '';
  stream.setEncoding('utf8').on('data', (chunk: string) => {
    if (text.length < MOST_OUTPUT) text += chunk;
  });
  return () => text;
}
