import { chown, lstat, readFile, readlink, rename, rm, symlink } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { draftOf, syncToDisk, unlessMissing, writeAtomically } from '../files.js';

/** What the host had at `--config-path`, kept while an offered config is there. */
export const localSchema = z.union([
  z.object({ link: z.string() }),
  z.object({ body: z.base64(), mode: z.int(), uid: z.int(), gid: z.int() }),
]);
export type Local = z.infer<typeof localSchema>;

export async function captureLocal(path: string): Promise<Local | null> {
  const stats = await unlessMissing(lstat(path));
  if (!stats) return null;
  if (stats.isSymbolicLink()) return { link: await readlink(path) };
  const { mode, uid, gid } = stats;
  return { body: await readFile(path, 'base64'), mode: mode & 0o777, uid, gid };
}

export async function readLocal(path: string, local: Local | null): Promise<Buffer | undefined> {
  if (local === null) return undefined;
  if ('body' in local) return Buffer.from(local.body, 'base64');
  return unlessMissing(readFile(resolve(dirname(path), local.link)));
}

export async function returnLocal(path: string, local: Local | null): Promise<void> {
  if (local === null) return rm(path, { force: true });
  if ('body' in local) {
    await writeAtomically(path, Buffer.from(local.body, 'base64'), local.mode);
    // Only root may give a file away.
    return chown(path, local.uid, local.gid).catch(() => {});
  }
  const draft = draftOf(path);
  await rm(draft, { force: true });
  await symlink(local.link, draft);
  await rename(draft, path);
  await syncToDisk(dirname(path));
}
