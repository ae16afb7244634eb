import type { ConfigFile } from '../config/dialect.js';
import type { Requirements, TapPoints } from '../config/finding.js';
import { sha256 } from '../hash.js';
import { TAP_KEY, TAPPED_TYPE, tapEntry, type ExportTap } from './tap.js';

export const CONFIG_KEY = 'tidegate.yaml';

export type { ConfigFile };

/** A config has one file. A bundle has one for each of its entries. */
export type VersionKind = 'config' | 'bundle';

/** A version without its text: enough to decide on offers. */
export interface VersionRef {
  id: string;
  kind: VersionKind;
  name: string;
  agentType: string;
  /** The agent's host has the rest of the bundle. */
  partial: boolean;
  /** Of its files under their own keys. */
  hash: string;
  /** Of its text, if it has just one file. Otherwise the same as `hash`. */
  digest: string;
  /** Of the rules that derived `requirements` and `tapPoints`. */
  rulesVersion: number;
  requirements: Requirements;
  tapPoints: TapPoints | null;
}

export type VersionRefs = ReadonlyMap<string, VersionRef>;

/** Names exactly what an offer carries. */
export interface Content {
  /** Null for the empty entry that returns a supervisor to its local config. */
  version: string | null;
  hash: string;
  /** The one key under which a Bridge gets it. */
  bridgeKey?: string;
  /** The export tap's entry, which comes after the version's own. */
  tap?: ConfigFile;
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

/** A Bridge's one entry replaces its whole config, and only collector configs can be merged. */
export function makesOneEntry({ kind, partial, agentType }: VersionRef): boolean {
  return kind === 'config' || (!partial && agentType === 'otelcol');
}

interface Wrapping {
  bridgeKey?: string;
  tap?: ExportTap | null;
}

export function contentOf(version: VersionRef, { bridgeKey, tap }: Wrapping): Content {
  const isTapped = tap && version.agentType === TAPPED_TYPE;
  if (bridgeKey === undefined) {
    return isTapped ? tappedContent(version, tap) : { version: version.id, hash: version.hash };
  }
  // Its one entry is merged from these files, so their hash stands for its text.
  const files = isTapped ? tappedContent(version, tap) : undefined;
  const hash = hashDigests([[bridgeKey, files?.hash ?? version.digest]]);
  return { ...files, version: version.id, hash, bridgeKey };
}

const tappedContents = new WeakMap<ExportTap, WeakMap<VersionRef, Content>>();

/** Worked out once, and shared by all the agents that get it. */
function tappedContent(version: VersionRef, tap: ExportTap): Content {
  const byVersion = tappedContents.get(tap) ?? new WeakMap<VersionRef, Content>();
  const known = byVersion.get(version);
  if (known) return known;

  const entry = tapEntry(tap, version.tapPoints);
  const hash = hashDigests([
    ['', version.hash],
    [TAP_KEY, sha256(entry.body)],
  ]);
  const content = { version: version.id, hash, tap: entry };
  tappedContents.set(tap, byVersion.set(version, content));
  return content;
}
