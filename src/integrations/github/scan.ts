import { messageOf } from '../../domain/errors.js';
import type { Cursor, UpstreamRelease } from '../../domain/release/model.js';
import type { GitHub } from './client.js';

const DEEPEST_PAGE = 25;
/** What a poll may read, however little of the rate limit is left. */
const PAGES_IN_ANY_CASE = 3;

export interface Scan extends Pick<Cursor, 'pages' | 'hasHistory'> {
  releases: UpstreamRelease[];
  pagesRead: number;
  problem?: string;
}

/** Reads the list to its end once, and from then on as far as a release that is `known`. */
export async function scanReleases(github: GitHub, cursor: Cursor, known: string[]): Promise<Scan> {
  const { hasHistory } = cursor;
  const pages = [...cursor.pages];
  const releases: UpstreamRelease[] = [];
  let pagesRead = 0;
  // Were the first pages kept, later scans would stop there, and never see what lies behind them.
  const brokenOff = (problem?: string): Scan =>
    hasHistory
      ? { pages: cursor.pages, hasHistory, releases: [], pagesRead, problem }
      : { pages, hasHistory, releases, pagesRead, problem };

  for (let page = 1; page <= DEEPEST_PAGE; page++) {
    const { backOffMs, isShort } = github.quota;
    if (backOffMs !== undefined || (isShort && page > PAGES_IN_ANY_CASE)) {
      const hasNewest = !hasHistory && releases.length + known.length > 0;
      return brokenOff(
        hasNewest ? undefined : "Too little of GitHub's rate limit is left to go on.",
      );
    }

    let meetsKnown: boolean | undefined;
    try {
      const answer = await github.readPage(page, pages[page - 1]?.etag);
      if (answer !== 'unchanged') {
        const { etag, hasNext, stable } = answer;
        pages[page - 1] = { etag, hasNext, hasStable: stable.length > 0 };
        releases.push(...stable);
        meetsKnown = stable.some(({ version }) => known.includes(version));
      }
    } catch (error) {
      return brokenOff(messageOf(error));
    }
    pagesRead = page;
    const memo = pages[page - 1];
    if (!memo?.hasNext || (hasHistory && (meetsKnown ?? memo.hasStable))) break;
  }
  if (releases.length + known.length > 0) return { pages, hasHistory: true, releases, pagesRead };
  // Were this taken for the history, every old release would be news once the list is right.
  return { pages, hasHistory: false, releases, pagesRead, problem: 'It holds no stable release.' };
}
