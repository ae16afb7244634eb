import { isNewer } from '../release/version.js';
import { urlProblem } from '../url.js';

// Where a collector's package and its checksum are, and how to read the latter.

export interface Platform {
  os: string;
  arch: string;
}

export interface Asset extends Platform {
  version: string;
}

export interface Source {
  distribution: string;
  packageUrl: string | null;
  checksumUrl: string | null;
}

const SYSTEMS = ['linux', 'darwin', 'windows', 'aix'];

/** By what agents report, in Go's spelling or OpenTelemetry's: the word in an asset's name. */
const ARCHITECTURES = new Map([
  ...['amd64', 'arm64', '386', 'armv7', 'ppc64le', 's390x', 'riscv64'].map(asItself),
  ['x86_64', 'amd64'],
  ['aarch64', 'arm64'],
  ['x86', '386'],
  ['arm', 'armv7'],
  ['arm32', 'armv7'],
  ['ppc64', 'ppc64le'],
]);

function asItself(word: string): [string, string] {
  return [word, word];
}

/** Agents choose these words, so only known ones get into a URL. */
export function platformOf(os: string | null, arch: string | null): Platform | undefined {
  const known = os === 'aix' && arch === 'ppc64' ? arch : ARCHITECTURES.get(arch ?? '');
  return os !== null && SYSTEMS.includes(os) && known ? { os, arch: known } : undefined;
}

const PLACEHOLDER = /\{(distribution|version|os|arch)\}/g;
const UPSTREAM_ASSET = 'v{version}/{distribution}_{version}_{os}_{arch}.tar.gz';

export function templateProblem(template: string): string | undefined {
  const sample = template.replace(PLACEHOLDER, 'x');
  if (/[{}]/.test(sample))
    return 'The placeholders are {distribution}, {version}, {os} and {arch}.';
  return urlProblem(sample);
}

function fill(template: string, { distribution }: Source, asset: Asset): string {
  const words = { distribution, ...asset };
  return template.replace(PLACEHOLDER, (_whole, name: keyof typeof words) => words[name]);
}

/** `upstream` is the URL under which its releases' assets are. */
export function packageUrlOf(source: Source, asset: Asset, upstream: string): string {
  return fill(source.packageUrl ?? `${upstream}/${UPSTREAM_ASSET}`, source, asset);
}

const LAST_WITH_ONE_LIST = '0.157.99999';
const LAST_WITH_WINDOWS_IN_IT = '0.131.99999';

/** The likeliest first. A mirror or a custom build need not change its layout when upstream did. */
export function checksumUrlsOf(source: Source, asset: Asset, packageUrl: string): string[] {
  if (source.checksumUrl !== null) return [fill(source.checksumUrl, source, asset)];
  const own = withFileName(packageUrl, `${fileNameOf(packageUrl)}.sha256`);
  const isApart = asset.os === 'windows' && isNewer(asset.version, LAST_WITH_WINDOWS_IN_IT);
  const part = isApart ? `${source.distribution}_windows` : source.distribution;
  const list = withFileName(packageUrl, `opentelemetry-collector-releases_${part}_checksums.txt`);
  return isNewer(asset.version, LAST_WITH_ONE_LIST) ? [own, list] : [list, own];
}

export function fileNameOf(url: string): string {
  return baseNameOf(new URL(url).pathname);
}

function baseNameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

function withFileName(url: string, name: string): string {
  const sibling = new URL(url);
  sibling.pathname = sibling.pathname.replace(/[^/]*$/, () => name);
  return sibling.href;
}

const CHECKSUM_LINE = /^([0-9a-f]{64})(?:[ \t]+\*?(.+))?$/i;

/** Reads the output of `sha256sum`, or a file that holds one checksum and no name. */
export function checksumIn(text: string, fileName: string): string | undefined {
  const lines = text.trim().split('\n');
  for (const line of lines) {
    const [, checksum, path] = CHECKSUM_LINE.exec(line.trim()) ?? [];
    const isOurs = path === undefined ? lines.length === 1 : baseNameOf(path) === fileName;
    if (checksum && isOurs) return checksum.toLowerCase();
  }
  return undefined;
}
