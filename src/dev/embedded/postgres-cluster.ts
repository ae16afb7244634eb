import { randomBytes } from 'node:crypto';
import { mkdtemp, readdir, readlink, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { conflict } from '../../domain/errors.js';
import { runLogged } from './child.js';
import { readIfPresent, removeTree, writePrivate } from '../../system/files.js';
import { type Account, handOver } from './postgres-account.js';
import { listProcesses } from '../../system/processes.js';

export const SUPERUSER = 'tidegate';

const DRAFT_PREFIX = 'initdb-';
const STATUS_LINE = 7;

export function clusterIn(folder: string): string {
  return join(folder, 'data');
}

/** The major version that the data needs, or null if there is no data yet. */
export async function majorOf(folder: string): Promise<number | null> {
  const version = await readIfPresent(join(clusterIn(folder), 'PG_VERSION'));
  return version === null ? null : Number.parseInt(version, 10);
}

/**
 * Postgres puts this name in the title of every process it forks. It comes from the inode, so it
 * follows a directory that is moved, and differs for a copy.
 */
export async function clusterNameOf(folder: string): Promise<string> {
  const { dev, ino } = await stat(clusterIn(folder), { bigint: true });
  return `tidegate-${dev}-${ino}`;
}

/** Runs initdb in a draft folder, so that the data directory is either whole or absent. */
export async function createCluster(
  folder: string,
  binFolder: string,
  account: Account,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  const abandoned = (await readdir(folder)).filter((name) => name.startsWith(DRAFT_PREFIX));
  for (const name of abandoned) await removeTree(join(folder, name));

  const password = randomBytes(24).toString('hex');
  const draft = await mkdtemp(join(folder, DRAFT_PREFIX));
  try {
    await writePrivate(passwordFileIn(draft), password);
    await handOver(draft, account.owner);
    const args = [
      `--pgdata=${clusterIn(draft)}`,
      `--username=${SUPERUSER}`,
      `--pwfile=${passwordFileIn(draft)}`,
      '--auth=scram-sha-256',
      '--encoding=UTF8',
      '--locale=C',
    ];
    const initdb = account.run({ file: join(binFolder, 'initdb'), args, env });
    await runLogged(initdb, join(folder, 'initdb.log'), 'initdb');
    await writePrivate(passwordFileIn(folder), password);
    await rename(clusterIn(draft), clusterIn(folder));
  } finally {
    await removeTree(draft);
  }
}

export async function readPassword(folder: string): Promise<string> {
  const password = (await readIfPresent(passwordFileIn(folder)))?.trim();
  if (password) return password;
  throw conflict(
    'embedded_password_missing',
    `The embedded Postgres's password, kept in ${passwordFileIn(folder)}, is gone.`,
    'Restore that file, or start afresh with another --data-dir.',
  );
}

/**
 * Postgres trusts any living pid in postmaster.pid, even a zombie or an unrelated program that got
 * the same number. Call this once Tidegate's own processes are gone from the directory.
 */
export async function clearStaleLock(folder: string): Promise<void> {
  const { pid } = await readPostmasterFile(folder);
  if (pid === 0 || !(await isStartedByHand(pid, folder))) {
    await rm(postmasterFileIn(folder), { force: true });
    return;
  }
  throw conflict(
    'data_dir_in_use',
    `A Postgres that Tidegate did not start (pid ${pid}) is using ${clusterIn(folder)}.`,
    `Stop it with "kill -INT ${pid}", or point DATABASE_URL at it.`,
  );
}

export async function readPostmasterFile(folder: string): Promise<{ pid: number; ready: boolean }> {
  const lines = ((await readIfPresent(postmasterFileIn(folder))) ?? '').split('\n');
  // A single-user backend writes its pid negated.
  const pid = Math.abs(Number(lines[0])) || 0;
  return { pid, ready: lines[STATUS_LINE]?.trim() === 'ready' };
}

async function isStartedByHand(pid: number, folder: string): Promise<boolean> {
  const command = (await listProcesses()).find((other) => other.pid === pid)?.command ?? '';
  if (!/(^|\/)(postgres|postmaster)( |$)/.test(command)) return false;
  const workingDir = await readlink(`/proc/${pid}/cwd`).catch(() => null);
  if (workingDir !== null) return workingDir === clusterIn(folder);
  // In doubt, refuse: two servers on one directory would destroy it.
  return !command.includes('cluster_name=tidegate-');
}

function passwordFileIn(folder: string): string {
  return join(folder, 'password');
}

function postmasterFileIn(folder: string): string {
  return join(clusterIn(folder), 'postmaster.pid');
}
