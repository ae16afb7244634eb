import type { Profile } from '../../domain/agent/profile.js';
import type { AgentStatus } from '../../domain/agent/status.js';
import type { Attributes } from '../../domain/agent/types.js';
import type { Components } from '../../domain/build/components.js';
import type { Twins } from '../../domain/build/twins.js';
import type { Labels } from '../../domain/names.js';
import type { Claim, PinKind, PinRelease } from '../../domain/offer/choose.js';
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
  uuid,
} from './table.js';

/** Who an agent is, and what has been decided about it. Rarely written. */
export interface AgentRow extends Profile {
  id: string;
  instanceUid: string;
  tokenId: string;
  identityKey: string | null;
  givenName: string | null;
  attributes: Attributes;
  labels: Labels;
  tags: Labels;
  fleet: string | null;
  /** A person chose it for its fleet, so it is kept however long it stays offline. */
  explicit: boolean;
  /** The fleets whose rules may not take it. */
  excluded: string[];
  /** Rises with each move or removal, so that leaving and coming back still counts as a change. */
  tenure: number;
  /** The version that it ran when it joined its fleet. */
  priorVersion: string | null;
  claim: Claim | null;
  pin: PinKind | null;
  pinVersion: string | null;
  pinUntil: PinRelease | null;
  /** Kept up to date by `reroute`, so that gateways need no attributes to apply flags. */
  variants: string[];
  retryAttempt: number;
  restartAttempt: number;
  restartRequestedAt: Date | null;
  createdAt: Date;
}

export const Agents = table<AgentRow>(
  'agents',
  {
    id: key(uuid),
    instanceUid: uuid,
    tokenId: text,
    identityKey: optional(text),
    givenName: optional(text),
    hostName: optional(text),
    serviceVersion: optional(text),
    described: flag,
    fingerprint: optional(text),
    kind: text,
    declaredKind: optional(text),
    type: text,
    bridgeMode: optional(text),
    fleet: optional(text),
    explicit: flag,
    excluded: listOf(text),
    tenure: integer,
    priorVersion: optional(text),
    claim: optional(json),
    pin: optional(text),
    pinVersion: optional(text),
    pinUntil: optional(text),
    variants: listOf(text),
    retryAttempt: bigint,
    restartAttempt: bigint,
    restartRequestedAt: optional(time),
    createdAt: time,
    labels: json,
    tags: json,
    attributes: json,
  },
  {
    indices: [
      { name: 'agents_instance_uid', columns: ['instanceUid'], unique: true },
      { name: 'agents_fleet', columns: ['fleet'] },
      { name: 'agents_updaters', columns: ['id'], where: "kind = 'updater'" },
      { name: 'agents_identity', columns: ['identityKey'], where: 'identity_key IS NOT NULL' },
    ],
    foreignKeys: [
      {
        name: 'agents_in_fleet',
        target: 'fleets',
        columnNames: ['fleet'],
        referencedColumnNames: ['name'],
      },
    ],
  },
);

export interface StatusRow extends AgentStatus {
  agentId: string;
  gatewayId: string;
  /** Rises with each new session. A write under an older number changes nothing. */
  session: number;
}

export const Statuses = table<StatusRow>(
  'agent_status',
  {
    agentId: key(uuid),
    gatewayId: text,
    session: bigint,
    transport: text,
    connected: flag,
    departed: flag,
    presenceAt: time,
    seenAt: time,
    sequence: optional(text),
    capabilities: bigint,
    healthy: optional(flag),
    healthStatus: text,
    healthError: text,
    startTime: optional(text),
    lastUnhealthyAt: optional(time),
    restarts: integer,
    reportedHash: optional(text),
    reportedState: text,
    runningHash: optional(text),
    runningVersion: optional(text),
    goodVersion: optional(text),
    priorGoodVersion: optional(text),
    offeredHash: optional(text),
    offeredVersion: optional(text),
    offeredAttempt: bigint,
    failures: json,
    flappingAttempt: optional(bigint),
    trialHash: optional(text),
    trialAttempt: bigint,
    appliedAt: optional(time),
    cameUp: flag,
    isRestarting: flag,
    soakedMs: optional(bigint),
    relapse: optional(text),
    relapseCountsAt: optional(time),
    healthHash: optional(text),
    effectiveHash: optional(text),
    componentsHash: optional(text),
    buildId: optional(text),
    restartSent: bigint,
    upgrade: optional(json),
    install: optional(json),
  },
  { foreignKeys: [partOf('agent_status_agent', 'agentId', 'agents', 'id')] },
);

export interface DocumentRow {
  agentId: string;
  /** `own_config` is the effective config with which it joined a fleet, if that was none of ours. */
  kind: 'health' | 'effective_config' | 'own_config';
  /** Of what the agent sent, before redaction. */
  hash: string;
  content: object;
  reportedAt: Date;
}

export const Documents = table<DocumentRow>(
  'agent_documents',
  { agentId: key(uuid), kind: key(text), hash: text, content: json, reportedAt: time },
  { foreignKeys: [partOf('agent_documents_agent', 'agentId', 'agents', 'id')] },
);

export interface BuildRow {
  /** The hash of `components`, so that each build is stored once. */
  id: string;
  components: Components;
  /** Null until it has been searched for them. */
  twins: Twins[] | null;
}

export const Builds = table<BuildRow>('builds', {
  id: key(text),
  components: json,
  twins: optional(json),
});

export interface GatewayRow {
  id: string;
  servingSince: Date;
  /** All that it had heard by this time is written down. */
  renewedAt: Date;
  expiresAt: Date;
  /** When it began to close its sockets. */
  drainingSince: Date | null;
}

export const Gateways = table<GatewayRow>('gateways', {
  id: key(text),
  servingSince: time,
  renewedAt: time,
  expiresAt: time,
  drainingSince: optional(time),
});
