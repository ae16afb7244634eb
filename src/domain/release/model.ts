import { z } from 'zod';

/** The components live in the first two. The third builds the distributions from them. */
export const repoSchema = z.enum(['core', 'contrib', 'releases']);
export type Repo = z.infer<typeof repoSchema>;

export const CODE_REPOS = ['core', 'contrib'] as const;

export const sourceSchema = z.enum(['github', 'fixtures', 'samples']);
export type Source = z.infer<typeof sourceSchema>;

export const entryKindSchema = z.enum(['breaking', 'deprecation']);

export interface Entry {
  kind: z.infer<typeof entryKindSchema>;
  /** As the changelog spells them, which is free text. */
  components: string[];
  text: string;
  notes: string;
  issues: number[];
}

/** What one changelog says under one version's heading. */
export interface Section {
  repo: Repo;
  version: string;
  /** The heading below it. The changelog has nothing to say on the versions in between. */
  previous: string | null;
  /**
   * `partial`: the text broke off in it. `absent`: the repository had no such release.
   * `unread`: the main branch is silent on it, and the text at its tag could not be had.
   */
  state: 'whole' | 'partial' | 'absent' | 'unread';
  entries: Entry[];
}

export type SectionHead = Omit<Section, 'entries'>;

export function isSettled({ state }: SectionHead): boolean {
  return state === 'whole' || state === 'absent';
}

/** A stable release, as upstream lists it. */
export interface UpstreamRelease {
  version: string;
  distributions: string[];
  publishedAt: Date | null;
  url: string | null;
}

export interface PageMemo {
  etag: string | null;
  hasStable: boolean;
  hasNext: boolean;
}

/** What one poll leaves for the next, so that it asks only for what has changed. */
export interface Cursor {
  pages: PageMemo[];
  /** The list has been read to its end once. */
  hasHistory: boolean;
  changelogs: Partial<Record<Repo, string>>;
  /** As `repo/version`: old versions whose tag has been looked at, in vain. */
  probed: string[];
}

export function emptyCursor(): Cursor {
  return { pages: [], hasHistory: false, changelogs: {}, probed: [] };
}

/** How the polls have gone. */
export interface Tracker {
  source: Source;
  fingerprint: string;
  cursor: Cursor | null;
  /** A refresh that was asked for up to this time has had its answer. */
  answeredUpTo: Date | null;
  lastAttemptAt: Date | null;
  lastSuccessAt: Date | null;
  error: string | null;
  /** Upstream's rate limit keeps us away until then. */
  notBefore: Date | null;
}

/** All that one poll found. */
export interface Harvest {
  releases: UpstreamRelease[];
  sections: Section[];
  cursor: Cursor;
  problems: string[];
  /** How long upstream has asked us to stay away. */
  backOffMs: number | undefined;
}

export const POLL_WORKFLOW = 'releasePollWorkflow';

export interface PollInput {
  /** A poll that began after this time has done the work. The Schedule gives none. */
  since?: string;
}
