import { readdir, readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { decodeConfigFile } from '../domain/config/encoding.js';
import { messageOf } from '../domain/errors.js';
import { parseChangelog } from '../domain/release/changelog.js';
import { readListing } from '../domain/release/listing.js';
import { CODE_REPOS, emptyCursor, repoSchema } from '../domain/release/model.js';
import type { Harvest, Repo, Section, Source, UpstreamRelease } from '../domain/release/model.js';
import type { ReleaseSettings } from '../domain/release/settings.js';
import { newestFirst } from '../domain/release/version.js';
import { badSetting } from './secret-file.js';

/** Made-up releases, which the demo shows. */
export const SAMPLES = resolve(fileURLToPath(import.meta.url), '../../../examples/releases');

const LIST = 'releases.json';
const fileOf = (repo: Repo): string => `${repo}-CHANGELOG.md`;
const FILES = [LIST, ...CODE_REPOS.map(fileOf)];

export function sourceOf({ fixtures }: ReleaseSettings): Source {
  if (fixtures === undefined) return 'github';
  return resolve(fixtures) === SAMPLES ? 'samples' : 'fixtures';
}

/** The names of its files. */
export async function listFixtures(folder: string): Promise<string[]> {
  const remedy = `Give a folder with ${FILES.join(', ')}.`;
  const names = await readdir(folder).catch((error) => {
    throw badSetting(`The release fixtures cannot be read (${messageOf(error)}).`, remedy);
  });
  if (FILES.some((name) => names.includes(name))) return names;
  throw badSetting(`${folder} holds no release fixtures.`, remedy);
}

/** Without a list, each version that a changelog names counts as released. */
export async function harvestFixtures(folder: string, distributions: string[]): Promise<Harvest> {
  const names = await listFixtures(folder);
  const problems: string[] = [];
  async function read<Item>(name: string, parse: (text: string) => Item[]): Promise<Item[]> {
    try {
      return parse(decodeConfigFile(await readFile(join(folder, name))));
    } catch (error) {
      // JSON's errors quote the text, with its line breaks.
      const cause = messageOf(error).replace(/\s+/g, ' ').replace(/\.$/, '');
      problems.push(`The fixture ${name} cannot be read: ${cause}.`);
      return [];
    }
  }

  const sections: Section[] = [];
  for (const repo of repoSchema.options) {
    if (repo === 'releases' && !names.includes(fileOf(repo))) continue;
    sections.push(...(await read(fileOf(repo), (text) => sectionsIn(repo, text))));
  }
  for (const { repo, version } of sections.filter(({ state }) => state === 'partial')) {
    const remedy = 'If it is whole, end it with the line <!-- previous-version -->.';
    problems.push(`The fixture ${fileOf(repo)} breaks off within ${version}. ${remedy}`);
  }
  const releases = names.includes(LIST)
    ? await read(LIST, (text) => releasesIn(text, distributions))
    : newestFirst(sections.map(({ version }) => version)).map((version) => ({
        version,
        distributions,
        publishedAt: null,
        url: null,
      }));
  // A folder never counts as the whole history: a longer or mended file adds old versions, not news.
  return { releases, sections, cursor: emptyCursor(), problems, backOffMs: undefined };
}

function sectionsIn(repo: Repo, text: string): Section[] {
  const sections = parseChangelog(repo, text);
  if (sections.length === 0) throw new Error('It has no heading such as "## v0.159.0"');
  return sections;
}

function releasesIn(text: string, distributions: string[]): UpstreamRelease[] {
  const listing = readListing(JSON.parse(text.replace(/^\uFEFF/, '')), distributions);
  if (!listing) throw new Error('It must be a list of objects with a tag_name, as GitHub gives it');
  return listing.stable;
}
