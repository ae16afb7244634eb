import { findRunningDev } from '../dev/dev-file.js';
import { Api, type Server } from './client.js';
import { Failure, Misuse } from './errors.js';
import { hint } from './hint.js';
import { readLogin } from './saved-login.js';

interface FoundServer extends Server {
  source: 'TIDEGATE_URL' | 'the saved login' | 'a running "tidegate dev"';
}

export async function connect(): Promise<Api> {
  return new Api(await findServer(process.env, process.cwd()));
}

/** A token that we stored goes only to the URL that it was stored with. */
export async function findServer(env: NodeJS.ProcessEnv, folder: string): Promise<FoundServer> {
  const token = env.TIDEGATE_TOKEN?.trim();
  if (!env.TIDEGATE_URL) {
    const known = await knownServer(env, folder);
    return token
      ? { ...known, token, advice: 'check TIDEGATE_TOKEN, and that the server runs' }
      : known;
  }
  if (!token) {
    throw new Misuse(
      'TIDEGATE_URL is set, but TIDEGATE_TOKEN is not. ' +
        'Set both, or unset TIDEGATE_URL to use the saved login or a running "tidegate dev".',
    );
  }
  const advice = 'check TIDEGATE_URL and TIDEGATE_TOKEN, and that the server runs';
  return {
    url: baseUrlOf(env.TIDEGATE_URL, 'TIDEGATE_URL'),
    token,
    advice,
    source: 'TIDEGATE_URL',
  };
}

async function knownServer(env: NodeJS.ProcessEnv, folder: string): Promise<FoundServer> {
  const login = await readLogin(env);
  if (login) {
    const advice = `this is the saved login: renew it with "${hint('login')}", or drop it with "${hint('logout')}"`;
    return { ...login, advice, source: 'the saved login' };
  }
  const dev = await findRunningDev(env, folder);
  if (dev) {
    const advice = 'look at the output of "tidegate dev"; a restart also renews a revoked token';
    return { url: dev.apiUrl, token: dev.adminToken, advice, source: 'a running "tidegate dev"' };
  }
  const where = env.TIDEGATE_DATA_DIR ? ` in ${env.TIDEGATE_DATA_DIR}` : '';
  throw new Failure(`There is no saved login, and no "tidegate dev" runs${where}.`, [
    `start one with "${hint('dev')}"`,
    `or use a server with "${hint('login --url URL')}", or TIDEGATE_URL and TIDEGATE_TOKEN`,
  ]);
}

/** Keeps a proxy's path prefix, and forgives a pasted `/api/v1`. */
export function baseUrlOf(text: string, name: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new Misuse(`${name} is not an HTTP URL. Write it like https://tidegate.example.com.`);
  }
  return url.origin + url.pathname.replace(/(\/api\/v1)?\/*$/, '');
}
