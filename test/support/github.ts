import { once } from 'node:events';
import { createServer } from 'node:http';
import { sha256 } from '../../src/domain/hash.js';
import { aChangelog } from './changelogs.js';

const REPOS = {
  'open-telemetry/opentelemetry-collector': 'core',
  'open-telemetry/opentelemetry-collector-contrib': 'contrib',
  'open-telemetry/opentelemetry-collector-releases': 'releases',
};
const LIST_PATH = '/api/v3/repos/open-telemetry/opentelemetry-collector-releases/releases';
const RAW_PATH = /^\/raw\/([^/]+\/[^/]+)\/([^/]+)\/CHANGELOG\.md$/;
const TAG_PREFIXES = ['', 'cmd/builder/', 'cmd/opampsupervisor/'];

export function aRelease(tag, fields = {}) {
  return {
    tag_name: tag,
    draft: false,
    prerelease: false,
    published_at: '2026-03-02T10:00:00Z',
    html_url: `https://github.example/releases/${tag}`,
    assets: [],
    ...fields,
  };
}

/** Not marked as prereleases, so that only their tags tell them from releases. */
export function nightlies(count, version = '0.999.0') {
  return Array.from({ length: count }, (_, index) =>
    aRelease(`${TAG_PREFIXES[index % 3]}v${version}-nightly.${202603010000 + index}`),
  );
}

/** Fifteen tags, of which twelve are nightlies and one is the collector's release. */
function tagsOf(version) {
  const stable = TAG_PREFIXES.map((prefix) => aRelease(`${prefix}v${version}`));
  return [...stable, ...nightlies(12, version)];
}

/** What `fail` takes. Each gets the response, and the answer that would have been right. */
export const FAULTS = {
  status:
    (status, headers = {}, message = 'No') =>
    (response) =>
      response.writeHead(status, headers).end(JSON.stringify({ message })),
  /** `resetAt` is in Unix seconds. */
  rateLimit: (status, resetAt) =>
    FAULTS.status(status, { 'x-ratelimit-remaining': 0, 'x-ratelimit-reset': resetAt }),
  /** Promises the whole body, and hangs up half way through. */
  dropped(response, { headers, body }) {
    const bytes = Buffer.from(body);
    response.writeHead(200, { ...headers, 'content-length': bytes.length });
    response.write(bytes.subarray(0, bytes.length >> 1), () => response.destroy());
  },
  /** A proper response with the whole body's ETag, which ends just before `text`. */
  endsBefore:
    (text) =>
    (response, { headers, body }) =>
      response.writeHead(200, headers).end(body.slice(0, body.indexOf(text))),
  page: (html) => (response) => response.writeHead(200, { 'content-type': 'text/html' }).end(html),
};

/**
 * GitHub on loopback, at the paths of GitHub Enterprise Server. A request is known by `what` it
 * asks for: `page 2` of the releases, or a changelog such as `core@main` or `contrib@v0.2.0`.
 */
export async function startGitHub() {
  const faults = new Map();
  const server = createServer(serve);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address();
  const origin = `http://127.0.0.1:${port}`;
  const written = { core: {}, contrib: {} };

  const github = {
    origin,
    settings: { offline: false, githubApiUrl: `${origin}/api/v3`, rawBaseUrl: `${origin}/raw` },
    /** Newest first. */
    releases: [],
    /** Texts, by `what`. */
    changelogs: {},
    requests: [],
    /** As without a token, when even a 304 counts. */
    quota: { limit: 5000, remaining: 5000 },
    /** How many releases it lists before it answers 422. */
    depth: Infinity,

    /** Lists a release, and writes it up unless the changelogs are `lagging`. */
    publish(version, { lagging = false, ...entries } = {}) {
      github.releases.unshift(...tagsOf(version));
      if (!lagging) github.writeUp(version, entries);
    },
    writeUp(version, entries = {}) {
      for (const repo of ['core', 'contrib']) {
        written[repo] = { [version]: entries[repo] ?? {}, ...written[repo] };
        const text = aChangelog(written[repo], { paired: repo === 'core' });
        github.changelogs[`${repo}@main`] = text;
        github.changelogs[`${repo}@v${version}`] = text;
      }
    },
    fail: (what, fault) => void faults.set(what, fault),
    heal: () => faults.clear(),
    /** The requests since the last call, such as `page 1: 304`. */
    drain: () => github.requests.splice(0).map(({ what, status }) => `${what}: ${status}`),
    async stop() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
    restart: () => once(server.listen(port, '127.0.0.1'), 'listening'),
  };

  function serve(request, response) {
    const url = new URL(request.url, origin);
    const { what, ...answer } = url.pathname === LIST_PATH ? listPage(url) : changelog(url);
    answer.headers.etag = `"${sha256(answer.body)}"`;
    const isUnchanged = request.headers['if-none-match'] === answer.headers.etag;

    if (faults.has(what)) faults.get(what)(response, answer);
    else if (isUnchanged) response.writeHead(304, answer.headers).end();
    else response.writeHead(answer.status, answer.headers).end(answer.body);
    const { headers } = request;
    github.requests.push({ what, status: response.statusCode, headers, time: Date.now() });
  }

  function listPage(url) {
    const page = Number(url.searchParams.get('page') ?? 1);
    const size = Number(url.searchParams.get('per_page') ?? 30);
    const what = `page ${page}`;
    const headers = {
      'content-type': 'application/json; charset=utf-8',
      'x-ratelimit-limit': github.quota.limit,
      'x-ratelimit-remaining': --github.quota.remaining,
      'x-ratelimit-reset': Math.ceil(Date.now() / 1000) + 3600,
    };
    if (page * size > github.depth) return { what, status: 422, headers, body: '{}' };
    if (page * size < github.releases.length) {
      headers.link = `<${origin}${LIST_PATH}?per_page=${size}&page=${page + 1}>; rel="next"`;
    }
    const body = JSON.stringify(github.releases.slice((page - 1) * size, page * size));
    return { what, status: 200, headers, body };
  }

  function changelog({ pathname }) {
    const [, repo, ref] = RAW_PATH.exec(pathname) ?? [];
    const what = repo in REPOS ? `${REPOS[repo]}@${ref}` : pathname;
    const text = github.changelogs[what];
    const headers = { 'content-type': 'text/plain; charset=utf-8' };
    return { what, status: text === undefined ? 404 : 200, headers, body: text ?? 'Not Found' };
  }

  return github;
}
