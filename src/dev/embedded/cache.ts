import { mkdir, mkdtemp, readdir, realpath, rm, symlink } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, isAbsolute, join } from 'node:path';
import { removeTree } from '../../system/files.js';
import { tryLock } from '../../system/lock.js';
import { pollUntil } from './poll.js';
import type { Surroundings } from './service.js';

type Fill = (folder: string, logFile: string) => Promise<void>;

const WAIT_TIMEOUT_MS = 20 * 60_000;

/** The folder cached under this name, or null if no fetch of it has finished. */
export function findCached(name: string, { env }: Surroundings): Promise<string | null> {
  return realpath(join(cacheRoot(env), name)).catch(() => null);
}

/**
 * Answers the folder cached under this name, filling it first if need be. A finished folder is
 * published by a link, not a rename, since conda writes a folder's path into what it installs.
 */
export async function cached(
  name: string,
  surroundings: Surroundings,
  fill: Fill,
): Promise<string> {
  const root = cacheRoot(surroundings.env);
  let folder: string | null = null;
  let announced = false;
  await pollUntil(async () => {
    folder = await findCached(name, surroundings);
    if (folder !== null) return true;

    await mkdir(root, { recursive: true, mode: 0o700 });
    // One lock for all names: conda's own package cache does not like company.
    const lock = await tryLock(join(root, 'fetch.lock'));
    if ('ownerPid' in lock) {
      if (!announced) surroundings.say(`waiting for the download by pid ${lock.ownerPid}`);
      announced = true;
      return false;
    }
    try {
      folder = (await findCached(name, surroundings)) ?? (await fillAndPublish(root, name, fill));
      return true;
    } finally {
      await lock.release();
    }
  }, WAIT_TIMEOUT_MS);
  if (folder === null) throw new Error(`another download into ${root} never finished`);
  return folder;
}

async function fillAndPublish(root: string, name: string, fill: Fill): Promise<string> {
  const prefix = `${name}_`;
  const abandoned = (await readdir(root)).filter((entry) => entry.startsWith(prefix));
  for (const entry of abandoned) await removeTree(join(root, entry));

  const folder = await realpath(await mkdtemp(join(root, prefix)));
  try {
    await fill(folder, join(root, `${name}.log`));
  } catch (error) {
    await removeTree(folder);
    throw error;
  }
  // A link is still here if somebody deleted only the folder it pointed to.
  await rm(join(root, name), { force: true });
  await symlink(basename(folder), join(root, name));
  return folder;
}

function cacheRoot({ XDG_CACHE_HOME: xdg, HOME: home = homedir() }: NodeJS.ProcessEnv): string {
  return join(xdg && isAbsolute(xdg) ? xdg : join(home, '.cache'), 'tidegate');
}
