import { readFile, readlink, realpath } from 'node:fs/promises';
import { basename, resolve } from 'node:path';
import { birthOf, listProcesses } from '../../system/processes.js';
import type { UpdaterSettings } from './settings.js';
import { findConfig, type User } from './storage.js';

/** What Linux adds to the name of a running program whose file has been replaced. */
const REPLACED = ' (deleted)';
const SUBCOMMANDS = ['validate', 'print-config'];

/** A process that the upstream supervisor has started. It writes no pid file, so /proc must tell. */
export interface Collector {
  pid: number;
  /** Differs from that of any other process, also after a reboot. */
  life: string;
  user: User;
  cwd: string;
  /** From the first `--config` on. */
  args: string[];
  runsBinary: boolean;
  /** Its file has been replaced since it started. */
  isReplaced: boolean;
}

/** The processes that run on the supervisor's config. */
export async function findCollectors(settings: UpdaterSettings): Promise<Collector[]> {
  const { path, owner } = await findConfig(settings.storage);
  const [config, binary] = await Promise.all([realpath(path), realpath(settings.binary)]);
  const suspects = (await listProcesses()).filter(({ command }) =>
    command.includes(basename(path)),
  );
  // A process can end while it is looked at.
  const found = await Promise.all(
    suspects.map(({ pid }) => describe(pid, config, binary).catch(() => undefined)),
  );
  // Anyone can start a process with such arguments, but not under these users.
  return found.filter((each) => each !== undefined).filter(({ user }) => isRootOr(user, owner));
}

/** Undefined if none runs. Rejects if the supervisor evidently runs another file. */
export async function findCollector(settings: UpdaterSettings): Promise<Collector | undefined> {
  const collectors = await findCollectors(settings);
  const collector = collectors.find(({ runsBinary }) => runsBinary);
  if (collector || collectors.length === 0) return collector;
  throw new Error(
    "The supervisor runs another file than the updater's --binary. Set it to agent.executable.",
  );
}

export async function isRunning({ pid, life }: Pick<Collector, 'pid' | 'life'>): Promise<boolean> {
  return (await birthOf(pid)) === life;
}

/** Undefined if the process has ended, or hides it. */
export async function environmentOf({ pid }: Collector): Promise<NodeJS.ProcessEnv | undefined> {
  const variables = await readList(`/proc/${pid}/environ`).catch(() => []);
  const pairs = variables.map((each) => each.split(/=(.*)/s, 2) as [string, string]);
  return pairs.length > 0 ? Object.fromEntries(pairs) : undefined;
}

async function describe(
  pid: number,
  config: string,
  binary: string,
): Promise<Collector | undefined> {
  const life = await birthOf(pid);
  const words = await readList(`/proc/${pid}/cmdline`);
  const cwd = await readlink(`/proc/${pid}/cwd`).catch(() => '/');
  const fileOf = (word = ''): Promise<string> => realpath(resolve(cwd, word)).catch(() => '');

  const at = words.indexOf('--config');
  if (life === null || at < 1 || (await fileOf(words[at + 1])) !== config) return undefined;
  const before = words.slice(0, at);
  if (before.some((word) => SUBCOMMANDS.includes(word))) return undefined;

  const program = await readlink(`/proc/${pid}/exe`).catch(() => '');
  // A script's name comes after its interpreter's.
  const files = [program.replace(REPLACED, ''), ...(await Promise.all(before.map(fileOf)))];
  return {
    pid,
    life,
    user: await userOf(pid),
    cwd,
    args: words.slice(at),
    runsBinary: files.includes(binary),
    isReplaced: program.endsWith(REPLACED),
  };
}

/** The real ids, which a setuid program does not change. */
async function userOf(pid: number): Promise<User> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return {
    uid: Number(/^Uid:\s+(\d+)/m.exec(status)?.[1]),
    gid: Number(/^Gid:\s+(\d+)/m.exec(status)?.[1]),
  };
}

function isRootOr({ uid }: User, owner: User): boolean {
  return uid === owner.uid || uid === 0;
}

async function readList(path: string): Promise<string[]> {
  return (await readFile(path, 'utf8')).split('\0').slice(0, -1);
}
