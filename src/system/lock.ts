import { randomUUID } from 'node:crypto';
import { mkdir, readdir, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { conflict } from '../domain/errors.js';
import { hasCode, readIfPresent, removeTree } from './files.js';
import { birthOf } from './processes.js';

export interface Lock {
  release(): Promise<void>;
}

const MAX_ATTEMPTS = 20;

/**
 * A lock is a folder with one file, named after its owner. A rename replaces an empty folder but
 * never a full one, and a dead owner's file is removed by its unique name. So when several
 * processes take over at once, none can remove the lock that another has just won.
 */
export async function tryLock(path: string): Promise<Lock | { ownerPid: number }> {
  const ownerFile = `${process.pid}-${randomUUID()}`;
  const claim = `${path}.${ownerFile}`;
  await mkdir(claim);
  try {
    await writeFile(join(claim, ownerFile), (await birthOf(process.pid)) ?? '');
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      if (await moveIfVacant(claim, path)) return { release: () => release(path, ownerFile) };
      const ownerPid = await evictUnlessAlive(path);
      if (ownerPid !== null) return { ownerPid };
    }
  } finally {
    await removeTree(claim);
  }
  throw conflict('lock_contended', `The lock ${path} keeps changing hands.`, 'Try again.');
}

async function moveIfVacant(claim: string, path: string): Promise<boolean> {
  try {
    await rename(claim, path);
    return true;
  } catch (error) {
    if (hasCode(error, 'ENOTEMPTY', 'EEXIST')) return false;
    throw error;
  }
}

/** Answers the pid of a living owner, or null once the lock is vacant. */
async function evictUnlessAlive(path: string): Promise<number | null> {
  for (const name of await readdir(path).catch(() => [])) {
    const pid = Number.parseInt(name, 10);
    const birth = await readIfPresent(join(path, name));
    if (birth !== null && birth === (await birthOf(pid))) return pid;
    await rm(join(path, name), { force: true });
  }
  return null;
}

async function release(path: string, ownerFile: string): Promise<void> {
  await rm(join(path, ownerFile), { force: true });
  // This fails, rightly, if the next owner has moved in already.
  await rmdir(path).catch(() => {});
}
