import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../../src/dev/embedded/postgres.js';
import { firstWorking } from '../../../src/dev/embedded/sources.js';
import { temporalSources } from '../../../src/dev/embedded/temporal-binary.js';
import { findOnPath } from '../../../src/system/tools.js';
import { aFolder, aScript } from './support.js';

const temporalOfVersion = (version) => `echo "temporal version 1.0.0 (Server ${version}, UI 2.0)"`;

/** A machine with nothing on PATH but tar, whose download site is a stand-in on loopback. */
async function aBareMachine() {
  const folder = aFolder();
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const tool of ['tar', 'gzip']) symlinkSync(findOnPath(tool, process.env), join(bin, tool));

  aScript(folder, 'temporal', temporalOfVersion('1.30.2'));
  const site = { requests: [], archive: execFileSync('tar', ['-czf-', '-C', folder, 'temporal']) };
  const server = createServer((request, response) => {
    site.requests.push(new URL(request.url, origin));
    const release = { archiveUrl: `${origin}/cli.tar.gz`, fileToExtract: 'temporal' };
    response.end(request.url === '/cli.tar.gz' ? site.archive : JSON.stringify(release));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const origin = `http://127.0.0.1:${server.address().port}`;

  const env = { PATH: bin, XDG_CACHE_HOME: folder, TIDEGATE_TEMPORAL_DOWNLOAD_URL: origin };
  const surroundings = { env, say: () => {} };
  const findTemporal = () =>
    firstWorking('Temporal', temporalSources(surroundings), 'Install it.', surroundings);
  return { bin, env, site, findTemporal };
}

test('an installed Temporal comes before any download', async () => {
  const { bin, site, findTemporal } = await aBareMachine();
  aScript(bin, 'temporal', temporalOfVersion('1.28.0'));

  expect((await findTemporal()).source).toBe(`Temporal 1.28.0 installed at ${bin}/temporal`);
  expect(site.requests).toEqual([]);
});

test("Temporal's download is asked as its SDK asks, and only once", async () => {
  const { site, findTemporal } = await aBareMachine();

  const first = await findTemporal();

  expect(first.source).toBe('Temporal 1.30.2 from its own download');
  expect(await findTemporal()).toEqual(first);
  expect(site.requests.map(({ pathname }) => pathname)).toEqual(['/cli/default', '/cli.tar.gz']);
  expect(Object.fromEntries(site.requests[0].searchParams)).toEqual({
    arch: expect.stringMatching(/^(amd64|arm64)$/),
    platform: process.platform,
    format: 'tar.gz',
    'sdk-name': 'sdk-typescript',
    'sdk-version': expect.stringMatching(/^1\.\d+\.\d+$/),
  });
});

test('each failure falls to the next source, and a broken download is not kept', async () => {
  const { bin, site, findTemporal } = await aBareMachine();
  aScript(bin, 'temporal', temporalOfVersion('1.20.0'));
  aScript(bin, 'micromamba', 'echo "no route for $*"; exit 3');
  aScript(bin, 'conda', 'echo "disk full"; exit 4');
  const whole = site.archive;
  site.archive = whole.subarray(0, 40);

  const { message } = await findTemporal().catch((error) => error);

  expect(message).toContain('has server 1.20.0, not 1.26 or later');
  expect(message).toMatch(/no route for create .* --override-channels -c conda-forge temporalio/);
  expect(message).toMatch(/conda ended with exit code 4.*\n +disk full/);
  expect(message).toContain("Temporal's download: tar failed");

  site.archive = whole;
  expect((await findTemporal()).source).toBe('Temporal 1.30.2 from its own download');
});

test('data from another major version is left alone, and the error says what to install', async () => {
  const { env } = await aBareMachine();
  const dataDir = aFolder();
  const versionFile = join(dataDir, 'postgres', 'data', 'PG_VERSION');
  mkdirSync(join(versionFile, '..'), { recursive: true });
  writeFileSync(versionFile, '99\n');

  const { message } = await startPostgres({ dataDir, env }).catch((error) => error);

  expect(message).toMatch(/DATABASE_URL: not set\n(.*installed.*\n)+.*conda-forge.*\n.*npm/);
  expect(message).toContain('needs Postgres 99. Install it with "apt install postgresql-99"');
  expect(readFileSync(versionFile, 'utf8')).toBe('99\n');
});
