import { isIP, isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { remoteOf, type GitSettings } from '../../domain/gitops/settings.js';
import type { Outbound } from '../outbound.js';
import { badSetting, readSecretFile, readSigningSecret } from '../secret-file.js';
import { runGit, type Invocation } from './command.js';

/** What Git needs in order to reach the remote, and no other host. */
export interface Access extends Pick<Invocation, 'env' | 'config' | 'secret'> {
  /** To be struck from whatever Git says. */
  secrets: string[];
}

interface Host {
  host: string;
  port: number;
}

/** Git keeps what it gets for as long as it runs, so the pipe is read once. */
const ANSWER_FROM_PIPE = '!answer() { if [ "$1" = get ]; then cat <&3; fi; }; answer';

export async function accessTo(
  url: string,
  settings: GitSettings,
  outbound: Outbound,
): Promise<Access> {
  const remote = remoteOf(url);
  if (!remote) throw new Error('The settings let a URL through that cannot be fetched.');
  const env = { GIT_ALLOW_PROTOCOL: remote.transport };
  if (remote.transport === 'file') return { env, secrets: [] };
  const access =
    remote.transport === 'ssh'
      ? await overSsh(remote, settings, outbound)
      : await overHttp({ ...remote, url }, settings, outbound);
  return { ...access, env: { ...access.env, ...env } };
}

async function overHttp(
  { host, port, url }: Host & { url: string },
  { tokenFile, username, caFile }: GitSettings,
  outbound: Outbound,
): Promise<Access> {
  const vetted = await outbound.addressesOf(host, { mayUseProxy: true });
  const addresses = vetted.map((address) => (isIPv6(address) ? `[${address}]` : address));
  const isPinned = addresses.length > 0 && !isIP(host);
  const config = {
    // A redirect would lead to an address that nobody has vetted.
    'http.followRedirects': 'false',
    // Ends a Git that has outlived its worker.
    'http.lowSpeedLimit': '1',
    'http.lowSpeedTime': '120',
    ...(isPinned && { 'http.curloptResolve': `${host}:${port}:${addresses.join(',')}` }),
    ...(caFile !== undefined && { 'http.sslCAInfo': resolve(caFile) }),
  };
  const env = outbound.proxyVariables();
  if (tokenFile === undefined) return { env, config, secrets: [] };

  const token = await readToken(tokenFile);
  // Git also asks its helpers for a proxy's password, so this one answers for the remote only.
  const origin = url.split('/', 3).join('/');
  return {
    env,
    config: { ...config, [`credential.${origin}.helper`]: ANSWER_FROM_PIPE },
    secret: `username=${username}\npassword=${token}\n`,
    secrets: [token, Buffer.from(`${username}:${token}`).toString('base64')],
  };
}

async function readToken(path: string): Promise<string> {
  const token = await readSecretFile(path, 'The gitops.tokenFile');
  if (!/\p{Cc}/u.test(token)) return token;
  throw badSetting(
    `The gitops.tokenFile, ${path}, has several lines.`,
    'Put only the token in it.',
  );
}

async function overSsh(
  { host, port }: Host,
  { sshKeyFile = '', knownHostsFile = '' }: GitSettings,
  outbound: Outbound,
): Promise<Access> {
  const addresses = await outbound.addressesOf(host, { mayUseProxy: false });
  const options = {
    HostName: addresses.find((address) => !isIPv6(address)) ?? addresses[0],
    HostKeyAlias: port === 22 ? host : `[${host}]:${port}`,
    IdentityFile: asSshPath(sshKeyFile),
    UserKnownHostsFile: asSshPath(knownHostsFile),
    GlobalKnownHostsFile: '/dev/null',
    StrictHostKeyChecking: 'yes',
    CheckHostIP: 'no',
    UpdateHostKeys: 'no',
    IdentitiesOnly: 'yes',
    IdentityAgent: 'none',
    BatchMode: 'yes',
    ConnectTimeout: '30',
    ServerAliveInterval: '30',
  };
  const words = Object.entries(options).map(([key, value]) => `-o ${forShell(`${key}=${value}`)}`);
  const command = ['ssh -F /dev/null', ...words].join(' ');
  return { env: { GIT_SSH_COMMAND: command, GIT_SSH_VARIANT: 'ssh' }, secrets: [] };
}

function asSshPath(path: string): string {
  return `"${resolve(path).replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`;
}

function forShell(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** At the start, so that nobody learns of a missing file from a commit that never arrived. */
export async function checkGitAccess(settings: GitSettings, isDev: boolean): Promise<void> {
  const { url, tokenFile } = settings;
  await readWebhookSecret(settings);
  if (url === undefined) return;
  if (!isDev && remoteOf(url)?.transport === 'http') {
    throw badSetting('gitops.url does not use https.', 'Only "tidegate dev" accepts http.');
  }
  if (tokenFile !== undefined) await readToken(tokenFile);
  for (const key of ['caFile', 'sshKeyFile', 'knownHostsFile'] as const) {
    const path = settings[key];
    if (path !== undefined) await readSecretFile(path, `The gitops.${key}`);
  }
  await runGit(['--version'], { cwd: '/' });
}

export async function readWebhookSecret(settings: GitSettings): Promise<string | undefined> {
  const { webhookSecretFile: path } = settings;
  return path === undefined ? undefined : readSigningSecret(path, 'The gitops.webhookSecretFile');
}
