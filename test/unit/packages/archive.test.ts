import { randomBytes } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { unpackBinary } from '../../../src/supervisor/packages/archive.js';
import {
  archiveOf,
  LINK_OUTSIDE,
  packageOf,
  PATH_OUTSIDE,
  startMirror,
} from '../../support/packages.js';
import { ASSET, BINARY, bypassProxies, obtain, scratchFolder } from './scratch.js';

const executable = (path, body = 'another program') => ({ path, body, mode: 0o755 });

bypassProxies();

async function obtainFrom(bytes, { asset = ASSET, ...options } = {}) {
  return obtain((await startMirror()).publish(asset, bytes), options);
}

test('a large binary comes out whole and executable, and nothing else is left', async () => {
  const large = randomBytes(3_000_001);
  const into = scratchFolder();

  const path = await obtainFrom(packageOf(large), { into });

  expect(readFileSync(path).equals(large)).toBe(true);
  expect(statSync(path).mode & 0o7777).toBe(0o755);
  expect(readdirSync(into)).toHaveLength(1);
});

test.each([
  ['a bare binary', 'otelcol_1.2.3_linux_amd64', BINARY],
  ['an archive under a name that does not say so', 'download', packageOf(BINARY)],
  [
    'the file with the expected name',
    'tool_1.tar.gz',
    archiveOf([executable('tool'), { path: './dist/otelcol', body: BINARY }]),
  ],
  [
    'the executable of two namesakes',
    ASSET,
    archiveOf([{ path: 'etc/otelcol', body: 'settings' }, executable('bin/otelcol', BINARY)]),
  ],
  [
    "the longest name that starts the asset's",
    'acme-col_1.tar.gz',
    archiveOf([executable('acme'), executable('acme-col', BINARY)]),
  ],
  ['the only executable', 'build.tgz', packageOf(BINARY, { name: 'agent' })],
  [
    'the file, and not a link to it',
    ASSET,
    archiveOf([
      { path: 'bin/otelcol', type: 'SymbolicLink', linkpath: '../lib/real' },
      executable('lib/real', BINARY),
    ]),
  ],
])('the binary is found: %s', async (_case, asset, bytes) => {
  expect(readFileSync(await obtainFrom(bytes, { asset }))).toEqual(BINARY);
});

test.each([
  ['no executable', [{ path: 'README.md', body: 'text' }]],
  ['several executables', [executable('one'), executable('two')]],
  ['several executables', [executable('otelcol'), executable('otelcol')]],
])('an archive with %s is refused rather than guessed at', async (cause, entries) => {
  await expect(obtainFrom(archiveOf(entries))).rejects.toThrow(`holds ${cause}`);
});

test.each([
  ['a path outside', PATH_OUTSIDE],
  ['a path outside', { path: 'docs/../../escaped' }],
  ['a path outside', { path: '/no-such-folder/escaped' }],
  ['a path outside', { path: '..\\escaped' }],
  ['a path outside', { path: '../escaped', type: 'SparseFile' }],
  ['a link that leads outside', LINK_OUTSIDE],
  ['a link that leads outside', { path: 'a/link', type: 'SymbolicLink', linkpath: '/outside' }],
  ['a link that leads outside', { path: 'a/link', type: 'Link', linkpath: '../outside' }],
])('an archive with %s is refused whole: %o', async (cause, entry) => {
  const parent = scratchFolder();
  const into = join(parent, 'into');
  mkdirSync(into);

  await expect(obtainFrom(packageOf(BINARY, { extra: [entry] }), { into })).rejects.toThrow(cause);

  expect(readdirSync(parent, { recursive: true }).sort()).toEqual(['into', 'into/asset']);
});

const whole = archiveOf([executable('otelcol', randomBytes(50_000))]);

test.each([
  ['a web page', Buffer.from('<html>Sign in</html>')],
  ['gzip without tar', gzipSync(randomBytes(5000))],
  ['half a gzip stream', whole.subarray(0, 25_000)],
  ['half a tar file', gzipSync(gunzipSync(whole).subarray(0, 25_000))],
])('%s does not pass for an archive', async (_case, bytes) => {
  await expect(obtainFrom(bytes)).rejects.toThrow('is damaged, or is no .tar.gz');
});

test.each([
  ['1 MiB', [executable('otelcol', Buffer.alloc(2 ** 21))], 2 ** 20],
  ['10000 files', Array.from({ length: 10_001 }, (_, n) => ({ path: `${n}` })), 2 ** 30],
])('an archive that unpacks to more than %s is refused', async (limit, entries, maxBytes) => {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'archive'), archiveOf(entries));
  const options = { names: [], assetName: ASSET, maxBytes, signal: new AbortController().signal };

  await expect(unpackBinary(join(folder, 'archive'), join(folder, 'out'), options)).rejects.toThrow(
    `unpacks to more than ${limit}`,
  );
  expect(readdirSync(folder)).toEqual(['archive']);
});
