import { open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '../system/files.js';

export const DRAFT_SUFFIX = '.tidegate-draft';

/** Hidden, and without the file's extension, so that no agent's `*.yaml` picks it up. */
export function draftOf(path: string): string {
  return join(dirname(path), `.${basename(path)}${DRAFT_SUFFIX}`);
}

/** Leaves the old file or the new one, whole, after a kill or a power cut. One writer at a time. */
export async function writeAtomically(
  path: string,
  content: string | Buffer,
  mode = 0o600,
): Promise<void> {
  const draft = draftOf(path);
  await rm(draft, { force: true });
  const file = await open(draft, 'wx', 0o600);
  try {
    await file.writeFile(content);
    await file.chmod(mode);
    await file.sync();
  } finally {
    await file.close();
  }
  await rename(draft, path);
  await syncToDisk(dirname(path));
}

/** Of a file its content, of a folder its names. */
export async function syncToDisk(path: string): Promise<void> {
  const handle = await open(path, 'r');
  try {
    await handle.sync();
  } catch (error) {
    // Some file systems cannot sync a folder.
    if (!hasCode(error, 'EINVAL', 'ENOTSUP', 'EPERM')) throw error;
  } finally {
    await handle.close();
  }
}

export async function unlessMissing<Result>(reading: Promise<Result>): Promise<Result | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined;
    throw error;
  }
}
