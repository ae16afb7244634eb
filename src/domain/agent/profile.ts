import { digestOf } from '../hash.js';
import { clip, storableJson } from '../text.js';
import { can } from './capabilities.js';
import { DEFAULT_AGENT_TYPE, type AgentKind, type Attributes, type BridgeMode } from './types.js';

export const BRIDGE_SERVICE_NAME = 'io.opentelemetry.operator-opamp-bridge';
export const BRIDGE_MODE = 'opentelemetry.io/opamp.bridge.mode';

export interface Description {
  identifying: Attributes;
  nonIdentifying: Attributes;
}

/** What an agent's description says about it, kept so that its attributes need not be. */
export interface Profile {
  described: boolean;
  kind: AgentKind;
  /** The kind that attributes alone decide. Without one, capabilities do. */
  declaredKind: AgentKind | null;
  type: string;
  bridgeMode: BridgeMode | null;
  hostName: string | null;
  serviceVersion: string | null;
  /** Tells a new description from a repeat, which then costs no write. */
  fingerprint: string | null;
}

export function undescribedProfile(tokenType: string | null): Profile {
  return {
    described: false,
    kind: 'unknown',
    declaredKind: null,
    type: tokenType ?? DEFAULT_AGENT_TYPE,
    bridgeMode: null,
    hostName: null,
    serviceVersion: null,
    fingerprint: null,
  };
}

export function attributesOf({ identifying, nonIdentifying }: Description): Attributes {
  return storableJson({ ...nonIdentifying, ...identifying });
}

interface Circumstances {
  capabilities: number;
  tokenType: string | null;
  previousKind: AgentKind;
}

export function profileOf(description: Description, circumstances: Circumstances): Profile {
  const { capabilities, tokenType, previousKind } = circumstances;
  const attributes = attributesOf(description);
  // Once a Bridge, always a Bridge: dropping an attribute must not lift the lock.
  const isBridge = previousKind === 'bridge' || describesBridge(description);
  const declaredKind = isBridge ? 'bridge' : declaredKindOf(attributes);
  return {
    described: true,
    kind: kindOf({ described: true, declaredKind }, capabilities),
    declaredKind,
    type: tokenType ?? textAt(attributes, 'tidegate.agent.type') ?? DEFAULT_AGENT_TYPE,
    bridgeMode: isBridge ? bridgeModeOf(attributes) : null,
    hostName: textAt(attributes, 'host.name'),
    serviceVersion: textAt(attributes, 'service.version'),
    fingerprint: digestOf(description).slice(0, 32),
  };
}

export function kindOf(
  profile: Pick<Profile, 'described' | 'declaredKind'>,
  capabilities: number,
): AgentKind {
  if (profile.declaredKind) return profile.declaredKind;
  const agent = { capabilities };
  const handlesConfig = can(agent, 'AcceptsRemoteConfig') || can(agent, 'ReportsEffectiveConfig');
  return profile.described && handlesConfig ? 'collector' : 'unknown';
}

export function hostNameOf({ identifying, nonIdentifying }: Description): string | null {
  return textAt(identifying, 'host.name') ?? textAt(nonIdentifying, 'host.name');
}

/** Looks at both lists, so that neither can hide what the other says. */
function describesBridge({ identifying, nonIdentifying }: Description): boolean {
  return [identifying, nonIdentifying].some(
    (attributes) =>
      attributes['service.name'] === BRIDGE_SERVICE_NAME || Object.hasOwn(attributes, BRIDGE_MODE),
  );
}

function bridgeModeOf(attributes: Attributes): BridgeMode {
  const mode = attributes[BRIDGE_MODE];
  return mode === 'operator' || mode === 'standalone' ? mode : 'unknown';
}

function declaredKindOf(attributes: Attributes): AgentKind | null {
  if (Object.hasOwn(attributes, 'tidegate.updater.for')) return 'updater';
  return Object.hasOwn(attributes, 'telemetry.sdk.language') ? 'unknown' : null;
}

const LONGEST_NAME = 253;

export function textAt(attributes: Attributes, key: string): string | null {
  const value = attributes[key];
  const isText = typeof value === 'string' || typeof value === 'number';
  return isText && value !== '' ? clip(String(value), LONGEST_NAME) : null;
}
