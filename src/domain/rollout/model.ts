import { z } from 'zod';
import { toMillis } from '../duration.js';
import type { Upgrade } from '../upgrade/model.js';
import { waveSpecsOf, type Policy, type WaveSpec } from './policy.js';

export const rolloutStateSchema = z.enum([
  'running',
  'waiting_approval',
  'paused',
  'rolling_back',
  'completed',
  'rolled_back',
  'rollback_failed',
  'superseded',
]);
export type RolloutState = z.infer<typeof rolloutStateSchema>;

/** The states in which a rollout serves its version to the agents that it has admitted. */
export const FORWARD_STATES: RolloutState[] = ['running', 'waiting_approval', 'paused'];

export const targetStateSchema = z.enum([
  'pending',
  'applying',
  'soaking',
  'succeeded',
  'failed',
  'unverified',
  'departed',
  'skipped',
  'restored',
  'rollback_failed',
]);
export type TargetState = z.infer<typeof targetStateSchema>;
export type TargetCounts = Record<TargetState, number>;

export function noTargets(): TargetCounts {
  return Object.fromEntries(targetStateSchema.options.map((state) => [state, 0])) as TargetCounts;
}

export const waveStateSchema = z.enum([
  'pending',
  'waiting_approval',
  'running',
  'passed',
  'failed',
  'dropped',
  'cancelled',
]);

export interface Wave {
  number: number;
  spec: WaveSpec;
  state: z.infer<typeof waveStateSchema>;
  /** Its own, or one handed on by a dropped wave. */
  needsApproval: boolean;
  approvedBy: string | null;
  /** Since when it has been ready to start while none of its members was online. */
  unattendedSince: string | null;
  /** A person chose to go on although it had no success. */
  waived: boolean;
}

export type PauseCause = 'person' | 'failures' | 'no_evidence';

export const rolloutSortSchema = z.enum(['config', 'collector']);

export interface Rollout {
  id: string;
  fleet: string;
  agentType: string;
  sort: z.infer<typeof rolloutSortSchema>;
  /** The id of a config's version, or a collector version. */
  version: string;
  /** Null for a config. */
  upgrade: Upgrade | null;
  /** The default when it started. */
  fromVersion: string | null;
  policy: Policy;
  state: RolloutState;
  reason: string;
  pauseCause: PauseCause | null;
  /** Raised by every decision, so that a step planned before it writes nothing. */
  epoch: number;
  /** Drawn at the start, and so below that of any admission. Promotion gives it to the default. */
  attempt: number;
  /** The number of the wave that runs or is next. */
  wave: number;
  waves: Wave[];
  requester: string;
  supersededBy: string | null;
  /** The rollout of the commit that superseded it. */
  replacedBy: string | null;
  rollbackAttempt: number | null;
  rollbackAt: Date | null;
  createdAt: Date;
  endedAt: Date | null;
}

export function wavesOf(policy: Policy): Wave[] {
  return waveSpecsOf(policy).map((spec, index) => ({
    number: index + 1,
    spec,
    state: 'pending',
    needsApproval: spec.approval ?? false,
    approvedBy: null,
    unattendedSince: null,
    waived: false,
  }));
}

export function currentWave({ id, wave, waves }: Rollout): Wave {
  const current = waves[wave - 1];
  if (!current) throw new Error(`Rollout ${id} has no wave ${wave}.`);
  return current;
}

export function soakMsOf({ policy }: Rollout, wave: Wave): number {
  return toMillis(wave.spec.soak ?? policy.soak);
}

/** What it moves the fleet to, within a sentence. */
export function subjectOf({ sort, version }: Pick<Rollout, 'sort' | 'version'>): string {
  return sort === 'collector' ? `collector ${version}` : `version ${version}`;
}
