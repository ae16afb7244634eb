import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { conflict } from '../domain/errors.js';
import { tryLock, type Lock } from '../system/lock.js';

/** Keeps a second `tidegate dev` off a data directory. A dead owner's lock is taken over. */
export async function lockDataDir(dataDir: string): Promise<Lock> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 });
  const outcome = await tryLock(join(dataDir, 'dev.lock'));
  if ('release' in outcome) return outcome;
  throw conflict(
    'data_dir_in_use',
    `Another "tidegate dev" (pid ${outcome.ownerPid}) is using ${dataDir}.`,
    `Stop it with Ctrl-C or "kill ${outcome.ownerPid}", or pass another --data-dir.`,
  );
}
