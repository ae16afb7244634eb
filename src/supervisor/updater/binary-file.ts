import { constants } from 'node:fs';
import { access, chmod, chown, copyFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { invalid } from '../../domain/errors.js';
import { draftOf, syncToDisk } from '../files.js';

export async function assertReplaceable(binary: string): Promise<void> {
  const folder = dirname(await realpath(binary));
  await access(folder, constants.W_OK).catch((error: NodeJS.ErrnoException) => {
    const message = `--binary cannot be replaced, since ${folder} is not writable (${error.code}).`;
    throw invalid('bad_binary', message, 'Run the updater as a user who may write there.');
  });
}

/**
 * Copies `source` to a hidden file beside `binary`, with its mode and owner, and returns that path.
 * There it is on the same file system, and on one from which programs may run.
 */
export async function stage(source: string, binary: string): Promise<string> {
  const { mode, uid, gid } = await stat(binary);
  const draft = await unstage(binary);
  await copyFile(source, draft, constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE);
  await chown(draft, uid, gid);
  // After the owner, whose change clears the setuid and setgid bits.
  await chmod(draft, mode);
  await syncToDisk(draft);
  return draft;
}

/** One rename. If `binary` is a link, it stays one, and the file behind it changes. */
export async function putStagedInPlace(binary: string): Promise<void> {
  const file = await realpath(binary);
  await rename(draftOf(file), file);
  await syncToDisk(dirname(file));
}

/** Returns the path that is now free. */
export async function unstage(binary: string): Promise<string> {
  const draft = draftOf(await realpath(binary));
  await rm(draft, { force: true });
  return draft;
}
