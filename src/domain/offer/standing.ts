import { z } from 'zod';
import { hasApplied, type ConfigProgress } from '../agent/status.js';
import type { Resolution } from './resolve.js';

export const configStandingSchema = z.object({
  desired: z.string().nullable(),
  running: z.string().nullable(),
  status: z.enum(['none', 'pending', 'applying', 'applied', 'degraded', 'failed']),
  error: z.string().nullable(),
  flapping: z.boolean(),
});

export type ConfigStanding = z.infer<typeof configStandingSchema>;

export type Reported = Pick<ConfigProgress, 'reportedHash' | 'reportedState'>;
type Running = Pick<ConfigProgress, 'runningHash' | 'runningVersion'>;

/** How what an agent reports compares with what it should run. */
export function configStanding(agent: Reported & Running, resolution: Resolution): ConfigStanding {
  const { desired } = resolution;
  // Two versions with the same text share a hash, and the agent is never told of the second.
  const runsDesired = desired !== null && agent.runningHash === desired.hash;
  return {
    desired: desired?.version ?? null,
    running: runsDesired ? desired.version : agent.runningVersion,
    status: configStatus(agent, resolution),
    error: resolution.failure?.error ?? null,
    flapping: resolution.hold === 'flapping',
  };
}

export function configStatus(agent: Reported, resolution: Resolution): ConfigStanding['status'] {
  const { desired } = resolution;
  if (desired === null) return 'none';
  if (resolution.failure) return resolution.kind === 'offer' ? 'degraded' : 'failed';
  if (hasApplied(agent, desired.hash)) return 'applied';
  const isApplying = agent.reportedHash === desired.hash && agent.reportedState === 'applying';
  return isApplying ? 'applying' : 'pending';
}
