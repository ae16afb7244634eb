import type { Finding, Requirements } from '../../domain/config/finding.js';
import type { Fleet } from '../../domain/fleet/schema.js';
import type { ConfigFile, VersionRef } from '../../domain/offer/content.js';
import { bigint, flag, json, key, listOf, optional, partOf, table, text, time } from './table.js';

export const Fleets = table<Fleet>('fleets', {
  name: key(text),
  owners: listOf(text),
  rules: json,
  rollout: json,
  bridge: json,
  createdAt: time,
});

export interface DefaultRow {
  fleet: string;
  agentType: string;
  version: string;
  /** What the latest forward change replaced. A revert leaves it, and so does not toggle. */
  replacedVersion: string | null;
  attempt: number;
}

export const Defaults = table<DefaultRow>(
  'fleet_defaults',
  {
    fleet: key(text),
    agentType: key(text),
    version: text,
    replacedVersion: optional(text),
    attempt: bigint,
  },
  { foreignKeys: [partOf('fleet_defaults_fleet', 'fleet', 'fleets', 'name')] },
);

export interface ConfigRow {
  fleet: string;
  name: string;
  agentType: string;
  currentVersion: string;
}

export const Configs = table<ConfigRow>(
  'configs',
  { fleet: key(text), name: key(text), agentType: text, currentVersion: text },
  { foreignKeys: [partOf('configs_fleet', 'fleet', 'fleets', 'name')] },
);

export interface VersionRow extends VersionRef {
  fleet: string;
  /** Its fleet was deleted. It stays on record, but a new fleet of that name does not own it. */
  retired: boolean;
  name: string;
  files: ConfigFile[];
  fragment: boolean;
  notes: Finding[];
  requirements: Requirements;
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
    name: text,
    agentType: text,
    hash: text,
    digest: text,
    files: json,
    fragment: flag,
    notes: json,
    requirements: json,
    parent: optional(text),
    message: optional(text),
    author: text,
    createdAt: time,
  },
  { indices: [{ name: 'versions_config', columns: ['fleet', 'name', 'id'] }] },
);
