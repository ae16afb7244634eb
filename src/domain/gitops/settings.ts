import { z } from 'zod';
import { positiveDurationSchema } from '../duration.js';
import { resolveReference } from './files.js';

/** `git@host:path`, the form that hosts offer for copying. */
const SHORT_SSH = /^([\w][\w.-]*)@([A-Za-z0-9][\w.-]*):(?!\/\/)(.+)$/;
const BRANCH = /^(?!.*(\.\.|\/\/|@\{))[^-/.\s~^:?*[\\\p{Cc}][^\s~^:?*[\\\p{Cc}]*$/u;

const URL_ADVICE =
  'Give an https URL, an ssh one such as git@example.com:ops/fleets.git, or an absolute path.';

export type Remote =
  { transport: 'file' } | { transport: 'http' | 'https' | 'ssh'; host: string; port: number };

const PORTS = { http: 80, https: 443, ssh: 22 };

/** Undefined for all that Git would hand to a helper program, or take for an option. */
export function remoteOf(url: string): Remote | undefined {
  if (/\p{Cc}/u.test(url)) return undefined;
  if (url.startsWith('/') || url.startsWith('file:///')) return { transport: 'file' };
  const [, , host] = SHORT_SSH.exec(url) ?? [];
  if (host !== undefined) return { transport: 'ssh', host, port: PORTS.ssh };

  const [, scheme] = /^(https?|ssh):\/\/[^-\s\\][^\s\\?#]*$/.exec(url) ?? [];
  if (scheme === undefined || !URL.canParse(url)) return undefined;
  const transport = scheme as keyof typeof PORTS;
  const { hostname, port } = new URL(url);
  return {
    transport,
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || PORTS[transport]),
  };
}

/** The answer never quotes the URL, in case it does hold a secret. */
function urlProblem(url: string): string | undefined {
  const transport = remoteOf(url)?.transport;
  if (transport === undefined) return URL_ADVICE;
  const { username = '', password = '' } = URL.canParse(url) ? new URL(url) : {};
  if (password === '' && (username === '' || transport === 'ssh')) return undefined;
  return 'Take the credentials out of the URL, and use gitops.tokenFile or gitops.sshKeyFile.';
}

const file = z.string().min(1).optional();

export const gitSettingsShape = {
  url: z
    .string()
    .superRefine((url, context) => {
      const message = urlProblem(url);
      if (message) context.addIssue({ code: 'custom', message });
    })
    .optional()
    .describe('The repository of fleets: https, ssh, or the absolute path of a local one.'),
  branch: z
    .string()
    .regex(BRANCH, 'Give the name of a branch, such as main.')
    .optional()
    .describe("By default, the repository's own default."),
  path: z
    .string()
    .refine(
      (path) => resolveReference('', path) !== undefined,
      "Give a folder within the repository, counted from the repository's root.",
    )
    .default('.')
    .describe('The folder in it that holds the fleets.'),
  dir: file.describe('A folder to read as it is on disk, in place of `url`. Also `--gitops-dir`.'),
  interval: positiveDurationSchema.default('30s').describe('How often to sync.'),
  timeout: positiveDurationSchema.default('2m').describe('How long a fetch may take.'),
  tokenFile: file.describe('For https: a file with a token that may read the repository.'),
  username: z
    .string()
    .regex(/^[^\s:\p{Cc}]+$/u, 'Give a user name without spaces or colons.')
    .default('x-access-token')
    .describe("Sent with the token. GitLab's deploy tokens and Bitbucket need their own."),
  caFile: file.describe("For https: the certificates to trust, in place of the system's."),
  sshKeyFile: file.describe('For ssh: a private key without a passphrase.'),
  knownHostsFile: file.describe("For ssh: the server's host keys, as `ssh-keyscan` prints them."),
  webhookSecretFile: file.describe(
    'A file with the secret of the push webhook, which turns it on.',
  ),
};

export type GitSettings = z.output<z.ZodObject<typeof gitSettingsShape>>;

const SETTINGS_OF = {
  https: ['tokenFile', 'caFile'],
  ssh: ['sshKeyFile', 'knownHostsFile'],
} as const;

export function checkGitSource(settings: GitSettings, context: z.RefinementCtx): void {
  const refuse = (key: string, message: string): void =>
    context.addIssue({ code: 'custom', path: [key], message });
  const { url, dir, branch, path } = settings;
  if (url !== undefined && dir !== undefined) refuse('dir', 'Give either url or dir.');
  if (url === undefined && (branch !== undefined || path !== '.')) {
    refuse('url', 'branch and path belong to a url. Give one, or name the folder itself as dir.');
  }
  const transport = url === undefined ? undefined : remoteOf(url)?.transport;
  if (url !== undefined && transport === undefined) return;
  for (const [owner, keys] of Object.entries(SETTINGS_OF)) {
    const applies = transport === owner || (transport === 'http' && owner === 'https');
    for (const key of keys) {
      const isSet = settings[key] !== undefined;
      if (isSet && !applies) refuse(key, `Only an ${owner} url uses this. Remove it.`);
      if (!isSet && applies && owner === 'ssh') refuse(key, 'An ssh url needs this.');
    }
  }
}

export function isSyncing({ url, dir }: GitSettings): boolean {
  return url !== undefined || dir !== undefined;
}
