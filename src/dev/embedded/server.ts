import { join } from 'node:path';
import { conflict, DomainError, messageOf } from '../../domain/errors.js';
import { type Child, quote, spawnLogged } from './child.js';
import { readIfPresent, writePrivate } from '../../system/files.js';
import { pollUntil } from './poll.js';
import { birthOf, listProcesses, signal } from '../../system/processes.js';
import type { EmbeddedService, Surroundings } from './service.js';
import type { Command } from '../../system/tools.js';

/** Where a server lives, and how its processes are told from all others on the machine. */
export interface ServerHome {
  name: string;
  folder: string;
  isMainProcess(command: string): boolean;
  /** For processes that the server forks, which can outlive it. */
  isHelperProcess?(command: string): boolean;
}

const READY_TIMEOUT_MS = 120_000;
const GRACE_MS = 5000;
const KILL_TIMEOUT_MS = 10_000;
const PORT_TAKEN = /address already in use/i;

/** Starts a server and repeats `assertReady` until it passes. A failed start leaves nothing. */
export async function startServer(
  home: ServerHome,
  command: Command,
  assertReady: (child: Child) => Promise<void>,
): Promise<Omit<EmbeddedService, 'source'>> {
  const child = await spawnLogged(command, logFileOf(home));
  let stopping: Promise<void> | undefined;
  const stop = (): Promise<void> => (stopping ??= stopChild(home, child));
  try {
    await writePrivate(pidFileOf(home), `${child.pid}\n`);
    await untilReady(home, child, assertReady);
  } catch (error) {
    await stop();
    throw error;
  }
  return { pid: child.pid, exited: child.exited, stop };
}

/** Stops what a killed run left in this folder. A recorded pid alone is no proof: pids recur. */
export async function stopLeftovers(home: ServerHome, { say }: Surroundings): Promise<void> {
  const recordedPid = await recordedPidOf(home);
  if (recordedPid === null) return;
  const recorded = (await listProcesses()).find(({ pid }) => pid === recordedPid);
  if (recorded && home.isMainProcess(recorded.command)) {
    say(`stopping the ${home.name} that an earlier run left behind (pid ${recordedPid})`);
    await interruptThenKill(home, recordedPid);
  }
  await killHelpers(home);
}

async function untilReady(
  home: ServerHome,
  child: Child,
  assertReady: (child: Child) => Promise<void>,
): Promise<void> {
  let obstacle = '';
  const settled = await pollUntil(async () => {
    if (child.ending() !== null) return true;
    try {
      await assertReady(child);
      return true;
    } catch (error) {
      obstacle = messageOf(error);
      return false;
    }
  }, READY_TIMEOUT_MS);
  if (settled && child.ending() === null) return;

  const output = await child.output();
  const cause = settled
    ? `ended with ${child.ending()} before it was ready`
    : `was not ready after ${READY_TIMEOUT_MS / 1000} s (${obstacle})`;
  throw new DomainError({
    kind: 'unavailable',
    code: PORT_TAKEN.test(output) ? 'port_lost' : 'embedded_start_failed',
    message: `${home.name} ${cause}. ${quote(logFileOf(home), output)}\n`,
    remedy: 'Fix what the log names, or start afresh with another --data-dir.',
  });
}

async function stopChild(home: ServerHome, child: Child): Promise<void> {
  if (child.ending() === null) await interruptThenKill(home, child.pid);
  await child.exited;
  // After a crash, a successor may run in this folder. The helpers are then its own.
  const recordedPid = await recordedPidOf(home);
  if (recordedPid === null || recordedPid === child.pid) await killHelpers(home);
}

async function interruptThenKill(home: ServerHome, pid: number): Promise<void> {
  const birth = await birthOf(pid);
  if (birth === null) return;
  const isGone = async (): Promise<boolean> => (await birthOf(pid)) !== birth;
  signal(pid, 'SIGINT');
  if (await pollUntil(isGone, GRACE_MS)) return;
  signal(pid, 'SIGKILL');
  if (!(await pollUntil(isGone, KILL_TIMEOUT_MS))) throw unkillable(home, pid);
}

async function killHelpers(home: ServerHome): Promise<void> {
  if (!home.isHelperProcess) return;
  const helpers = (await listProcesses()).filter(({ command }) => home.isHelperProcess?.(command));
  for (const { pid } of helpers) signal(pid, 'SIGKILL');
  for (const { pid } of helpers) {
    const isGone = async (): Promise<boolean> => (await birthOf(pid)) === null;
    if (!(await pollUntil(isGone, KILL_TIMEOUT_MS))) throw unkillable(home, pid);
  }
}

function unkillable(home: ServerHome, pid: number): DomainError {
  return conflict(
    'embedded_stop_failed',
    `${home.name} (pid ${pid}) still runs after being killed.`,
    `Check that the disk holding ${home.folder} responds, then try again.`,
  );
}

async function recordedPidOf(home: ServerHome): Promise<number | null> {
  // A run under sudo can leave a record that this user may replace but not read.
  const text = await readIfPresent(pidFileOf(home)).catch(() => null);
  return text === null ? null : Number(text);
}

function pidFileOf(home: ServerHome): string {
  return join(home.folder, 'server.pid');
}

function logFileOf(home: ServerHome): string {
  return join(home.folder, 'server.log');
}
