import { lchown, readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../domain/errors.js';
import { readIfPresent } from '../../system/files.js';
import { type Command, findOnPath, outputOf } from '../../system/tools.js';

interface Owner {
  uid: number;
  gid: number;
}

/** Who Postgres runs as. It refuses to be root, so root needs a way to be somebody else. */
export interface Account {
  /** Who must own the database files. Null if the present user keeps them. */
  owner: Owner | null;
  run(command: Command): Command;
}

interface Needs {
  /** The server's folder, which the account must be able to enter. */
  folder: string;
  cluster: string;
  program: string;
}

const PRESENT_USER: Account = { owner: null, run: (command) => command };
const NOBODY: Owner = { uid: 65_534, gid: 65_534 };

/** Finds a way to run Postgres that needs no change to the permissions of anyone's directories. */
export async function chooseAccount(needs: Needs, env: NodeJS.ProcessEnv): Promise<Account> {
  if (process.geteuid?.() !== 0) return PRESENT_USER;

  const existing = await stat(needs.cluster).catch(() => null);
  // Data that already belongs to an ordinary account stays with it.
  const keeper = existing && existing.uid !== 0 ? { uid: existing.uid, gid: existing.gid } : null;
  const owner = keeper ?? (await postgresUser()) ?? NOBODY;
  const accounts = [
    ...(keeper ? [] : [inUserNamespace(env)]),
    asOwner(owner),
    asOwnerWith('dac_read_search', owner, env),
    // Containers usually withhold user namespaces and the milder capability, but not this one.
    asOwnerWith('dac_override', owner, env),
  ];

  const script = 'cd "$1" && test -r "$2" && "$2" --version';
  const probe = { file: '/bin/sh', args: ['-c', script, 'sh', needs.folder, needs.program], env };
  const failures = new Set<string>();
  for (const account of accounts) {
    try {
      await outputOf(account.run(probe));
      return account;
    } catch (error) {
      failures.add(messageOf(error));
    }
  }
  throw new Error(
    `Postgres refuses to run as root, and no other account can reach ${needs.folder} and ` +
      `${needs.program} (${[...failures].join('; ')}). Run as an ordinary user, or install ` +
      'util-linux for its unshare and setpriv.',
  );
}

/** Gives a folder that Tidegate made, with all it holds, to the account. */
export async function handOver(folder: string, owner: Owner | null): Promise<void> {
  if (owner === null || (await stat(folder)).uid === owner.uid) return;
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) await handOver(path, owner);
    else await lchown(path, owner.uid, owner.gid);
  }
  // The folder comes last, so an interrupted handover is taken up again.
  await lchown(folder, owner.uid, owner.gid);
}

/** The server sees an ordinary uid, while to the file system it remains root. */
function inUserNamespace(env: NodeJS.ProcessEnv): Account {
  const flags = ['--user', `--map-user=${NOBODY.uid}`, `--map-group=${NOBODY.gid}`];
  return { owner: null, run: through('unshare', flags, env) };
}

function asOwner(owner: Owner): Account {
  return { owner, run: (command) => ({ ...command, ...owner }) };
}

/** The capability lets the account pass through directories that are closed to it. */
function asOwnerWith(capability: string, owner: Owner, env: NodeJS.ProcessEnv): Account {
  const flags = [
    `--reuid=${owner.uid}`,
    `--regid=${owner.gid}`,
    '--clear-groups',
    `--inh-caps=+${capability}`,
    `--ambient-caps=+${capability}`,
    // Postgres checks its own binary with access(2), which otherwise ignores capabilities.
    '--securebits=+no_setuid_fixup',
  ];
  return { owner, run: through('setpriv', flags, env) };
}

function through(wrapper: string, flags: string[], env: NodeJS.ProcessEnv): Account['run'] {
  return (command) => {
    const file = findOnPath(wrapper, env);
    if (file === undefined) throw new Error(`${wrapper} is not on PATH`);
    return { ...command, file, args: [...flags, '--', command.file, ...command.args] };
  };
}

async function postgresUser(): Promise<Owner | null> {
  const entry = /^postgres:[^:]*:(\d+):(\d+):/m.exec((await readIfPresent('/etc/passwd')) ?? '');
  return entry && { uid: Number(entry[1]), gid: Number(entry[2]) };
}
