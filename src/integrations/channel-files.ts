import type { Channel, Endpoint } from '../domain/notification/channel.js';
import { urlProblem } from '../domain/url.js';
import { badSetting, MAKE_A_SECRET, readSecretFile, readSigningSecret } from './secret-file.js';

export interface Destination {
  url: string;
  secret: string | undefined;
}

/** An endpoint without a type is an executor's webhook. */
type Target = Endpoint & Partial<Pick<Channel, 'type'>>;

/** Reads and checks its files. `tidegate dev` does without https and without a secret. */
export async function destinationOf(target: Target, isDev: boolean): Promise<Destination> {
  return { url: await urlOf(target, isDev), secret: await secretOf(target, isDev) };
}

function titleOf({ name, type }: Target): string {
  return `${type ? 'channel' : 'executor'} "${name}"`;
}

async function urlOf(target: Target, isDev: boolean): Promise<string> {
  const { url = '', urlFile } = target;
  const title = titleOf(target);
  const text = urlFile ? await readSecretFile(urlFile, `The urlFile of ${title}`) : url;
  const problem = urlProblem(text);
  if (problem) throw badSetting(`The urlFile of ${title} holds no usable URL.`, problem);
  if (isDev || new URL(text).protocol === 'https:') return text;
  throw badSetting(
    `The URL of ${title} does not use https.`,
    'Give an https URL. Only "tidegate dev" accepts http.',
  );
}

async function secretOf(target: Target, isDev: boolean): Promise<string | undefined> {
  const { type = 'webhook', secretFile } = target;
  const title = titleOf(target);
  if (secretFile === undefined) {
    if (type !== 'webhook' || isDev) return undefined;
    throw badSetting(`The ${title} is a webhook, and so needs a secretFile.`, MAKE_A_SECRET);
  }
  return readSigningSecret(secretFile, `The secretFile of ${title}`);
}
