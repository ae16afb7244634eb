import { posix } from 'node:path';
import { clip } from '../../domain/text.js';

const QUOTED_LENGTH = 100;

export interface Entry {
  path: string;
  kind: 'file' | 'symlink' | 'hardlink' | 'other';
  /** Where a link leads. */
  target: string;
  executable: boolean;
}

/**
 * No entry is ever unpacked under its own path, so none can do harm. But an archive that tries was
 * made to, and its binary deserves no trust either.
 */
export function assertContained(entries: Entry[]): void {
  const remedy = 'Find out who made it, and publish one whose files stay inside.';
  for (const entry of entries) {
    const name = JSON.stringify(clip(entry.path, QUOTED_LENGTH));
    const path = withSlashes(entry.path);
    if (isAbsolute(path) || path.split('/').includes('..')) {
      throw new Error(`The package's archive has a path outside its folder: ${name}. ${remedy}`);
    }
    if (leadsOutside(entry)) {
      throw new Error(
        `The package's archive has a link that leads outside its folder: ${name}. ${remedy}`,
      );
    }
  }
}

export function chooseBinary(entries: Entry[], names: string[], assetName: string): Entry {
  const files = entries.filter(({ kind }) => kind === 'file');
  const named = (name: string): Entry[] => files.filter((file) => baseName(file) === name);
  // The longest first: "otelcol-contrib_1.0.0" also starts with "otelcol".
  const prefixes = files
    .map(baseName)
    .filter((name) => assetName.startsWith(name))
    .sort((a, b) => b.length - a.length);

  const namesakes = [...names, ...prefixes].map(named).find((found) => found.length > 0);
  const [only, ...others] =
    namesakes?.length === 1 ? namesakes : (namesakes ?? files).filter((file) => file.executable);
  if (only && others.length === 0) return only;
  throw new Error(
    `The package's archive holds ${only ? 'several executables' : 'no executable'}, so its ` +
      "binary is not known. Publish one with a single file that has the binary's name.",
  );
}

function leadsOutside({ kind, path, target }: Entry): boolean {
  if (kind !== 'symlink' && kind !== 'hardlink') return false;
  // A symbolic link starts from its own folder, a hard link from the archive's.
  const start = kind === 'symlink' ? posix.dirname(withSlashes(path)) : '.';
  const end = posix.join(start, withSlashes(target));
  return isAbsolute(withSlashes(target)) || end.split('/').includes('..');
}

function isAbsolute(path: string): boolean {
  return /^(\/|[a-z]:)/i.test(path);
}

function withSlashes(path: string): string {
  return path.replaceAll('\\', '/');
}

function baseName({ path }: Entry): string {
  return posix.basename(path);
}
