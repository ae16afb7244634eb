import { z } from 'zod';
import { positiveDurationSchema, toMillis } from '../duration.js';
import { nameSchema } from '../names.js';
import { baseUrlSchema } from '../url.js';

export const GITHUB_API = 'https://api.github.com';
const SHORTEST_INTERVAL_WITHOUT_TOKEN = '5m';

const repository = z
  .string()
  .regex(/^[\w-][\w.-]*\/[\w-][\w.-]*$/, 'Write a repository as owner/name.');

export const releaseSettingsShape = {
  pollInterval: positiveDurationSchema.default('1h').describe('How often to look for releases.'),
  offline: z
    .boolean()
    .default(false)
    .describe('Make no calls to GitHub for releases. Also `--offline`.'),
  fixtures: z
    .string()
    .min(1)
    .optional()
    .describe('A folder to read in place of GitHub. Also `--releases-fixtures`.'),
  tokenFile: z.string().min(1).optional().describe('A file with a read-only GitHub token.'),
  githubApiUrl: baseUrlSchema
    .default(GITHUB_API)
    .describe('For GitHub Enterprise Server, `https://HOST/api/v3`.'),
  rawBaseUrl: baseUrlSchema
    .default('https://raw.githubusercontent.com')
    .describe('Where changelogs are read. For GitHub Enterprise Server, `https://HOST/raw`.'),
  downloadBaseUrl: baseUrlSchema
    .optional()
    .describe("Where releases' assets are. By default, the site that `githubApiUrl` belongs to."),
  releasesRepo: repository
    .default('open-telemetry/opentelemetry-collector-releases')
    .describe('Its releases are tracked.'),
  coreRepo: repository
    .default('open-telemetry/opentelemetry-collector')
    .describe('Its changelog is `core`.'),
  contribRepo: repository
    .default('open-telemetry/opentelemetry-collector-contrib')
    .describe('Its changelog is `contrib`.'),
  distributions: z
    .array(nameSchema)
    .min(1)
    .default(['otelcol', 'otelcol-contrib', 'otelcol-k8s'])
    .describe('The distributions to list.'),
  pageSize: z
    .int()
    .min(1)
    .max(100)
    .default(100)
    .describe('Releases in one request. Lower it if GitHub is too slow to answer.'),
};

export type ReleaseSettings = z.output<z.ZodObject<typeof releaseSettingsShape>>;

export function checkPollRate(settings: ReleaseSettings, context: z.RefinementCtx): void {
  const { githubApiUrl, tokenFile, fixtures, pollInterval } = settings;
  const isRationed = githubApiUrl === GITHUB_API && !tokenFile && !fixtures;
  if (!isRationed || toMillis(pollInterval) >= toMillis(SHORTEST_INTERVAL_WITHOUT_TOKEN)) return;
  context.addIssue({
    code: 'custom',
    path: ['pollInterval'],
    message:
      'Without a token GitHub allows 60 requests an hour. ' +
      `Give at least ${SHORTEST_INTERVAL_WITHOUT_TOKEN}, or set releases.tokenFile.`,
  });
}

/** Whether there is anything to poll. */
export function isTracking({ offline, fixtures }: ReleaseSettings): boolean {
  return fixtures !== undefined || !offline;
}

export function siteOf({ githubApiUrl }: ReleaseSettings): string {
  return githubApiUrl === GITHUB_API ? 'https://github.com' : new URL(githubApiUrl).origin;
}

/** Under this, each release has a folder named for its tag. */
export function upstreamAssetsOf(settings: ReleaseSettings): string {
  const site = settings.downloadBaseUrl ?? siteOf(settings);
  return `${site}/${settings.releasesRepo}/releases/download`;
}
