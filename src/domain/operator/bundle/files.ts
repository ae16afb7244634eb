import { formatBytes } from '../../config/limits.js';
import { invalid, type DomainError, type ErrorDetail } from '../../errors.js';
import { clip } from '../../text.js';

export interface BundleFile {
  /** From the bundle's root, with forward slashes. */
  path: string;
  body: string;
}

const MEBIBYTE = 1024 * 1024;

/** The API server takes no object over 3 MiB. */
export const BUNDLE_LIMITS = { files: 500, fileBytes: 3 * MEBIBYTE, bytes: 8 * MEBIBYTE };

const LONGEST_PATH = 400;

export function invalidBundle(
  path: string | undefined,
  problem: string,
  remedy: string,
  position: Pick<ErrorDetail, 'line' | 'column'> = {},
): DomainError {
  const shown = path === undefined ? undefined : clip(path, LONGEST_PATH);
  const message = shown === undefined ? problem : `${shown}: ${problem}`;
  return invalid('invalid_bundle', message, remedy, [
    { message: problem, path: shown, ...position },
  ]);
}

export function assertInside(path: string): void {
  const isPlain = (segment: string): boolean => !/^\.{0,2}$|[\\\p{Cc}]/u.test(segment);
  if (path.length <= LONGEST_PATH && !/^[a-z]:/i.test(path) && path.split('/').every(isPlain))
    return;
  throw invalidBundle(
    path,
    'This path leaves the bundle, or is not a plain relative one.',
    `Write it like manifests/foo.yaml, in at most ${LONGEST_PATH} characters, without ".." or backslashes.`,
  );
}

/** Takes sizes, so that a folder can be refused before it is read. */
export function assertWithinLimits(files: { path: string; bytes: number }[]): void {
  const { files: most, fileBytes, bytes: allBytes } = BUNDLE_LIMITS;
  const remedy = 'Leave out what is no manifest, or the descriptions in its CRDs.';
  if (files.length > most) {
    throw invalidBundle(undefined, `The bundle is over the limit of ${most} files.`, remedy);
  }
  const large = files.find(({ bytes }) => bytes > fileBytes);
  if (large) {
    const problem = `This file is over the limit of ${formatBytes(fileBytes)}.`;
    throw invalidBundle(large.path, problem, remedy);
  }
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) > allBytes) {
    const problem = `The bundle is over the limit of ${formatBytes(allBytes)}.`;
    throw invalidBundle(undefined, problem, remedy);
  }
}

export function assertSound(files: BundleFile[]): void {
  assertWithinLimits(files.map(({ path, body }) => ({ path, bytes: Buffer.byteLength(body) })));
  const seen = new Set<string>();
  for (const { path } of files) {
    assertInside(path);
    if (seen.has(path)) throw invalidBundle(path, 'This path is given twice.', 'Give it once.');
    seen.add(path);
  }
}

/** Others, such as a README or an editor's backup, are passed over. */
export function isDocument(path: string): boolean {
  return /(^|\/)[^./][^/]*\.(ya?ml|json)$/i.test(path);
}
