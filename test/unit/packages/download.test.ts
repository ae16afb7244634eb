import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { download } from '../../../src/supervisor/packages/download.js';
import { aCertificate, startHttpProxy, startServer } from '../../support/loopback.js';
import { packageOf, sha256, startMirror } from '../../support/packages.js';
import { until } from '../../support/until.js';
import { ASSET, BINARY, bypassProxies, obtain, scratchFolder } from './scratch.js';

const PACKAGE = packageOf(BINARY);

bypassProxies();

async function serve(answer, options = {}) {
  const server = await startServer({ answer, ...options });
  onTestFinished(server.stop);
  return server;
}

function fetchQuickly(url, options = {}) {
  const { signal } = new AbortController();
  const quick = { noun: 'package', maxBytes: 2 ** 20, stallMs: 20_000, pausesMs: [1, 1], signal };
  return download(new URL(url), join(scratchFolder(), 'asset'), { ...quick, ...options });
}

test('a package with a wrong checksum is not unpacked', async () => {
  const file = (await startMirror()).publish(ASSET, PACKAGE, { checksum: sha256('another') });
  const into = scratchFolder();

  await expect(obtain(file, { into })).rejects.toThrow('does not match the offered checksum');
  expect(readdirSync(into)).toEqual(['asset']);
});

test('a package without a checksum is not even downloaded', async () => {
  const mirror = await startMirror();
  const file = mirror.publish(ASSET, PACKAGE, { checksum: Buffer.alloc(0) });

  await expect(obtain(file)).rejects.toThrow('gives no SHA-256');
  expect(mirror.requests()).toBe(0);
});

test.each(['file:///no-such-file', 'data:,text', 'no URL'])('%s is no download', async (url) => {
  await expect(obtain({ url, contentHash: sha256('') })).rejects.toThrow('not an http or https');
});

test('a download that is cut off once is tried again', async () => {
  const mirror = await startMirror();
  mirror.cutOff(ASSET, 1);

  expect(readFileSync(await obtain(mirror.publish(ASSET, PACKAGE)))).toEqual(BINARY);
  expect(mirror.requests(ASSET)).toBe(2);
});

test('a download that is always cut off fails in words that hold no secret', async () => {
  const mirror = await startMirror();
  mirror.publish(ASSET, PACKAGE);
  mirror.cutOff(ASSET);

  await expect(
    fetchQuickly(`http://user:secret@127.0.0.1:${mirror.port}/${ASSET}?token=secret`),
  ).rejects.toMatchObject({
    message:
      `The package could not be downloaded from ${mirror.origin}: the download was cut off. ` +
      "Check the host's network and proxy, then retry.",
  });
  expect(mirror.requests(ASSET)).toBe(3);
});

test('a download that stalls is given up', async () => {
  const mirror = await startMirror();
  mirror.stall(ASSET);
  const { url } = mirror.publish(ASSET, PACKAGE);

  await expect(fetchQuickly(url, { stallMs: 50, pausesMs: [] })).rejects.toThrow('stalled');
});

test('a download can be called off', async () => {
  const mirror = await startMirror();
  mirror.stall(ASSET);
  const controller = new AbortController();
  const obtaining = obtain(mirror.publish(ASSET, PACKAGE), { signal: controller.signal });
  await until(() => mirror.requests(ASSET));

  controller.abort();

  await expect(obtaining).rejects.toMatchObject({ name: 'AbortError' });
});

test('a download past the size limit is refused', async () => {
  const { url } = (await startMirror()).publish(ASSET, Buffer.alloc(2 ** 20 + 1));

  await expect(fetchQuickly(url)).rejects.toThrow('larger than 1 MiB');
});

test.each([
  [404, 1],
  [403, 1],
  [429, 3],
  [503, 3],
])('HTTP %i is reported after %i requests', async (status, requests) => {
  const server = await serve(() => status);

  await expect(fetchQuickly(server.origin)).rejects.toThrow(`answered with HTTP ${status}`);
  expect(server.requests).toHaveLength(requests);
});

test("a redirect is followed, and the mirror's password stays behind", async () => {
  const storage = await serve(() => ({ status: 200, body: PACKAGE }));
  const location = `${storage.origin}/blob?signed=yes`;
  const mirror = await serve(() => ({ status: 302, headers: { location } }));

  expect(await fetchQuickly(`http://me:p%40ss@127.0.0.1:${mirror.port}/`)).toEqual(sha256(PACKAGE));
  expect(mirror.requests[0].headers.authorization).toBe(`Basic ${btoa('me:p@ss')}`);
  expect(storage.requests[0].url).toBe('/blob?signed=yes');
  expect(storage.requests[0].headers).not.toHaveProperty('authorization');
});

test.each([
  ['/again', 'without end'],
  ['file:///no-such-file', 'to no http or https URL'],
  ['http://127.0.0.1:PORT/', 'from https to http'],
])('a redirect to %s is refused', async (target, cause) => {
  const tls = aCertificate(scratchFolder());
  const location = () => target.replace('PORT', server.port);
  const server = await serve(() => ({ status: 302, headers: { location: location() } }), { tls });

  await expect(fetchQuickly(server.origin, { ca: `${tls.cert}` })).rejects.toThrow(cause);
});

test("a private CA is trusted only when named, and the system's still are", async () => {
  const tls = aCertificate(scratchFolder());
  const other = aCertificate(scratchFolder());
  const { url } = (await startMirror({ tls })).publish(ASSET, PACKAGE);

  await expect(fetchQuickly(url)).rejects.toThrow('certificate is not trusted');
  expect(await fetchQuickly(url, { ca: `${tls.cert}` })).toEqual(sha256(PACKAGE));
  vi.stubEnv('SSL_CERT_FILE', tls.file);
  expect(await fetchQuickly(url, { ca: `${other.cert}` })).toEqual(sha256(PACKAGE));
});

test('a download goes through the proxy that the environment names, unless exempt', async () => {
  const tls = aCertificate(scratchFolder());
  const mirror = await startMirror({ tls });
  const proxy = await startHttpProxy(mirror);
  onTestFinished(proxy.stop);
  const { url } = mirror.publish(ASSET, PACKAGE);
  vi.stubEnv('https_proxy', proxy.origin);

  for (const exempt of ['', '127.0.0.1']) {
    vi.stubEnv('no_proxy', exempt);
    expect(await fetchQuickly(url, { ca: `${tls.cert}` })).toEqual(sha256(PACKAGE));
  }
  expect(proxy.tunnels).toEqual([`127.0.0.1:${mirror.port}`]);
});
