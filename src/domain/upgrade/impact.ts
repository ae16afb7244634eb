import { listed } from '../build/gate.js';
import { distinct } from '../collections.js';
import { entriesOf, type Range, type Span } from '../release/compare.js';
import { judgeFor } from '../release/relevance.js';
import { newestFirst } from '../release/version.js';
import { counted } from '../text.js';

/** The versions that a rollout to `version` goes across, upwards or downwards. */
export function rangeAcross(version: string, running: string[]): Range {
  const versions = newestFirst([version, ...running]);
  return { from: versions.at(-1) ?? version, to: versions[0] ?? version };
}

/** A few sentences for whoever has to decide. What is not known never reads as harmless. */
export function describeImpact({ from, to, sections, gaps, usage }: Span): string {
  const judge = judgeFor(usage?.used ?? new Map(), usage?.built);
  const entries = entriesOf(sections).map((entry) => ({ kind: entry.kind, ...judge(entry) }));
  const breaking = entries.filter(({ kind }) => kind === 'breaking');
  const ours = breaking.filter((entry) => entry.to === 'used');
  const shared = breaking.filter((entry) => entry.to === 'everyone' || entry.to === 'unrecognised');
  const deprecated = entries.filter(({ kind, to }) => kind === 'deprecation' && to === 'used');
  const named = distinct([...ours, ...deprecated].flatMap(({ affects }) => affects)).sort();
  const unknown = distinct(gaps.map(({ version }) => version)).length;

  const hasBlindSpots = Boolean(usage?.gaps.length);
  const floor = unknown > 0 || hasBlindSpots ? 'at least ' : '';
  const tally = `${counted(ours.length, 'breaking change')} and ${counted(deprecated.length, 'deprecation')}`;
  const where = named.length > 0 ? ` (${listed(named)})` : '';

  const sentences = [
    unknown > 0 && `The changelogs of ${counted(unknown, 'version')} are unknown.`,
    hasBlindSpots && 'Not all that the fleet runs is known.',
    `Between ${from} and ${to}, the fleet's components have ${floor}${tally}${where}.`,
    shared.length > 0 &&
      `${counted(shared.length, 'other breaking change')} may apply to everyone.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
