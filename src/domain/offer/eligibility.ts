import { can } from '../agent/capabilities.js';
import type { Profile } from '../agent/profile.js';
import type { BridgeSettings } from '../fleet/schema.js';

export type Obstacle = 'undescribed' | 'bridge_locked' | 'not_collector' | 'read_only';

export interface Ineligibility {
  obstacle: Obstacle;
  reason: string;
}

export type Candidate = Pick<Profile, 'described' | 'kind' | 'bridgeMode'> & {
  capabilities: number;
};

/** A Bridge in operator mode deletes every resource that an offer leaves out. This fails closed. */
export function isLockedBridge(
  agent: Pick<Profile, 'kind' | 'bridgeMode'>,
  bridge: BridgeSettings | undefined,
): boolean {
  if (agent.kind !== 'bridge') return false;
  return !(agent.bridgeMode === 'standalone' && bridge?.manage === true);
}

/** Why this agent may get no config at all, if there is such a reason. */
export function ineligibility(
  agent: Candidate,
  bridge: BridgeSettings | undefined,
): Ineligibility | undefined {
  if (!agent.described) {
    return { obstacle: 'undescribed', reason: 'The agent has not described itself yet.' };
  }
  if (isLockedBridge(agent, bridge)) {
    const reason =
      agent.bridgeMode === 'standalone'
        ? "It is a Bridge, and stays locked until its fleet's bridge.manage is on."
        : 'It is a Bridge that is not in standalone mode, and so is always locked.';
    return { obstacle: 'bridge_locked', reason };
  }
  if (agent.kind !== 'collector' && agent.kind !== 'bridge') {
    return { obstacle: 'not_collector', reason: `Its kind is ${agent.kind}, not collector.` };
  }
  if (!can(agent, 'AcceptsRemoteConfig')) {
    return { obstacle: 'read_only', reason: 'It does not accept remote config.' };
  }
  return undefined;
}
