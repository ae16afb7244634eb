// Bundles as folders.
import { existsSync } from 'node:fs';
import { mkdir, readdir, readFile, realpath, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import { decodeConfigFile } from '../../domain/config/encoding.js';
import { DomainError, messageOf } from '../../domain/errors.js';
import { ANNOTATIONS_FILE, readHeading } from '../../domain/operator/bundle/contents.js';
import {
  assertWithinLimits,
  invalidBundle,
  isDocument,
} from '../../domain/operator/bundle/files.js';
import type { BundleFile } from '../../domain/operator/bundle/files.js';
import { TRAITS_FILE } from '../../domain/operator/bundle/traits.js';
import { Misuse } from '../errors.js';

const DEEPEST = 8;

interface Found {
  path: string;
  bytes: number;
}

/** Its metadata and its manifests. Nothing else in the folder is read. */
export async function readBundleFolder(folder: string): Promise<BundleFile[]> {
  const root = await realpath(folder).catch(() => undefined);
  if (root === undefined || !(await stat(root)).isDirectory()) {
    throw new Misuse(
      `${folder} is not a folder. Give the one that holds manifests/ and metadata/.`,
    );
  }
  const described = await findDocuments(root, 'metadata');
  const metadata = await readAll(root, described);
  const listed = await findDocuments(root, readHeading(metadata).manifests);
  const manifests = listed.filter(({ path }) => !path.startsWith('metadata/'));
  assertWithinLimits([...described, ...manifests]);
  return [...metadata, ...(await readAll(root, manifests))];
}

async function findDocuments(root: string, path: string, found: Found[] = []): Promise<Found[]> {
  const real = await realpath(join(root, path)).catch(() => undefined);
  if (real === undefined) {
    if (!path.includes('/')) return found;
    throw invalidBundle(
      path,
      'This is missing, or a link that leads nowhere.',
      'Put the file itself there.',
    );
  }
  if (!real.startsWith(root + sep)) {
    throw invalidBundle(path, 'This link leaves the bundle.', 'Put the file itself there.');
  }
  const entry = await stat(real);
  if (entry.isDirectory()) {
    if (path.split('/').length > DEEPEST) {
      throw invalidBundle(path, `Folders nest past the limit of ${DEEPEST}.`, 'Flatten them.');
    }
    const names = (await readdir(real)).filter((name) => !name.startsWith('.'));
    for (const name of names.sort()) await findDocuments(root, `${path}/${name}`, found);
  } else if (isDocument(path)) {
    if (!entry.isFile()) throw invalidBundle(path, 'This is not a regular file.', 'Remove it.');
    found.push({ path, bytes: entry.size });
    assertWithinLimits(found);
  }
  return found;
}

async function readAll(root: string, found: Found[]): Promise<BundleFile[]> {
  const files = [];
  for (const { path } of found) {
    try {
      files.push({ path, body: decodeConfigFile(await readFile(join(root, path))) });
    } catch (error) {
      if (error instanceof DomainError)
        throw invalidBundle(path, error.problem, 'Save it as UTF-8.');
      throw invalidBundle(
        path,
        `It cannot be read (${messageOf(error)}).`,
        'Check its permissions.',
      );
    }
  }
  return files;
}

/** The folder itself, or the two that `split` has written into it. */
export function bundleFoldersIn(folder: string): string[] {
  const halves = ['api', 'controller'].map((name) => join(folder, name)).filter(isBundle);
  return isBundle(folder) || halves.length === 0 ? [folder] : halves;
}

function isBundle(folder: string): boolean {
  return existsSync(join(folder, ANNOTATIONS_FILE));
}

/** Replaces what an earlier split wrote, and nothing else. A folder without files is removed. */
export async function writeBundleFolders(folders: Map<string, BundleFile[]>): Promise<void> {
  try {
    for (const folder of folders.keys()) await assertReplaceable(folder);
    for (const [folder, files] of folders) {
      await rm(folder, { recursive: true, force: true });
      for (const { path, body } of files) {
        await mkdir(dirname(join(folder, path)), { recursive: true });
        await writeFile(join(folder, path), body);
      }
    }
  } catch (error) {
    if (error instanceof Misuse) throw error;
    throw new Misuse(`Cannot write the bundles (${messageOf(error)}). Give another --out.`);
  }
}

async function assertReplaceable(folder: string): Promise<void> {
  const names = existsSync(folder) ? await readdir(folder) : [];
  const isOurs =
    existsSync(join(folder, TRAITS_FILE)) &&
    names.every((name) => /^(manifests|metadata|\.DS_Store)$/.test(name));
  if (names.length === 0 || isOurs) return;
  throw new Misuse(`${folder} holds files that split did not write. Give another --out.`);
}
