import type { ConfigCheck } from './finding.js';
import type { ConfigLimits } from './limits.js';

export interface ConfigFile {
  key: string;
  body: string;
}

export interface ConfigText {
  body: string;
  /** One part of a bundle: what it names may be defined or wired in another part. */
  fragment?: boolean;
}

export interface BundleText {
  files: ConfigFile[];
  /** The agent's host has the rest of the config. */
  partial: boolean;
}

/** `conf` is Fluent Bit's classic format. */
export type Format = 'yaml' | 'json' | 'toml' | 'conf';

/** All that an agent type has to provide. Its text has passed `storageProblem`. */
export interface Dialect {
  title: string;
  /** Whether one build of this agent can lack a component that another has. */
  hasComponents: boolean;
  /** How its files are usually named, such as `.yaml`. */
  extensions: string[];
  /** Whether the text is plainly this agent's, even if broken. It must not parse. */
  recognises(body: string): boolean;
  /** The extension under which the agent reads this text in the right format. It must not parse. */
  formatOf(body: string): Exclude<Format, 'json'>;
  /** For an agent that chooses its parser by a file's name. */
  parsers?: { byExtension: Record<string, Format>; otherwise?: Format };
  /** Drops what an editor adds unseen, where the agent would not start on it. */
  tidy?(body: string): string;
  check(text: ConfigText, limits: ConfigLimits): ConfigCheck;
  /** Without it, the entries are checked one by one, as fragments. Findings name their `file`. */
  checkBundle?(bundle: BundleText, limits: ConfigLimits): ConfigCheck;
}
