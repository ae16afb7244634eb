export type ReportedState = 'unset' | 'applying' | 'applied' | 'failed';

export interface ConfigFailure {
  hash: string;
  /** The decision under which it failed. A later decision has a higher number. */
  attempt: number;
  error: string;
  /** Set when the report may only repeat the one before a retry: when to believe it. */
  countsAt?: string;
}

export interface Presence {
  transport: 'websocket' | 'http';
  connected: boolean;
  /** It said goodbye, rather than just going quiet. */
  departed: boolean;
  /** When it last came or went. */
  presenceAt: Date;
  /** Its last sign of life. A heartbeat alone does not write this down. */
  seenAt: Date;
  /** Decimal text, since it has 64 bits. */
  sequence: string | null;
  capabilities: number;
}

export interface HealthStatus {
  /** Null until it reports any health. */
  healthy: boolean | null;
  healthStatus: string;
  healthError: string;
  /** Nanoseconds as decimal text. A change means that the collector restarted. */
  startTime: string | null;
  lastUnhealthyAt: Date | null;
  restarts: number;
}

export interface ConfigProgress {
  reportedHash: string | null;
  reportedState: ReportedState;
  /** The last config that it reported as applied. */
  runningHash: string | null;
  runningVersion: string | null;
  /** The last version that it ran without being unhealthy. */
  goodVersion: string | null;
  /** The good version before that, in case the last one turns out not to be. */
  priorGoodVersion: string | null;
  offeredHash: string | null;
  offeredVersion: string | null;
  offeredAttempt: number;
  failures: ConfigFailure[];
  /** The latest decision under which its own reports kept flipping its offer. */
  flappingAttempt: number | null;
}

/** Evidence on how the config, or the version, that it should run now is doing. See `trial.ts`. */
export interface Trial {
  trialHash: string | null;
  trialAttempt: number;
  appliedAt: Date | null;
  /** It has reported good health since the trial began, so the apply's own restart is over. */
  cameUp: boolean;
  /** A restart is expected, and it has not reported good health since. */
  isRestarting: boolean;
  /** Time seen online and well on this config; null while it is not. */
  soakedMs: number | null;
  /** How it fell ill after it came up. This stays even if it recovers. */
  relapse: string | null;
  relapseCountsAt: Date | null;
}

export function noTrial(): Trial {
  return {
    trialHash: null,
    trialAttempt: 0,
    appliedAt: null,
    cameUp: false,
    isRestarting: false,
    soakedMs: null,
    relapse: null,
    relapseCountsAt: null,
  };
}

/** What an agent has made of the last package that it was offered. */
export interface Install {
  hash: string;
  state: 'busy' | 'installed' | 'failed';
  error: string;
}

export interface DocumentHashes {
  healthHash: string | null;
  effectiveHash: string | null;
  componentsHash: string | null;
  buildId: string | null;
}

/** All that a gateway knows of an agent besides its description: one narrow row. */
export interface AgentStatus extends Presence, HealthStatus, ConfigProgress, Trial, DocumentHashes {
  /** The last restart request that was passed on to it. */
  restartSent: number;
  /** While a rollout of a collector version watches it. Its hash is that version. */
  upgrade: Trial | null;
  install: Install | null;
}

export function initialStatus(transport: Presence['transport'], now: Date): AgentStatus {
  return {
    transport,
    connected: true,
    departed: false,
    presenceAt: now,
    seenAt: now,
    sequence: null,
    capabilities: 0,
    healthy: null,
    healthStatus: '',
    healthError: '',
    startTime: null,
    lastUnhealthyAt: null,
    restarts: 0,
    reportedHash: null,
    reportedState: 'unset',
    runningHash: null,
    runningVersion: null,
    goodVersion: null,
    priorGoodVersion: null,
    offeredHash: null,
    offeredVersion: null,
    offeredAttempt: 0,
    failures: [],
    flappingAttempt: null,
    ...noTrial(),
    healthHash: null,
    effectiveHash: null,
    componentsHash: null,
    buildId: null,
    restartSent: 0,
    upgrade: null,
    install: null,
  };
}

export function hasApplied(
  agent: Pick<ConfigProgress, 'reportedHash' | 'reportedState'>,
  hash: string | null,
): boolean {
  return agent.reportedState === 'applied' && hash !== null && agent.reportedHash === hash;
}
