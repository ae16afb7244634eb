import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, createReadStream, fstatSync, openSync, renameSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { signal } from '../../system/processes.js';
import type { Command } from '../../system/tools.js';

export interface Child {
  pid: number;
  exited: Promise<void>;
  /** How it ended, such as "exit code 1". Null while it runs. */
  ending(): string | null;
  /** What this run has logged so far. */
  output(): Promise<string>;
}

const CLEAN_EXIT = 'exit code 0';
const MAX_LOG_BYTES = 10 * 1024 * 1024;
const QUOTED_LINES = 15;
const TOOL_TIMEOUT_MS = 15 * 60_000;

/** Starts a process that logs to a file, is out of reach of Ctrl-C, and ends when this one does. */
export async function spawnLogged(command: Command, logFile: string): Promise<Child> {
  const { file, args, ...identity } = command;
  const log = openLog(logFile);
  const start = fstatSync(log).size;
  const child = spawn(file, args, {
    ...identity,
    cwd: dirname(logFile),
    detached: true,
    stdio: ['ignore', log, log],
  });
  closeSync(log);

  const { pid } = child;
  if (pid === undefined) throw (await once(child, 'error'))[0];

  const dismissWatchdog = startWatchdog(pid);
  let ending: string | null = null;
  const exited = new Promise<void>((resolve) => {
    child.once('exit', (code, signalName) => {
      ending = signalName ?? `exit code ${code}`;
      dismissWatchdog();
      resolve();
    });
  });
  return {
    pid,
    exited,
    ending: () => ending,
    output: () => text(createReadStream(logFile, { start })).catch(() => ''),
  };
}

/** Runs a long command to its end. A failure quotes the end of its output. */
export async function runLogged(
  command: Command,
  logFile: string,
  name = basename(command.file),
): Promise<void> {
  const child = await spawnLogged(command, logFile);
  const timeout = setTimeout(() => signal(-child.pid, 'SIGKILL'), TOOL_TIMEOUT_MS);
  await child.exited;
  clearTimeout(timeout);
  if (child.ending() === CLEAN_EXIT) return;
  throw new Error(`${name} ended with ${child.ending()}. ${quote(logFile, await child.output())}`);
}

export function quote(logFile: string, output: string): string {
  if (output.trim() === '') return `It wrote nothing to ${logFile}.`;
  const lines = output.trim().split('\n').slice(-QUOTED_LINES);
  return [`The end of ${logFile}:`, ...lines.map((line) => `    ${line}`)].join('\n');
}

/**
 * No handler runs on `kill -9`, but the system does close the dead process's pipes. A shell waits
 * on such a pipe, and interrupts the child's group if it closes without a line of dismissal.
 */
function startWatchdog(pid: number): () => void {
  const script = 'read -r dismissal || kill -s INT -- "-$1"';
  const watchdog = spawn('/bin/sh', ['-c', script, 'tidegate-watchdog', String(pid)], {
    cwd: '/',
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  // Losing the watchdog costs little: the next start stops whatever is left over.
  watchdog.on('error', () => {});
  watchdog.stdin.on('error', () => {});
  return () => watchdog.stdin.end('\n');
}

function openLog(logFile: string): number {
  const size = statSync(logFile, { throwIfNoEntry: false })?.size ?? 0;
  if (size > MAX_LOG_BYTES) renameSync(logFile, `${logFile}.old`);
  return openSync(logFile, 'a', 0o600);
}
