import type { Gap, PlacedEntry } from '../release/compare.js';
import { distinct } from '../collections.js';
import { counted } from '../text.js';
import type { Notice } from './model.js';
import { present } from './notices.js';

const NAMES_IN_LIST = 20;

export interface ReleaseNews {
  version: string;
  /** Of core and contrib. */
  entries: PlacedEntry[];
  gaps: Gap[];
}

export function newReleaseNotice(news: ReleaseNews, distributions: string[]): Notice {
  const { version } = news;
  return {
    key: `release.new/${version}`,
    event: 'release.new',
    title: `OpenTelemetry Collector ${version} is out`,
    summary: describeChanges(news),
    path: '/releases',
    fields: present({ version, distributions: distributions.join(', ') }),
  };
}

/** `fleets` are those whose configs use a component that a breaking change names. */
export function breakingReleaseNotice(news: ReleaseNews, fleets: string[]): Notice {
  const { version, entries } = news;
  const breaking = entries.filter(({ kind }) => kind === 'breaking');
  const reach =
    fleets.length > 0 ? ` They name components of ${counted(fleets.length, 'fleet')}.` : '';
  const advice = `Before upgrading, run "tidegate releases impact FLEET --to ${version}".`;
  return {
    key: `release.breaking/${version}`,
    event: 'release.breaking',
    title: `OpenTelemetry Collector ${version} has breaking changes`,
    summary: `${describeChanges(news)}${reach} ${advice}`,
    path: '/releases',
    fields: present({
      version,
      components: shortList(distinct(breaking.flatMap(({ components }) => components))),
      fleets: shortList(fleets),
    }),
  };
}

function describeChanges({ entries, gaps }: ReleaseNews): string {
  const breaking = entries.filter(({ kind }) => kind === 'breaking').length;
  const deprecations = counted(entries.length - breaking, 'deprecation');
  const counts = `${counted(breaking, 'breaking change')} and ${deprecations}`;
  if (gaps.length === 0) return `Its changelogs list ${counts}.`;
  const causes = gaps.map(({ why }) => why).join(' ');
  if (breaking === 0) return `Whether it breaks anything is not known yet. ${causes}`;
  return `It has at least ${counts}. ${causes}`;
}

function shortList(names: string[]): string {
  const rest = names.length - NAMES_IN_LIST;
  return names.slice(0, NAMES_IN_LIST).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
