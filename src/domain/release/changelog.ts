import { storableJson } from '../text.js';
import { readEntry } from './entry.js';
import type { Entry, Repo, Section } from './model.js';
import { isNewer, stableVersion } from './version.js';

const HEADING = /^(#{1,4})[ \t]+(\S.*)$/;
const END_MARK = /^<!--\s*previous-version\s*-->/;
const BULLET = /^[-*+][ \t]+/;
const FENCE = /^\s*(?:```|~~~)/;
/** An entry's first line ends in its issues, whether or not an editor adds a line break. */
const LAST_WORDS = /#\d+\)\s?$/;
/** Text that was copied from a web page has no-break spaces. */
const ANY_SPACE = /\p{Zs}/gu;
const LINE_BREAK = /\r\n?|\n/;
/** Upstream's sections that come after the two which matter here. */
const LATER_SECTION = /new components|enhancements|bug ?fixes/i;

interface Draft {
  version: string;
  entries: { kind: Entry['kind']; lines: string[] }[];
  hasBullets: boolean;
  /** A section has begun that usually follows the breaking changes and deprecations. */
  isPastEntries: boolean;
  hasEndMark: boolean;
}

/**
 * The breaking changes and deprecations under each version's heading, in the file's order.
 * A text that ends above `oldestRelease` has probably been cut off, and is trusted less.
 */
export function parseChangelog(repo: Repo, text: string, oldestRelease?: string): Section[] {
  const lines = text
    .replace(/^\uFEFF/, '')
    .replace(ANY_SPACE, ' ')
    .split(LINE_BREAK);
  const lastLine = lines.at(-1) ?? '';
  // What is left of "## v1.65.0/v0.159.0" or of "## v0.159.10" can name another version.
  if (lastLine.startsWith('#')) lines.pop();
  const reader = new ChangelogReader();
  for (const line of lines) reader.read(line);
  const drafts = [...reader.drafts.values()];

  return drafts.map((draft, index) => {
    const { version, entries } = draft;
    const next = drafts[index + 1]?.version;
    const isWhole = next !== undefined || endsWhole(draft, lastLine, oldestRelease);
    return {
      repo,
      version,
      previous: next !== undefined && isNewer(version, next) ? next : null,
      state: isWhole ? 'whole' : 'partial',
      entries: storableJson(entries.map(({ kind, lines }) => readEntry(kind, lines))),
    };
  });
}

function endsWhole(last: Draft, lastLine: string, oldestRelease: string | undefined): boolean {
  if (last.hasEndMark) return true;
  const endsCleanly = lastLine === '' || LAST_WORDS.test(lastLine);
  const shouldGoOn = oldestRelease !== undefined && isNewer(last.version, oldestRelease);
  if (shouldGoOn) return last.isPastEntries && endsCleanly;
  return last.isPastEntries || (last.hasBullets && endsCleanly);
}

class ChangelogReader {
  readonly drafts = new Map<string, Draft>();
  private draft: Draft | undefined;
  private kind: Entry['kind'] | undefined;
  /** Those of the entry that is being read. */
  private lines: string[] | undefined;
  private isInFence = false;

  read(line: string): void {
    const [, marks = '', title] = HEADING.exec(line) ?? [];
    const version = title === undefined ? undefined : versionOfHeading(title);
    // Even inside a fence, so that one which was never closed cannot swallow the releases below.
    if (version && marks.length <= 2) return this.openVersion(version);
    if (END_MARK.test(line)) return this.close();

    // Only a fence at the margin can hold lines that look like entries or headings.
    if (FENCE.test(line) && !/^\s/.test(line)) this.isInFence = !this.isInFence;
    if (this.isInFence) this.lines?.push(line);
    else if (title !== undefined) this.openHeading(marks.length, title);
    else if (BULLET.test(line)) this.openEntry(line.replace(BULLET, ''));
    else if (!line.startsWith('<!--')) this.readProse(line);
  }

  private openVersion(version: string): void {
    this.draft = this.drafts.get(version) ?? {
      version,
      entries: [],
      hasBullets: false,
      isPastEntries: false,
      hasEndMark: false,
    };
    this.drafts.set(version, this.draft);
    this.leaveSection();
  }

  private close(): void {
    if (this.draft) this.draft.hasEndMark = true;
    this.leaveSection();
  }

  private leaveSection(): void {
    this.kind = undefined;
    this.lines = undefined;
    this.isInFence = false;
  }

  private openHeading(level: number, title: string): void {
    const kind = kindOfHeading(title);
    const isWithinSection = level > 3 && !kind && !LATER_SECTION.test(title);
    this.lines = undefined;
    if (isWithinSection) return;
    this.kind = kind;
    if (this.draft && kind) Object.assign(this.draft, { isPastEntries: false, hasEndMark: false });
    else if (this.draft && LATER_SECTION.test(title)) this.draft.isPastEntries = true;
    // A release candidate or "Unreleased": its entries belong to no version that we track.
    if (level <= 2 && /^\[?(?:v?\d|unreleased)/i.test(title)) this.draft = undefined;
  }

  private openEntry(title: string): void {
    if (!this.draft) return;
    this.draft.hasBullets = true;
    this.lines = this.kind && [title];
    if (this.kind && this.lines) this.draft.entries.push({ kind: this.kind, lines: this.lines });
  }

  private readProse(line: string): void {
    if (this.lines) return void this.lines.push(line);
    // Under such a heading, text that is no bullet must not pass for "no breaking changes".
    if (this.kind && /\p{L}/u.test(line)) this.openEntry(line.trim().replace(BULLET, ''));
  }
}

/** Core pairs the version of its stable modules with that of the collector, which is the 0.x one. */
function versionOfHeading(title: string): string | undefined {
  const [first = ''] = title.replace(/[ \t]?\/[ \t]?/, '/').split(/\s/);
  const written = first.replace(/[[\]]|\(.*/g, '').split('/');
  const versions = written.flatMap((part) => stableVersion(part) ?? []);
  const collector = versions.find((version) => version.startsWith('0.'));
  return collector ?? (written.length === 1 ? versions[0] : undefined);
}

function kindOfHeading(title: string): Entry['kind'] | undefined {
  const words = title.replace(/^\P{L}+/u, '');
  if (/^breaking\b/i.test(words)) return 'breaking';
  return /^deprecat/i.test(words) ? 'deprecation' : undefined;
}
