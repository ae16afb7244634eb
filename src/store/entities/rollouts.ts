import type { Assignment } from '../../domain/offer/choose.js';
import type { Target } from '../../domain/rollout/evidence.js';
import type { Rollout } from '../../domain/rollout/model.js';
import type { PackageOrder } from '../../domain/upgrade/model.js';
import {
  bigint,
  flag,
  integer,
  json,
  key,
  optional,
  partOf,
  table,
  text,
  time,
  uuid,
} from './table.js';

export const Rollouts = table<Rollout>(
  'rollouts',
  {
    id: key(text),
    fleet: text,
    agentType: text,
    sort: text,
    version: text,
    upgrade: optional(json),
    fromVersion: optional(text),
    policy: json,
    state: text,
    reason: text,
    pauseCause: optional(text),
    epoch: integer,
    attempt: bigint,
    wave: integer,
    waves: json,
    requester: text,
    supersededBy: optional(text),
    replacedBy: optional(text),
    rollbackAttempt: optional(bigint),
    rollbackAt: optional(time),
    createdAt: time,
    endedAt: optional(time),
  },
  {
    indices: [
      {
        name: 'rollouts_one_live',
        columns: ['fleet', 'agentType', 'sort'],
        unique: true,
        where: 'ended_at IS NULL',
      },
    ],
  },
);

export interface TargetRow extends Target {
  rolloutId: string;
  /** Kept apart from `error`, so that the cause of a rollback outlasts it. */
  rollbackError: string | null;
  /** It failed, and a person resumed the rollout knowing that. */
  accepted: boolean;
  /** The proposal that took it out of the fleet, and so out of this rollout. */
  leftWith: string | null;
  /** The agent that was sent its package. */
  installer: string | null;
  /** The version that a replaced rollout gave it. Its fallback is then the one from before that. */
  holds: string | null;
  /** The pin that it had before the one which holds it. */
  pinBefore: Pick<Assignment, 'pin' | 'pinVersion' | 'pinUntil'> | null;
}

export const Targets = table<TargetRow>(
  'rollout_targets',
  {
    rolloutId: key(text),
    agentId: key(uuid),
    wave: integer,
    state: text,
    error: optional(text),
    rollbackError: optional(text),
    accepted: flag,
    leftWith: optional(text),
    installer: optional(uuid),
    holds: optional(text),
    pinBefore: optional(json),
    attempt: optional(bigint),
    hash: optional(text),
    fallbackVersion: optional(text),
    fallbackHash: optional(text),
    baselineHealthy: optional(flag),
    soakMs: bigint,
    since: time,
  },
  {
    indices: [
      { name: 'rollout_targets_left', columns: ['leftWith'], where: 'left_with IS NOT NULL' },
    ],
    foreignKeys: [partOf('rollout_targets_rollout', 'rolloutId', 'rollouts', 'id')],
  },
);

/** It outlasts its rollout, so that a rollback still reaches a host that was offline. */
export interface PackageOrderRow extends PackageOrder {
  /** The collector. */
  agentId: string;
  installer: string;
  /** It holds only while the collector is a member of this. */
  fleet: string;
  attempt: number;
}

export const PackageOrders = table<PackageOrderRow>(
  'package_orders',
  {
    agentId: key(uuid),
    installer: uuid,
    fleet: text,
    rolloutId: text,
    attempt: bigint,
    hash: text,
    version: text,
    file: optional(json),
  },
  {
    indices: [{ name: 'package_orders_installer', columns: ['installer'] }],
    foreignKeys: [partOf('package_orders_agent', 'agentId', 'agents', 'id')],
  },
);
