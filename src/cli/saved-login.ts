import { mkdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { readIfPresent, writePrivate } from '../system/files.js';
import { Failure } from './errors.js';
import { hint } from './hint.js';

interface Login {
  url: string;
  token: string;
}

export function loginFile(env: NodeJS.ProcessEnv): string {
  const { XDG_CONFIG_HOME: xdg, HOME: home = homedir() } = env;
  return join(xdg && isAbsolute(xdg) ? xdg : join(home, '.config'), 'tidegate', 'login.json');
}

export async function readLogin(env: NodeJS.ProcessEnv): Promise<Login | undefined> {
  const text = await readIfPresent(loginFile(env));
  if (text === null) return undefined;
  const { url, token } = parseLogin(text);
  if (typeof url === 'string' && typeof token === 'string') return { url, token };
  throw new Failure(`The saved login in ${loginFile(env)} is damaged.`, [
    `replace it with "${hint('login --url URL')}", or remove it with "${hint('logout')}"`,
  ]);
}

export async function saveLogin(env: NodeJS.ProcessEnv, login: Login): Promise<void> {
  await mkdir(dirname(loginFile(env)), { recursive: true, mode: 0o700 });
  await writePrivate(loginFile(env), `${JSON.stringify(login, null, 2)}\n`);
}

/** Answers whether there was one. */
export async function removeLogin(env: NodeJS.ProcessEnv): Promise<boolean> {
  const existed = (await readIfPresent(loginFile(env))) !== null;
  await rm(loginFile(env), { force: true });
  return existed;
}

function parseLogin(text: string): Partial<Login> {
  try {
    return { ...(JSON.parse(text) as Partial<Login>) };
  } catch {
    return {};
  }
}
