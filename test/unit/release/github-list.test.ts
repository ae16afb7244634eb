import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { aRelease, FAULTS, nightlies } from '../../support/github.js';
import { aProxyTo } from '../../support/http-proxy.js';
import { aGitHub, aPoller } from '../../support/poller.js';
import { aFolder } from '../embedded/support.js';

const minors = (count) => Array.from({ length: count }, (_, index) => `0.${index + 1}.0`);
const pagesOf = (requests) => requests.filter((line) => line.startsWith('page'));

describe('the list of releases', () => {
  test('yields the stable collector releases of every page, and no other tag', async () => {
    const github = await aGitHub(minors(15));
    github.releases.unshift(
      aRelease('v0.18.0', { draft: true }),
      aRelease('v0.17.0', { prerelease: true }),
      ...['cmd/builder/v0.16.0', 'v0.16.0-rc.1', 'nightly-otelcol'].map((tag) => aRelease(tag)),
    );
    const poller = aPoller(github.settings);

    expect(await poller.poll()).toMatchObject({ problems: [], news: [] });
    expect(poller.released).toEqual(minors(15).reverse());
    expect(pagesOf(github.drain())).toEqual(['page 1: 200', 'page 2: 200', 'page 3: 200']);
  });

  test('names only the distributions that a release ships', async () => {
    const github = await aGitHub(['0.1.0']);
    github.releases[0].assets = [{ name: 'otelcol-contrib_0.1.0_linux_amd64.tar.gz' }];

    expect((await aPoller(github.settings).poll()).releases).toEqual([
      {
        version: '0.1.0',
        distributions: ['otelcol-contrib'],
        publishedAt: new Date('2026-03-02T10:00:00Z'),
        url: 'https://github.example/releases/v0.1.0',
      },
    ]);
  });

  test('is read past pages of nothing but nightlies, also when they have not changed', async () => {
    const github = await aGitHub();
    github.releases.unshift(...nightlies(200));
    const poller = aPoller(github.settings);
    await poller.poll();

    github.releases.splice(200, 0, aRelease('v0.3.0'));
    github.drain();

    expect((await poller.poll()).news).toEqual(['0.3.0']);
    expect(pagesOf(github.drain())).toEqual(['page 1: 304', 'page 2: 304', 'page 3: 200']);
  });

  test('ends where GitHub stops listing, without an error', async () => {
    const github = await aGitHub(minors(20));
    github.depth = 200;
    const poller = aPoller(github.settings);

    expect(await poller.poll()).toMatchObject({ problems: [], cursor: { hasHistory: true } });
    expect(poller.released).toHaveLength(14);
  });

  test('does not hold back the newest changelogs when a deep page keeps failing', async () => {
    const github = await aGitHub(minors(10));
    github.fail('page 2', FAULTS.status(504));
    const poller = aPoller(github.settings);

    expect((await poller.poll()).problems).toEqual([expect.stringContaining('answered 504')]);
    expect(poller.breakingIn('0.10.0')).toBe(0);

    github.heal();
    expect(await poller.poll()).toMatchObject({ problems: [], news: [] });
    expect(poller.released).toHaveLength(10);
  });

  test('loses no release that lay behind a page that failed', async () => {
    const github = await aGitHub();
    const poller = aPoller(github.settings);
    await poller.poll();
    github.publish('0.3.0');
    github.releases.unshift(...nightlies(100));
    github.publish('0.4.0');

    github.fail('page 2', FAULTS.status(502));
    expect((await poller.poll()).problems).toHaveLength(1);
    github.heal();
    expect((await poller.poll()).news).toEqual(['0.4.0', '0.3.0']);
  });

  test('does not turn history into news after it came back empty', async () => {
    const github = await aGitHub();
    const releases = github.releases.splice(0);
    const poller = aPoller(github.settings);
    expect((await poller.poll()).problems[0]).toContain('no stable release');

    github.releases = releases;
    expect(await poller.poll()).toMatchObject({ problems: [], news: [] });
  });

  test.each([
    ['a dropped connection', FAULTS.dropped, 'broke off'],
    ['a short body', FAULTS.endsBefore('v0.2.0'), 'cut off'],
    ['an empty body', FAULTS.endsBefore('['), 'cut off'],
    ['a login page', FAULTS.page('<h1>Sign in</h1>'), 'no list of releases'],
    ['a 500', FAULTS.status(500), 'GitHub answered 500'],
    ['a 401', FAULTS.status(401), 'Check the token'],
    ['a 403 that is no rate limit', FAULTS.status(403), 'may read the repository'],
    ['a 404', FAULTS.status(404), 'releases.releasesRepo'],
    ['a 422', FAULTS.status(422), 'GitHub answered 422'],
  ])('reports %s, and is read afresh by the next poll', async (_, fault, cause) => {
    const github = await aGitHub();
    const poller = aPoller(github.settings);
    await poller.poll();
    github.publish('0.3.0');
    github.drain();

    github.fail('page 1', fault);
    const problems = [expect.stringContaining(cause)];
    expect(await poller.poll()).toMatchObject({ problems, news: [], backOffMs: undefined });
    expect(github.drain()).toHaveLength(1);

    github.heal();
    expect(await poller.poll()).toMatchObject({ problems: [], news: ['0.3.0'] });
  });
});

describe('the rate limit', () => {
  const date = 'Mon, 02 Mar 2026 10:00:00 GMT';
  const resetIn = (seconds) => ({
    date,
    'x-ratelimit-remaining': 0,
    'x-ratelimit-reset': Date.parse(date) / 1000 + seconds,
  });

  test.each([
    ["a 403 until its reset, by GitHub's clock", [403, resetIn(900)], 900],
    ['a 429 until its reset', [429, resetIn(120)], 120],
    ['a 403 for its Retry-After', [403, { 'retry-after': 45 }], 45],
    ['a 429 for the longer of the two', [429, { ...resetIn(10), 'retry-after': 70 }], 70],
    ['a 429 that names no time for a minute', [429], 60],
    ['a secondary limit for a minute', [403, {}, 'Over a secondary rate limit'], 60],
    ['a reset in the past for a second', [403, resetIn(-50)], 1],
    ['a reset next year for two hours', [403, resetIn(3e7)], 7200],
  ])('is waited out: %s', async (_, answer, seconds) => {
    const github = await aGitHub();
    github.fail('page 1', FAULTS.status(...answer));

    expect(await aPoller(github.settings).poll()).toMatchObject({
      problems: [expect.stringMatching(/rate limit is used up.*releases.tokenFile/)],
      backOffMs: seconds * 1000,
    });
    expect(github.requests).toHaveLength(1);
  });

  test('ends a poll at the changelog that meets it', async () => {
    const github = await aGitHub();
    github.fail('core@main', FAULTS.status(429, { 'retry-after': 30 }));
    const poller = aPoller(github.settings);

    expect((await poller.poll()).backOffMs).toBe(30_000);
    expect(github.drain()).toEqual(['page 1: 200', 'core@main: 429']);
    expect(poller.breakingIn('0.2.0')).toBe('unknown');
  });

  test("is hardly touched by a list of upstream's size: 15 requests, then one a poll", async () => {
    const github = await aGitHub(minors(99));
    github.quota = { limit: 60, remaining: 60 };
    const poller = aPoller(github.settings);

    await poller.poll();
    expect(github.quota.remaining).toBe(45);
    expect(github.drain()).toHaveLength(18);

    await poller.poll();
    const unchanged = ['core@main: 304', 'contrib@main: 304', 'releases@main: 404'];
    expect(github.drain()).toEqual(['page 1: 304', ...unchanged]);

    github.releases.unshift(...nightlies(3));
    await poller.poll();
    expect(github.drain()).toEqual(['page 1: 200', ...unchanged]);
  });

  test('leaves history for later when others have used half of it', async () => {
    const github = await aGitHub(minors(40));
    github.quota = { limit: 60, remaining: 20 };
    const poller = aPoller(github.settings);

    expect((await poller.poll()).problems).toEqual([]);
    expect(github.quota.remaining).toBe(17);

    github.quota.remaining = 60;
    expect((await poller.poll()).news).toEqual([]);
    expect(poller.released).toHaveLength(40);
  });
});

describe('the way to GitHub', () => {
  function aTokenFile(text) {
    const file = join(aFolder(), 'token');
    writeFileSync(file, text);
    return file;
  }
  const tokensAt = ({ requests }) => [...new Set(requests.map((r) => r.headers.authorization))];

  test("takes the token to the API's host, and to no other", async () => {
    const [api, raw] = [await aGitHub(), await aGitHub()];
    const { rawBaseUrl } = raw.settings;
    const tokenFile = aTokenFile('made-up-token\r\n');

    await aPoller({ ...api.settings, rawBaseUrl, tokenFile }).poll();

    expect(tokensAt(api)).toEqual(['token made-up-token']);
    expect(tokensAt(raw)).toEqual([undefined]);
  });

  test('is not taken with a token file that holds more, which is not quoted', async () => {
    const github = await aGitHub();
    const tokenFile = aTokenFile('made-up-token\nsecond line');

    const { problems } = await aPoller({ ...github.settings, tokenFile }).poll();

    expect(problems).toEqual([expect.stringContaining('holds more than a token')]);
    expect(problems[0]).not.toContain('made-up');
    expect(github.requests).toEqual([]);
  });

  test('is barred by the outbound policy', async () => {
    const github = await aGitHub();
    const { problems } = await aPoller(github.settings, { allowsLoopback: false }).poll();

    expect(problems).toEqual([expect.stringContaining('outbound.allowedCidrs')]);
    expect(github.requests).toEqual([]);
  });

  test.each([
    ['the settings', (proxy) => ({ proxy })],
    ['HTTP_PROXY', (proxy) => ({ env: { HTTP_PROXY: proxy } })],
  ])('leads through the proxy of %s', async (_, optionsFor) => {
    const github = await aGitHub();
    const poller = aPoller(github.settings, optionsFor(await aProxyTo(github)));

    expect((await poller.poll()).problems).toEqual([]);
    expect(github.requests.map(({ headers }) => headers.via)).toEqual(Array(4).fill('1.1 proxy'));
  });
});
