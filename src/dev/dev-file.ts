import { mkdir, rm, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { readIfPresent, writePrivate } from '../system/files.js';
import { birthOf } from '../system/processes.js';

/** What `dev.json` holds. A pid is null for a server that somebody else runs. */
export interface DevInfo {
  apiUrl: string;
  /** Signs a browser in as the admin. */
  signInUrl: string;
  opampUrl: string;
  temporalUiUrl: string | null;
  temporalAddress: string;
  databaseUrl: string;
  adminToken: string;
  enrollmentToken: string;
  pids: { dev: number; gateway: number | null; postgres: number | null; temporal: number | null };
}

export const DEFAULT_DATA_DIRS = { plain: '.tidegate', demo: '.tidegate-demo' };

export function devFileIn(dataDir: string): string {
  return join(dataDir, 'dev.json');
}

export function writeDevFile(dataDir: string, info: DevInfo): Promise<void> {
  return writePrivate(devFileIn(dataDir), `${JSON.stringify(info, null, 2)}\n`);
}

export function removeDevFile(dataDir: string): Promise<void> {
  return rm(devFileIn(dataDir), { force: true });
}

/** Lets commands find this data directory from any folder. */
export async function rememberLastDev(dataDir: string, env: NodeJS.ProcessEnv): Promise<void> {
  await mkdir(dirname(pointerFile(env)), { recursive: true, mode: 0o700 });
  await writePrivate(pointerFile(env), dataDir);
}

export async function findRunningDev(
  env: NodeJS.ProcessEnv,
  folder: string,
): Promise<DevInfo | undefined> {
  for (const dataDir of await candidates(env, folder)) {
    const info = await readIfRunning(dataDir).catch(() => undefined);
    if (info) return info;
  }
  return undefined;
}

async function candidates(env: NodeJS.ProcessEnv, folder: string): Promise<string[]> {
  // Whoever names a directory does not want another one's server in its place.
  if (env.TIDEGATE_DATA_DIR) return [env.TIDEGATE_DATA_DIR];
  const nearby = withParents(folder).flatMap((parent) =>
    Object.values(DEFAULT_DATA_DIRS).map((name) => join(parent, name)),
  );
  const last = await readIfPresent(pointerFile(env)).catch(() => null);
  return last ? [...nearby, last] : nearby;
}

function withParents(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...withParents(parent)];
}

async function readIfRunning(dataDir: string): Promise<DevInfo | undefined> {
  const file = devFileIn(dataDir);
  // Anyone can put a file into a parent such as /tmp, and so would receive our configs.
  if ((await stat(file)).uid !== process.getuid?.()) return undefined;
  const info = JSON.parse((await readIfPresent(file)) ?? '') as DevInfo;
  return (await birthOf(info.pids.dev)) === null ? undefined : info;
}

function pointerFile({ XDG_STATE_HOME: xdg, HOME: home = homedir() }: NodeJS.ProcessEnv): string {
  return join(xdg && isAbsolute(xdg) ? xdg : join(home, '.local', 'state'), 'tidegate', 'last-dev');
}
