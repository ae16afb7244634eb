import { repoSchema, type Cursor, type Harvest } from '../../domain/release/model.js';
import type { SectionHead } from '../../domain/release/model.js';
import { newestFirst } from '../../domain/release/version.js';
import { ChangelogReading } from './changelogs.js';
import { GitHub, type Access } from './client.js';
import { scanReleases } from './scan.js';

export interface Stored {
  cursor: Cursor;
  released: string[];
  heads: SectionHead[];
}

/** All that can be had now. What cannot is listed in `problems`. */
export async function harvestGitHub(access: Access, stored: Stored): Promise<Harvest> {
  const github = new GitHub(access);
  const { releases, problem, pagesRead, ...paging } = await scanReleases(
    github,
    stored.cursor,
    stored.released,
  );
  const cursor = structuredClone({ ...stored.cursor, ...paging });
  const harvest: Harvest = { releases, sections: [], cursor, problems: [], backOffMs: undefined };
  if (problem) {
    const { releasesRepo } = access.settings;
    harvest.problems.push(`The list of ${releasesRepo} is not current: ${problem}`);
    // A deep page that keeps failing must not hold back the changelogs of the newest releases.
    const { isRefused, backOffMs } = github.quota;
    if (isRefused || pagesRead === 0) return { ...harvest, backOffMs };
  }

  const released = newestFirst([...stored.released, ...releases.map(({ version }) => version)]);
  for (const repo of repoSchema.options) {
    const reading = await new ChangelogReading(github, repo, { ...stored, released }).read();
    harvest.sections.push(...reading.sections);
    cursor.changelogs[repo] = reading.etag;
    cursor.probed.push(...reading.probed);
    if (reading.problem) {
      harvest.problems.push(`The ${repo} changelog is not current: ${reading.problem}`);
    }
    if (github.quota.isRefused) break;
  }
  return { ...harvest, backOffMs: github.quota.backOffMs };
}
