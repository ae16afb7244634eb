import { messageOf } from '../../domain/errors.js';
import { parseChangelog } from '../../domain/release/changelog.js';
import { isCovered } from '../../domain/release/compare.js';
import type { Cursor, Repo, Section, SectionHead } from '../../domain/release/model.js';
import { isNewer, minorOf, newestFirst } from '../../domain/release/version.js';
import type { GitHub } from './client.js';

const PROBES_PER_POLL = 2;

export interface Reading {
  sections: Section[];
  /** Of the text on the main branch, once that has been read whole. */
  etag: string | undefined;
  probed: string[];
  problem?: string;
}

interface Known {
  cursor: Cursor;
  heads: SectionHead[];
  /** Newest first. */
  released: string[];
}

/** Reads one repository's changelog on its main branch, and at a tag where that is silent. */
export class ChangelogReading {
  private readonly reading: Reading;

  constructor(
    private readonly github: GitHub,
    private readonly repo: Repo,
    private readonly known: Known,
  ) {
    this.reading = { sections: [], etag: known.cursor.changelogs[repo], probed: [] };
  }

  async read(): Promise<Reading> {
    try {
      await this.readMain();
      if (this.repo === 'releases') return this.reading;
      for (const version of this.unexplained().slice(0, PROBES_PER_POLL)) await this.probe(version);
      return this.reading;
    } catch (error) {
      return { ...this.reading, problem: messageOf(error) };
    }
  }

  private async readMain(): Promise<void> {
    const answer = await this.github.readChangelog(this.repo, 'main', this.reading.etag);
    if (answer === 'unchanged') return;
    const sections = answer === 'missing' ? [] : parseChangelog(this.repo, answer.text);
    if (answer === 'missing' || sections.length === 0) {
      // A fork that only builds distributions need not keep one.
      if (this.repo === 'releases') return;
      const found = answer === 'missing' ? 'It was not found.' : 'It names no version.';
      throw new Error(`${found} Check releases.${this.repo}Repo and releases.rawBaseUrl.`);
    }
    this.reading.sections = sections;
    const partial = sections.find(({ state }) => state === 'partial');
    this.reading.etag = partial ? undefined : (answer.etag ?? undefined);
    if (partial) throw new Error(`It breaks off within ${partial.version}.`);
  }

  private get heads(): SectionHead[] {
    return [...this.reading.sections, ...this.known.heads.filter(({ repo }) => repo === this.repo)];
  }

  /** A patch is often written up on its release branch alone, and main can lag a release. */
  private unexplained(): string[] {
    const { released, cursor } = this.known;
    const explained = this.heads.filter(({ state }) => state !== 'partial');
    const settled = new Set(explained.map(({ version }) => version));
    return released.filter(
      (version) => !settled.has(version) && !cursor.probed.includes(`${this.repo}/${version}`),
    );
  }

  private async probe(version: string): Promise<void> {
    const { repo, reading, heads } = this;
    const answer = await this.github.readChangelog(repo, `v${version}`);
    const sections = typeof answer === 'string' ? [] : parseChangelog(repo, answer.text);
    const own = sections.find((section) => section.version === version);
    const [newest = version] = newestFirst(heads.map((head) => head.version));

    if (own) {
      reading.sections = [...reading.sections.filter((other) => other.version !== version), own];
    } else if (
      isCovered(heads, repo, version) ||
      (answer === 'missing' && (await this.isTagged(version)))
    ) {
      reading.sections.push({ repo, version, previous: null, state: 'absent', entries: [] });
    } else if (isNewer(newest, version)) {
      reading.probed.push(`${repo}/${version}`);
    }
  }

  /** Where a release has its tag and its patch has none, only the distributions were patched. */
  private async isTagged(patch: string): Promise<boolean> {
    const release = minorOf(patch);
    if (release === patch) return false;
    return (await this.github.readChangelog(this.repo, `v${release}`)) !== 'missing';
  }
}
