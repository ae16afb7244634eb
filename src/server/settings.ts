import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { z } from 'zod';
import { oidcSettingsSchema } from '../domain/access/oidc-settings.js';
import { defaultConfigLimits, type ConfigLimits } from '../domain/config/limits.js';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { durationSchema, positiveDurationSchema } from '../domain/duration.js';
import { DomainError, messageOf } from '../domain/errors.js';
import { checkGitSource, gitSettingsShape } from '../domain/gitops/settings.js';
import { channelsSchema } from '../domain/notification/channel.js';
import { cidrSchema } from '../domain/outbound.js';
import { DEFAULT_EXPIRY } from '../domain/proposal/model.js';
import { checkPollRate, releaseSettingsShape } from '../domain/release/settings.js';
import { checkEvidenceOutlasts, retentionSettingsShape } from '../domain/retention/settings.js';
import { executorWebhooksSchema } from '../domain/upgrade/webhook.js';
import { baseUrlSchema } from '../domain/url.js';
import { parseInput } from '../domain/validation.js';
import { readSecretFile } from '../integrations/secret-file.js';
import { section } from './settings-section.js';
import { temporalTlsSchema, tlsSchema } from './tls-settings.js';

const SIZE = /^(\d+) ?(B|KiB|MiB)$/;
const SIZE_UNITS: Record<string, number> = { B: 1, KiB: 1024, MiB: 1024 * 1024 };
const SIZE_ADVICE = 'Give a number of bytes, or a size such as 512KiB or 8MiB, up to 256MiB.';

function toBytes(size: string | number): number {
  if (typeof size === 'number') return size;
  const [, amount, unit = ''] = SIZE.exec(size) ?? [];
  return Number(amount) * (SIZE_UNITS[unit] ?? NaN);
}

const sizeSchema = z
  .union([z.int(), z.string()], SIZE_ADVICE)
  .transform(toBytes)
  .refine((bytes) => bytes > 0 && bytes <= 256 * 1024 * 1024, SIZE_ADVICE);

const duration = positiveDurationSchema;
const count = z.int().positive();
const port = z.int().min(0).max(65_535);

const proxyRangeSchema = cidrSchema.refine(
  (range) => !range.endsWith('/0'),
  'With this range anyone could claim any address. Give the range of your proxies.',
);

export const settingsSchema = section({
  host: z.string().min(1).default('127.0.0.1').describe('The address to listen on. Also `--host`.'),
  port: port.default(8080).describe("The API's port. Also `--port`."),
  opampPort: port.default(4320).describe("The gateway's port. Also `--opamp-port`."),
  opampUrl: z
    .url({ protocol: /^(wss?|https?)$/ })
    .optional()
    .describe('Where agents reach the gateways, for the connect snippet. Set it behind a proxy.'),
  publicUrl: baseUrlSchema
    .optional()
    .describe(
      'Where people reach Tidegate, for links in notifications. By default, host and port.',
    ),
  tls: tlsSchema,
  trustedProxies: z
    .array(proxyRangeSchema)
    .default([])
    .describe("Ranges of proxies whose `X-Forwarded-*` give a client's address, scheme and host."),
  database: section({
    url: z.string().optional().describe('The Postgres to use. `DATABASE_URL` overrides it.'),
    urlFile: z.string().min(1).optional().describe('A file that holds the URL, if none is set.'),
    poolSize: z.int().min(4).default(10).describe('Connections that each role may hold.'),
  }),
  temporal: section({
    address: z.string().optional().describe('As host:port. `TEMPORAL_ADDRESS` overrides it.'),
    namespace: z.string().default('default').describe('It must exist.'),
    taskQueue: z
      .string()
      .default('tidegate')
      .describe('Installations that share a namespace each need their own.'),
    uiUrl: z
      .url()
      .optional()
      .describe("Temporal's web UI, for the links on rollouts and proposals."),
    tls: temporalTlsSchema,
    apiKey: z
      .string()
      .optional()
      .describe('Sent as a bearer token. `TEMPORAL_API_KEY` overrides it.'),
    apiKeyFile: z.string().min(1).optional().describe('A file that holds the key, if none is set.'),
  }),
  gateway: section({
    pingInterval: duration.default('20s').describe('A socket this quiet is pinged.'),
    pingTimeout: duration.default('20s').describe('A socket that does not answer by then is dead.'),
    httpTimeout: duration
      .default('90s')
      .describe('An agent on plain HTTP is offline after this long without a poll.'),
    lease: duration
      .default('10s')
      .describe('How long after its last word a gateway, and so its agents, count as offline.'),
    drain: durationSchema
      .default('20s')
      .describe('The longest that a stopping gateway takes to hand its sockets to the others.'),
    retryAfter: duration
      .default('30s')
      .describe('What agents that are shed are told to wait. Up to as much again is added.'),
  }),
  limits: section({
    opampMessage: sizeSchema.prefault('8MiB').describe('One OpAMP message, uncompressed.'),
    configFile: sizeSchema.prefault('2MiB').describe('One saved config file.'),
    nesting: count.max(500).default(defaultConfigLimits.maxDepth).describe('Depth of a config.'),
    expandedYaml: sizeSchema.prefault('16MiB').describe('A config with its aliases written out.'),
    attributes: count.default(512).describe('Attributes of one agent.'),
    apiBody: sizeSchema.prefault('16MiB').describe('One API request.'),
    handshakesPerSecond: count
      .default(1000)
      .describe('New sockets and new polling agents, for each gateway. Bursts may be twice that.'),
    messagesPerSecond: count
      .default(200)
      .describe('Of one polling agent, or of one socket and one more for each agent on it.'),
    agentsPerSocket: count.default(20_000).describe('Agents that a proxy may put on one socket.'),
    failedSignIns: count
      .default(10)
      .describe(
        'Wrong passwords for one name in five minutes. One address may have ten times that.',
      ),
    connections: count
      .optional()
      .describe("Sockets of each gateway. By default, what the process's file limit allows."),
  }),
  signIn: section({
    lifetime: duration.default('24h').describe('How long a browser stays signed in.'),
    oidc: oidcSettingsSchema.optional(),
    trustedProxies: z
      .array(proxyRangeSchema)
      .default([])
      .describe('Counts as part of `trustedProxies`.'),
  }),
  agents: section({
    retention: duration
      .default('7d')
      .describe('How long an offline agent is kept, unless its token has a period of its own.'),
  }),
  proposals: section({
    expiry: duration
      .default(DEFAULT_EXPIRY)
      .describe('How long a proposal waits for its reviewer.'),
  }),
  gitops: section(gitSettingsShape).superRefine(checkGitSource),
  releases: section(releaseSettingsShape).superRefine(checkPollRate),
  notifications: section({ channels: channelsSchema }),
  executors: section({ webhooks: executorWebhooksSchema }),
  outbound: section({
    allowedCidrs: z
      .array(cidrSchema)
      .default([])
      .describe('Loopback, private and link-local ranges that Tidegate may connect to.'),
    proxy: z
      .url({ protocol: /^https?$/, error: 'Give an http or https URL.' })
      .optional()
      .describe('An HTTP proxy, in place of `HTTPS_PROXY` and `HTTP_PROXY`. `NO_PROXY` applies.'),
  }),
  retention: section(retentionSettingsShape).superRefine(checkEvidenceOutlasts),
  upkeepInterval: duration
    .default('1m')
    .describe('How often expired agents go, stale proposals end, and lost workflows start again.'),
  logLevel: z
    .enum(['debug', 'info', 'warn', 'error', 'silent'])
    .default('info')
    .describe('Logs are JSON lines on standard error.'),
});

export type Settings = z.output<typeof settingsSchema>;

export interface SettingFlags extends Partial<Pick<Settings, 'host' | 'port' | 'opampPort'>> {
  offline?: boolean;
  releasesFixtures?: string;
  gitopsDir?: string;
}

/** Flags win over the environment, and that over the file. */
export async function loadSettings(
  file: string | undefined,
  flags: SettingFlags,
  env: NodeJS.ProcessEnv,
): Promise<Settings> {
  const written = file === undefined ? {} : await readSettingsFile(file);
  const settings = parseInput(settingsSchema, written, `The settings in ${file}`);
  return {
    ...settings,
    host: flags.host ?? settings.host,
    port: flags.port ?? settings.port,
    opampPort: flags.opampPort ?? settings.opampPort,
    gitops: flags.gitopsDir
      ? { ...settings.gitops, url: undefined, dir: flags.gitopsDir }
      : settings.gitops,
    releases: {
      ...settings.releases,
      offline: flags.offline ?? settings.releases.offline,
      fixtures: flags.releasesFixtures ?? settings.releases.fixtures,
    },
    trustedProxies: [...settings.trustedProxies, ...settings.signIn.trustedProxies],
    database: { ...settings.database, url: env.DATABASE_URL || (await urlOf(settings.database)) },
    temporal: {
      ...settings.temporal,
      address: env.TEMPORAL_ADDRESS || settings.temporal.address,
      apiKey: env.TEMPORAL_API_KEY?.trim() || settings.temporal.apiKey,
    },
  };
}

async function urlOf({ url, urlFile }: Settings['database']): Promise<string | undefined> {
  return url ?? (urlFile && readSecretFile(urlFile, 'database.urlFile'));
}

async function readSettingsFile(file: string): Promise<unknown> {
  try {
    return parse(decodeConfigFile(await readFile(file)), { merge: true });
  } catch (error) {
    // The rest of a YAML error quotes the file, which may hold a password.
    const [cause = ''] = messageOf(error).split('\n');
    throw new DomainError({
      kind: 'malformed',
      code: 'invalid_settings',
      message: `The settings in ${file} cannot be read: ${cause.replace(/[.:]$/, '')}.`,
      remedy: 'Correct the file, or pass -c the path of another.',
    });
  }
}

export function configLimitsOf({ limits }: Settings): ConfigLimits {
  return {
    maxBytes: limits.configFile,
    maxDepth: limits.nesting,
    maxExpandedBytes: limits.expandedYaml,
  };
}

export function required(value: string | undefined, variable: string, example: string): string {
  if (value) return value;
  throw new DomainError({
    kind: 'malformed',
    code: 'missing_setting',
    message: `${variable} is not set.`,
    remedy: `Set it, as in ${variable}=${example}, or run "tidegate dev", which brings its own.`,
  });
}
