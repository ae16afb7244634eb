import { expect, test } from 'vitest';
import { checksumIn, checksumUrlsOf, fileNameOf } from '../../../src/domain/upgrade/assets.js';
import { packageUrlOf, platformOf } from '../../../src/domain/upgrade/assets.js';

const SOURCE = { distribution: 'otelcol-k8s', packageUrl: null, checksumUrl: null };
const LIST = 'opentelemetry-collector-releases_otelcol-k8s';
const [A, B] = ['a', 'b'].map((digit) => digit.repeat(64));

function checksumUrls(version, os, source = SOURCE) {
  const asset = { version, os, arch: 'amd64' };
  return checksumUrlsOf(source, asset, packageUrlOf(source, asset, 'https://releases.test'));
}

test.each([
  ['0.100.0', 'linux', `${LIST}_checksums.txt`],
  ['0.131.1', 'windows', `${LIST}_checksums.txt`],
  ['0.132.0', 'windows', `${LIST}_windows_checksums.txt`],
  ['0.157.0', 'linux', `${LIST}_checksums.txt`],
  ['0.157.2', 'windows', `${LIST}_windows_checksums.txt`],
  ['0.158.0', 'linux', 'otelcol-k8s_0.158.0_linux_amd64.tar.gz.sha256'],
  ['1.0.0', 'windows', 'otelcol-k8s_1.0.0_windows_amd64.tar.gz.sha256'],
])('the checksum of %s for %s is first looked for in %s', (version, os, name) => {
  expect(checksumUrls(version, os)[0]).toBe(`https://releases.test/v${version}/${name}`);
});

test("a mirror's query stays on its checksums, and checksumUrl replaces both layouts", () => {
  const mirror = { ...SOURCE, packageUrl: 'https://mirror.test/{os}/c-{version}?raw=1' };
  const named = { ...mirror, checksumUrl: 'https://mirror.test/{version}/SUMS' };

  expect(checksumUrls('0.160.0', 'linux', mirror)).toEqual([
    'https://mirror.test/linux/c-0.160.0.sha256?raw=1',
    `https://mirror.test/linux/${LIST}_checksums.txt?raw=1`,
  ]);
  expect(checksumUrls('0.160.0', 'linux', named)).toEqual(['https://mirror.test/0.160.0/SUMS']);
  expect(fileNameOf('https://mirror.test/linux/c-0.160.0?raw=1')).toBe('c-0.160.0');
});

test.each([
  ['alone', `${A}\n`, A],
  ['in capitals, with a mark and CRLF', `\uFEFF${A.toUpperCase()} *c.tar.gz\r\n`, A],
  ['under a folder', `${A}  ./dist/c.tar.gz`, A],
  ['after a longer name', `${B}  c.tar.gz.sbom.json\n${A}  c.tar.gz\n`, A],
  ['of another file', `${B}  other-c.tar.gz`, undefined],
  ['among several without names', `${A}\n${B}`, undefined],
  ['of another algorithm', `${A}${B}  c.tar.gz`, undefined],
  ['in an error page', '<html>Not found</html>', undefined],
])('a checksum %s', (_what, text, expected) => {
  expect(checksumIn(text, 'c.tar.gz')).toBe(expected);
});

test.each([
  ['linux', 'arm', 'armv7'],
  ['linux', 'arm32', 'armv7'],
  ['windows', 'x86', '386'],
  ['linux', 'ppc64', 'ppc64le'],
  ['aix', 'ppc64', 'ppc64'],
  ['darwin', 'arm64', 'arm64'],
  ['linux', 'constructor', undefined],
  ['linux/..', 'amd64', undefined],
  [null, null, undefined],
])('%s on %s takes the package for %s', (os, arch, expected) => {
  expect(platformOf(os, arch)?.arch).toBe(expected);
});
