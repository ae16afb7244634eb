import type { Section, Source, Tracker } from '../../domain/release/model.js';
import { flag, integer, json, key, optional, table, text, time } from './table.js';

/** One row. Polls take turns on its lock. */
export const ReleaseTracker = table<Tracker & { id: number }>('release_tracker', {
  id: key(integer),
  source: text,
  fingerprint: text,
  cursor: optional(json),
  answeredUpTo: optional(time),
  lastAttemptAt: optional(time),
  lastSuccessAt: optional(time),
  error: optional(text),
  notBefore: optional(time),
});

export interface ReleaseRow {
  distribution: string;
  version: string;
  sortKey: string;
  publishedAt: Date | null;
  url: string | null;
  firstSeenAt: Date;
  /** It was announced before the changelogs said whether it breaks anything. */
  awaitsChangelogs: boolean;
}

export const Releases = table<ReleaseRow>('releases', {
  distribution: key(text),
  version: key(text),
  sortKey: text,
  publishedAt: optional(time),
  url: optional(text),
  firstSeenAt: time,
  awaitsChangelogs: flag,
});

/** Apart from the releases, which go when the source changes. */
export interface AcknowledgementRow {
  source: Source;
  distribution: string;
  version: string;
  reviewer: string;
  time: Date;
}

export const Acknowledgements = table<AcknowledgementRow>('release_acknowledgements', {
  source: key(text),
  distribution: key(text),
  version: key(text),
  reviewer: text,
  time,
});

export const Sections = table<Section>('changelog_sections', {
  repo: key(text),
  version: key(text),
  previous: optional(text),
  state: text,
  entries: json,
});
