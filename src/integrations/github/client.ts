import { Octokit, RequestError } from 'octokit';
import { readListing, type Listing } from '../../domain/release/listing.js';
import type { Repo } from '../../domain/release/model.js';
import type { ReleaseSettings } from '../../domain/release/settings.js';
import { describeFailure, readBody } from '../answers.js';
import type { Outbound } from '../outbound.js';
import { Quota } from './quota.js';

const TIMEOUT_MS = 120_000;
/** A page of upstream's releases lists many thousands of assets. */
const LONGEST_BODY = 128 * 1024 * 1024;
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export interface Access {
  settings: ReleaseSettings;
  token: string | undefined;
  userAgent: string;
  outbound: Outbound;
  cancelled: AbortSignal;
}

export interface ReleasePage extends Listing {
  etag: string | null;
  hasNext: boolean;
}

const END_OF_LIST: ReleasePage = { size: 0, stable: [], etag: null, hasNext: false };

export type ChangelogAnswer = 'unchanged' | 'missing' | { text: string; etag: string | null };

/** One poll's requests. Each rejects with a sentence that an operator can act on. */
export class GitHub {
  readonly quota = new Quota();
  private readonly octokit: Octokit;

  constructor(private readonly access: Access) {
    const fetch = (url: string, { headers }: { headers: Record<string, string> }): unknown =>
      this.get(url, headers);
    this.octokit = new Octokit({
      auth: access.token,
      baseUrl: access.settings.githubApiUrl,
      userAgent: access.userAgent,
      request: { fetch },
      log: SILENT,
      // The workflow waits, and survives a restart while it does.
      retry: { enabled: false },
      throttle: { enabled: false },
    });
  }

  async readPage(page: number, etag?: string | null): Promise<ReleasePage | 'unchanged'> {
    const { releasesRepo, pageSize, distributions } = this.access.settings;
    const [owner = '', repo = ''] = releasesRepo.split('/');
    const request = { owner, repo, page, per_page: pageSize, headers: conditionOn(etag) };
    try {
      const { data, headers } = await this.octokit.rest.repos.listReleases(request);
      const listing = readListing(data, distributions);
      if (!listing) throw new Error('The answer is cut off, or is no list of releases.');
      const hasNext = /rel="next"/.test(headers.link ?? '') || listing.size === pageSize;
      return { ...listing, etag: headers.etag ?? null, hasNext };
    } catch (error) {
      if (!(error instanceof RequestError) || !error.response) throw error;
      if (error.status === 304 && etag) return 'unchanged';
      // GitHub serves only the first 1,000 releases of some repositories, and refuses the rest so.
      if (error.status === 422 && page > 1) return END_OF_LIST;
      throw new Error(this.describeStatus(error.status), { cause: error });
    }
  }

  async readChangelog(repo: Repo, ref: string, etag?: string): Promise<ChangelogAnswer> {
    const { settings, token, userAgent } = this.access;
    const url = `${settings.rawBaseUrl}/${settings[`${repo}Repo`]}/${ref}/CHANGELOG.md`;
    const headers: Record<string, string> = { 'user-agent': userAgent, ...conditionOn(etag) };
    if (token && sharesHost(settings)) headers.authorization = `token ${token}`;

    const response = await this.get(url, headers);
    if (response.status === 304 && etag) return 'unchanged';
    if (response.status === 404) return 'missing';
    if (response.status !== 200) throw new Error(this.describeStatus(response.status));
    return { text: await response.text(), etag: response.headers.get('etag') };
  }

  /** Reads the whole body here, since octokit takes one that breaks off for an empty one. */
  private async get(url: string, headers: Record<string, string>): Promise<Response> {
    const { outbound, cancelled } = this.access;
    const timeout = AbortSignal.timeout(TIMEOUT_MS);
    const signal = AbortSignal.any([cancelled, timeout]);
    try {
      const response = await outbound.fetch({ url, method: 'GET', headers, signal });
      const { status } = response;
      const body = await readBody(response, LONGEST_BODY);
      this.quota.observe(status, (name) => response.headers.get(name), body);
      return new Response(body.length > 0 ? body : null, {
        status,
        headers: [...response.headers],
      });
    } catch (error) {
      // eslint-disable-next-line preserve-caught-error -- octokit would report the cause instead
      throw new Error(describeFailure(timeout.reason ?? error));
    }
  }

  private describeStatus(status: number): string {
    const { token } = this.access;
    if (this.quota.isRefused) {
      const advice = token ? '' : ' A token in releases.tokenFile raises it.';
      return `GitHub's rate limit is used up (${status}).${advice}`;
    }
    const advice: Record<number, string> = {
      401: 'Check the token in releases.tokenFile.',
      403: 'Check that the token, or this address, may read the repository.',
      404: 'Check releases.releasesRepo and releases.githubApiUrl.',
    };
    return `GitHub answered ${status}. ${advice[status] ?? ''}`.trim();
  }
}

function conditionOn(etag: string | null | undefined): Record<string, string> {
  return etag ? { 'if-none-match': etag } : {};
}

/** The token is for the API's host. An Enterprise token must not go to the public raw host. */
function sharesHost({ githubApiUrl, rawBaseUrl }: ReleaseSettings): boolean {
  const api = new URL(githubApiUrl);
  const raw = new URL(rawBaseUrl);
  return raw.protocol === api.protocol && [api.host, `raw.${api.host}`].includes(raw.host);
}
