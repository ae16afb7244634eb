/** Safe as JSON: bytes arrive as hex; NaN, the infinities and unsafe integers as text. */
export type AttributeValue = string | number | boolean | null | AttributeValue[] | Attributes;

/** Agents choose the keys, `__proto__` included: look one up with `Object.hasOwn`. */
export interface Attributes {
  [key: string]: AttributeValue;
}

export interface AgentDescription {
  identifying: Attributes;
  nonIdentifying: Attributes;
}

/** Times are nanoseconds since the Unix epoch, or 0 when the agent gives none. */
export interface Health {
  healthy: boolean;
  startTime: bigint;
  statusTime: bigint;
  status: string;
  lastError: string;
  components: Record<string, Health>;
}

export interface ConfigFile {
  key: string;
  body: Buffer;
  contentType: string;
}

export interface RemoteConfig {
  hash: Buffer;
  files: ConfigFile[];
}

export interface RemoteConfigStatus {
  /** Of the config last received, whatever became of it. */
  hash: Buffer;
  status: 'unset' | 'applied' | 'applying' | 'failed';
  error: string;
}

/** Plural kind (`receivers`), then type (`otlp`), then module text, which may be empty. */
export type ComponentInventory = Record<string, Record<string, string>>;

export interface AvailableComponents {
  hash: Buffer;
  /** Absent when the agent sent only the hash. */
  components?: ComponentInventory;
}

export interface PackageFile {
  url: string;
  /** SHA-256. */
  contentHash: Buffer;
  /** Empty if the server has none. */
  signature: Buffer;
}

export interface Package {
  name: string;
  type: 'top_level' | 'addon';
  version: string;
  hash: Buffer;
  /** A rollback lacks it when only the host still has that version. */
  file?: PackageFile;
}

export interface PackageOffer {
  hash: Buffer;
  packages: Package[];
}

export interface PackageStatus {
  name: string;
  status: 'installed' | 'pending' | 'installing' | 'failed' | 'downloading';
  hasVersion: string;
  hasHash: Buffer;
  offeredVersion: string;
  offeredHash: Buffer;
  error: string;
}

export interface PackageStatuses {
  /** Of the offer last received, whatever became of it. */
  hash: Buffer;
  packages: PackageStatus[];
  /** About the offer as a whole. */
  error: string;
}

/** An absent part is unchanged; a present one replaces the last whole. */
export interface AgentMessage {
  instanceUid: Buffer;
  sequenceNum: bigint;
  /** The low 32 bits, which hold every defined capability. */
  capabilities: number;
  flags: number;
  description?: AgentDescription;
  health?: Health;
  effectiveConfig?: ConfigFile[];
  remoteConfigStatus?: RemoteConfigStatus;
  packageStatuses?: PackageStatuses;
  availableComponents?: AvailableComponents;
  disconnect?: boolean;
}

export interface ServerError {
  type: 'unknown' | 'bad_request' | 'unavailable';
  message: string;
  retryAfterMs?: number;
}

export interface ServerMessage {
  instanceUid: Buffer;
  flags?: number;
  capabilities?: number;
  remoteConfig?: RemoteConfig;
  packages?: PackageOffer;
  newInstanceUid?: Buffer;
  restart?: boolean;
  error?: ServerError;
}
