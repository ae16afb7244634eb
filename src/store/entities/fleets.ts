import type { Finding } from '../../domain/config/finding.js';
import type { Flag } from '../../domain/flag/schema.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import type { ConfigFile, VersionKind, VersionRef } from '../../domain/offer/content.js';
import type { ServedDefault } from '../../domain/offer/plan.js';
import {
  bigint,
  flag,
  integer,
  json,
  key,
  listOf,
  optional,
  partOf,
  table,
  text,
  time,
} from './table.js';

export const Fleets = table<Fleet>('fleets', {
  name: key(text),
  owners: listOf(text),
  rules: json,
  approval: json,
  rollout: json,
  collector: json,
  bridge: json,
  exportTap: optional(json),
  createdAt: time,
});

export interface DefaultRow extends ServedDefault {
  fleet: string;
  agentType: string;
  /** Rises whenever the version changes, even back to an earlier one. */
  generation: number;
}

export const Defaults = table<DefaultRow>(
  'fleet_defaults',
  {
    fleet: key(text),
    agentType: key(text),
    version: text,
    replacedVersion: optional(text),
    attempt: bigint,
    generation: integer,
  },
  { foreignKeys: [partOf('fleet_defaults_fleet', 'fleet', 'fleets', 'name')] },
);

/** Every version that has been its fleet's default. */
export const PastDefaults = table<{ version: string }>('past_defaults', { version: key(text) });

export const Flags = table<Flag>(
  'flags',
  {
    fleet: key(text),
    name: key(text),
    enabled: flag,
    priority: integer,
    allowUnknown: flag,
    variants: json,
    updatedBy: text,
    updatedAt: time,
  },
  { foreignKeys: [partOf('flags_fleet', 'fleet', 'fleets', 'name')] },
);

/** A config or a bundle: a name, and its latest version. */
export interface ConfigRow {
  fleet: string;
  kind: VersionKind;
  name: string;
  agentType: string;
  currentVersion: string;
}

export const Configs = table<ConfigRow>(
  'configs',
  { fleet: key(text), kind: key(text), name: key(text), agentType: text, currentVersion: text },
  { foreignKeys: [partOf('configs_fleet', 'fleet', 'fleets', 'name')] },
);

export interface BundleEntry {
  key: string;
  config: string;
  /** The config's current version when the bundle was saved. */
  version: string;
}

export interface VersionRow extends VersionRef {
  fleet: string;
  /** Its fleet was deleted. It stays on record, but a new fleet of that name does not own it. */
  retired: boolean;
  files: ConfigFile[];
  entries: BundleEntry[];
  fragment: boolean;
  notes: Finding[];
  parent: string | null;
  message: string | null;
  author: string;
  createdAt: Date;
}

export const Versions = table<VersionRow>(
  'versions',
  {
    id: key(text),
    fleet: text,
    retired: flag,
    kind: text,
    name: text,
    agentType: text,
    hash: text,
    digest: text,
    files: json,
    entries: json,
    fragment: flag,
    partial: flag,
    notes: json,
    requirements: json,
    tapPoints: optional(json),
    rulesVersion: integer,
    parent: optional(text),
    message: optional(text),
    author: text,
    createdAt: time,
  },
  {
    indices: [
      { name: 'versions_config', columns: ['fleet', 'name', 'id'] },
      { name: 'versions_rules', columns: ['rulesVersion'] },
    ],
  },
);
