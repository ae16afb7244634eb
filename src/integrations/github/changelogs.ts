import { messageOf } from '../../domain/errors.js';
import { parseChangelog } from '../../domain/release/changelog.js';
import { isPassedOver } from '../../domain/release/compare.js';
import { isSettled } from '../../domain/release/model.js';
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
      if (this.repo !== 'releases') await this.readTags();
      return this.reading;
    } catch (error) {
      return { ...this.reading, problem: messageOf(error) };
    }
  }

  private async readMain(): Promise<void> {
    const { repo, reading } = this;
    const answer = await this.github.readChangelog(repo, 'main', reading.etag);
    if (answer === 'unchanged') return;
    // A fork that only builds distributions need not keep one.
    const isOptional = repo === 'releases';
    if (answer === 'missing') {
      if (isOptional) return;
      throw new Error(`It was not found. ${this.advice}`);
    }
    reading.sections = this.parse(answer.text);
    const last = reading.sections.at(-1);
    if (!last) {
      if (isOptional) return;
      throw new Error(`It names no version. ${this.advice}`);
    }

    reading.etag = undefined;
    if (this.isCutOff(last)) throw new Error(`It breaks off within ${last.version}.`);
    // A short text can carry the tag of the whole one, which would then never be sent again.
    const endsEarly = this.unexplained().some((version) => isNewer(last.version, version));
    if (isOptional || !endsEarly) reading.etag = answer.etag ?? undefined;
  }

  private async readTags(): Promise<void> {
    const due = this.unexplained().slice(0, PROBES_PER_POLL);
    try {
      for (const version of due) await this.probe(version);
    } catch (error) {
      // Otherwise the main branch's silence on these would pass for "nothing changed".
      const { heads } = this;
      const isSilent = (version: string): boolean =>
        isPassedOver(heads, version) && !heads.some((head) => head.version === version);
      for (const version of due.filter(isSilent)) this.note(version, 'unread');
      throw error;
    }
  }

  private async probe(version: string): Promise<void> {
    const { repo, reading, heads } = this;
    const answer = await this.github.readChangelog(repo, `v${version}`);
    const sections = typeof answer === 'string' ? [] : this.parse(answer.text);
    const own = sections.find((section) => section.version === version);
    if (own) {
      reading.sections = [...reading.sections.filter((other) => other.version !== version), own];
    }
    // Only an older heading shows that the text did not break off above this version's.
    const hasOlder = sections.some((section) => isNewer(version, section.version));
    if (own ? this.isCutOff(own) : answer !== 'missing' && !hasOlder) {
      throw new Error(`At the tag v${version}, it breaks off or is no changelog.`);
    }
    if (own) return;

    const [newest = version] = newestFirst(heads.map((head) => head.version));
    if (isPassedOver(heads, version) || (answer === 'missing' && (await this.isTagged(version)))) {
      this.note(version, 'absent');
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

  /** A patch is often written up on its release branch alone, and main can lag a release. */
  private unexplained(): string[] {
    const { released, cursor } = this.known;
    const settled = new Set(this.heads.filter(isSettled).map(({ version }) => version));
    return released.filter(
      (version) => !settled.has(version) && !cursor.probed.includes(`${this.repo}/${version}`),
    );
  }

  private parse(text: string): Section[] {
    // The distributions' own changelog was begun long after their first release.
    const oldest = this.repo === 'releases' ? undefined : this.known.released.at(-1);
    return parseChangelog(this.repo, text, oldest);
  }

  /** Core's changelog ends in a few words on 0.0.1, which look cut off and concern no release. */
  private isCutOff({ state, version }: Section): boolean {
    return state === 'partial' && this.known.released.some((other) => !isNewer(other, version));
  }

  private note(version: string, state: 'absent' | 'unread'): void {
    this.reading.sections.push({ repo: this.repo, version, previous: null, state, entries: [] });
  }

  private get heads(): SectionHead[] {
    return [...this.reading.sections, ...this.known.heads.filter(({ repo }) => repo === this.repo)];
  }

  private get advice(): string {
    return `Check releases.${this.repo}Repo and releases.rawBaseUrl.`;
  }
}
