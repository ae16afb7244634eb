import type { Channel } from '../domain/notification/channel.js';
import { urlProblem } from '../domain/url.js';
import { badSetting, readSecretFile } from './secret-file.js';

const SHORTEST_SECRET = 32;
const MAKE_A_SECRET = 'Make one with "openssl rand -hex 32".';

export interface Destination {
  url: string;
  secret: string | undefined;
}

/** Reads and checks a channel's files. `tidegate dev` does without https and without a secret. */
export async function destinationOf(channel: Channel, isDev: boolean): Promise<Destination> {
  return { url: await urlOf(channel, isDev), secret: await secretOf(channel, isDev) };
}

async function urlOf({ name, url = '', urlFile }: Channel, isDev: boolean): Promise<string> {
  const text = urlFile ? await readSecretFile(urlFile, `The urlFile of channel "${name}"`) : url;
  const problem = urlProblem(text);
  if (problem) throw badSetting(`The urlFile of channel "${name}" holds no usable URL.`, problem);
  if (isDev || new URL(text).protocol === 'https:') return text;
  throw badSetting(
    `The URL of channel "${name}" does not use https.`,
    'Give an https URL. Only "tidegate dev" accepts http.',
  );
}

async function secretOf(channel: Channel, isDev: boolean): Promise<string | undefined> {
  const { name, type, secretFile } = channel;
  if (secretFile === undefined) {
    if (type !== 'webhook' || isDev) return undefined;
    throw badSetting(`Channel "${name}" is a webhook, and so needs a secretFile.`, MAKE_A_SECRET);
  }
  const what = `The secretFile of channel "${name}"`;
  const secret = await readSecretFile(secretFile, what);
  if (Buffer.byteLength(secret) >= SHORTEST_SECRET) return secret;
  throw badSetting(
    `${what}, ${secretFile}, is too short: it needs at least ${SHORTEST_SECRET} bytes.`,
    MAKE_A_SECRET,
  );
}
