import { readdirSync, readFileSync } from 'node:fs';
import { hasCode } from './files.js';
import { outputOf } from './tools.js';

export interface RunningProcess {
  pid: number;
  command: string;
}

// Slim Linux images have no ps, and macOS has no /proc.
const HAS_PROC = process.platform === 'linux';

// Positions in /proc/<pid>/stat, counted from the field after the program's name.
const STATE = 0;
const THREAD_COUNT = 17;
const START_TIME = 19;

/**
 * Names one life of a pid, so that a later process with the same number is told apart.
 * Null once the process has ended, even if nobody has reaped it.
 */
export async function birthOf(pid: number): Promise<string | null> {
  if (!HAS_PROC) {
    const line = await ps('-o', 'stat=,lstart=', '-p', String(pid)).catch(() => '');
    return /^\s*[^Z\s]\S*\s+(.*\S)/.exec(line)?.[1] ?? null;
  }
  const stat = readProc(`${pid}/stat`);
  if (stat === '') return null;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  // Until its last thread is gone, a zombie still holds its files and ports.
  if (fields[STATE] === 'Z' && Number(fields[THREAD_COUNT]) <= 1) return null;
  return `${readProc('sys/kernel/random/boot_id').trim()}/${fields[START_TIME]}`;
}

export async function listProcesses(): Promise<RunningProcess[]> {
  if (HAS_PROC) {
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name))
      .map((name) => ({
        pid: Number(name),
        command: readProc(`${name}/cmdline`).replaceAll('\0', ' ').trim(),
      }));
  }
  const table = await ps('-axww', '-o', 'pid=,command=');
  return [...table.matchAll(/^ *(\d+) +(.*\S)/gm)].map(([, pid, command = '']) => ({
    pid: Number(pid),
    command,
  }));
}

/** Signals a process, or a group by its negative id, unless it is already gone. */
export function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (!hasCode(error, 'ESRCH')) throw error;
  }
}

function readProc(path: string): string {
  try {
    return readFileSync(`/proc/${path}`, 'utf8');
  } catch {
    return '';
  }
}

function ps(...args: string[]): Promise<string> {
  return outputOf({ file: '/bin/ps', args, env: { LC_ALL: 'en_US.UTF-8', TZ: 'UTC' } });
}
