import type { Finding } from '../config/finding.js';
import { digestOf } from '../hash.js';
import type { Rollout } from '../rollout/model.js';
import type { Place } from './files.js';
import type { Revision } from './revision.js';
import type { FleetSpec } from './schema.js';

export const SYNC_WORKFLOW = 'gitSyncWorkflow';

export interface SyncInput {
  /** A sync that began after this time answers the request. The Schedule gives none. */
  since?: string;
}

export interface DeclaredConfig {
  name: string;
  file: string;
  agentType: string;
  fragment: boolean;
  body: string;
  /** The one that a version of it has. */
  hash: string;
}

/** A fleet as a revision wants it. */
export interface DeclaredFleet extends Omit<FleetSpec, 'adopt' | 'configs'> {
  name: string;
  adopt: boolean;
  configs: DeclaredConfig[];
  /** Of its name. */
  place: Place;
  /** By the keys below `spec`, such as `configs.main`. */
  places: Map<string, Place>;
}

export function placeIn({ place, places }: DeclaredFleet, part: string): Place {
  return places.get(part) ?? place;
}

/** Covers what it says and the file that it is in, but not how that is written. */
export function digestOfDeclared({ place, places, configs, ...fleet }: DeclaredFleet): string {
  const texts = configs.map(({ name, file, body, ...config }) => [name, config] as const);
  return digestOf({ ...fleet, file: place.file, configs: Object.fromEntries(texts) });
}

export function hasTapHeaders({ exportTap }: DeclaredFleet): boolean {
  return Object.keys(exportTap?.headers ?? {}).length > 0;
}

/** One row. Syncs take turns on its lock. */
export interface SyncState {
  /** Rises with each result, so that a slow sync cannot put an older revision back. */
  generation: number;
  /** The last that was accepted. */
  revision: Revision | null;
  /** When the last sync with a result began. */
  answeredUpTo: Date | null;
  lastSuccessAt: Date | null;
  refused: Revision | null;
  errors: Finding[];
  warnings: Finding[];
}

/** Whether a sync that began after a request has its result. */
export function hasAnswered({ answeredUpTo }: SyncState, requestedAt: string): boolean {
  return answeredUpTo !== null && answeredUpTo > new Date(requestedAt);
}

/** A default or a collector version that Git names. It is acted on once, and again if it changes. */
export interface Wish extends Pick<Rollout, 'sort' | 'agentType' | 'version'> {
  /** Why it has not been acted on yet. Each sync tries again. */
  waitsFor: string | null;
}

/** Where it stands below `spec`. */
export function partOf({ sort, agentType }: Pick<Wish, 'sort' | 'agentType'>): string {
  return sort === 'collector' ? 'collector.version' : `defaults.${agentType}`;
}

/** What ties a fleet to Git. */
export interface GitLink {
  fleet: string;
  file: string;
  /** The last that changed the fleet. */
  revision: string;
  /** Its file is gone. It goes on serving, and the API may change it. */
  orphaned: boolean;
  /** Of all that was declared, so that a fleet which a commit leaves alone costs nothing. */
  digest: string;
  wishes: Wish[];
  /** As declared, so that one which a person has disabled stays so until it changes. */
  flags: { name: string; digest: string; enabled: boolean }[];
  /** Those that were listed, each of which is added only once. */
  members: string[];
  /** Otherwise they are the API's, which keeps their secrets out of the repository. */
  hasTapHeaders: boolean;
  /** Git has changed the export tap, which has to wait for a rollout to end. */
  tapWaits: boolean;
}
