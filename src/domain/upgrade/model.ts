import { digestOf } from '../hash.js';
import type { Range } from '../release/compare.js';
import type { Rollout } from '../rollout/model.js';
import type { Errand } from '../rollout/standing.js';
import { isOpen } from '../rollout/windows.js';
import type { Asset } from './assets.js';
import type { CollectorSettings } from './settings.js';

/** What a rollout of a collector version holds beyond one of a config. */
export interface Upgrade {
  /** The fleet's when it started. */
  settings: CollectorSettings;
  /** From the oldest version involved to the newest, whichever way it goes. */
  range: Range;
  /** What the changelogs say on that range for this fleet, when last someone had to decide. */
  impact: string;
  packages: PackageLookup[];
  /** Still to be made, in this order. */
  calls: ExecutorCall[];
  /** Why the executor could not be told of the rollback. */
  rollbackError: string | null;
}

export type UpgradeRollout = Rollout & { upgrade: Upgrade };

export function isUpgrade(rollout: Rollout): rollout is UpgradeRollout {
  return rollout.upgrade !== null;
}

export interface PackageFile {
  url: string;
  sha256: string;
}

/** With neither a file nor an error, it has yet to be looked up. */
export interface PackageLookup extends Asset {
  file: PackageFile | null;
  error: string | null;
}

export function isWanted({ file, error }: PackageLookup): boolean {
  return file === null && error === null;
}

export function lookupOf({ packages }: Upgrade, asset: Asset): PackageLookup | undefined {
  return packages.find(
    ({ version, os, arch }) => version === asset.version && os === asset.os && arch === asset.arch,
  );
}

/** What a retry keeps: the ways back. All else is looked up again. */
export function stillNeeded({ packages }: Upgrade, version: string): PackageLookup[] {
  return packages.filter((lookup) => lookup.file !== null && lookup.version !== version);
}

/** Whom it is about is read when it is made, so a late call names nobody who has moved on. */
export interface ExecutorCall {
  action: 'upgrade' | 'rollback';
  /** Of the admission, or of the rollback. */
  attempt: number;
  /** A large batch takes several calls. The id of the last agent that has been named. */
  after: string | null;
  tries: number;
  dueAt: string;
  /** Of the last try. */
  error: string | null;
}

export function newCall(action: ExecutorCall['action'], attempt: number, now: Date): ExecutorCall {
  return { action, attempt, after: null, tries: 0, dueAt: now.toISOString(), error: null };
}

/** A call that has not got through yet must not start upgrades in a pause, or outside the windows. */
export function callDueInMs({ upgrade, state, policy }: Rollout, now: Date): number | undefined {
  const next = upgrade?.calls[0];
  const isHeld = next?.action === 'upgrade' && (state === 'paused' || !isOpen(policy.windows, now));
  return next && !isHeld ? Math.max(0, Date.parse(next.dueAt) - now.getTime()) : undefined;
}

export function errandOf(rollout: Rollout, now: Date): Errand | undefined {
  if (rollout.upgrade === null || rollout.endedAt !== null) return undefined;
  if (rollout.upgrade.packages.some(isWanted)) return 'findPackages';
  return callDueInMs(rollout, now) === 0 ? 'callExecutor' : undefined;
}

/** What an installer is offered until it has reported how that ended. */
export interface PackageOrder {
  rolloutId: string;
  /** Covers the attempt, so that a retry is a new offer. */
  hash: string;
  version: string;
  /** Null if only the host still has that version. */
  file: PackageFile | null;
}

export function orderOf(content: Omit<PackageOrder, 'hash'>, attempt: number): PackageOrder {
  return { ...content, hash: digestOf({ ...content, attempt }) };
}

/** A collector's part in a live rollout of a collector version, as its gateway needs it. */
export interface UpgradeOrder {
  rolloutId: string;
  /** Its earlier one during a rollback. */
  version: string;
  attempt: number;
  soakMs: number;
  /** There is no verdict on it yet. */
  isOpen: boolean;
  hasFailed: boolean;
  /** It does not wait for a person. */
  isAutomatic: boolean;
}

export const PACKAGE_NAME = 'collector';
