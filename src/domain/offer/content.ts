import type { ConfigFile } from '../config/dialect.js';
import { sha256 } from '../hash.js';

export const CONFIG_KEY = 'tidegate.yaml';

export type { ConfigFile };

/** A version without its text: enough to decide on offers. */
export interface VersionRef {
  id: string;
  agentType: string;
  /** Of its files under their own keys. */
  hash: string;
  /** Of its text as one entry, which is how a Bridge gets it. */
  digest: string;
}

export type VersionRefs = ReadonlyMap<string, VersionRef>;

/** Names exactly what an offer carries. */
export interface Content {
  /** Null for the empty entry that returns a supervisor to its local config. */
  version: string | null;
  hash: string;
  /** The one key under which a Bridge gets it. */
  bridgeKey?: string;
}

/** One entry with an empty body. An empty map would stop the collector instead. */
export const LOCAL_FILES: ConfigFile[] = [{ key: CONFIG_KEY, body: '' }];

export const LOCAL_CONFIG: Content = { version: null, hash: hashFiles(LOCAL_FILES) };

/** Covers keys and bodies and nothing else, so equal text never restarts an agent. */
export function hashFiles(files: ConfigFile[]): string {
  return hashDigests(files.map(({ key, body }) => [key, sha256(body)]));
}

// Agents store this hash. Changing how it is made would resend every config to every agent.
function hashDigests(entries: [key: string, digest: string][]): string {
  return sha256(JSON.stringify(entries.toSorted(([left], [right]) => (left < right ? -1 : 1))));
}

export function contentOf(version: VersionRef, bridgeKey?: string): Content {
  if (bridgeKey === undefined) return { version: version.id, hash: version.hash };
  return { version: version.id, hash: hashDigests([[bridgeKey, version.digest]]), bridgeKey };
}
