import type { GitLink, SyncState } from '../../domain/gitops/model.js';
import { flag, integer, json, key, optional, partOf, table, text, time } from './table.js';

export const GitSync = table<SyncState & { id: number }>('git_sync', {
  id: key(integer),
  generation: integer,
  revision: optional(json),
  answeredUpTo: optional(time),
  lastSuccessAt: optional(time),
  refused: optional(json),
  errors: json,
  warnings: json,
});

export const GitLinks = table<GitLink>(
  'git_links',
  {
    fleet: key(text),
    file: text,
    revision: text,
    orphaned: flag,
    digest: text,
    wishes: json,
    flags: json,
    members: json,
    hasTapHeaders: flag,
    tapWaits: flag,
  },
  { foreignKeys: [partOf('git_links_fleet', 'fleet', 'fleets', 'name')] },
);
