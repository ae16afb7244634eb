import type { Binaries } from './binaries.js';
import type { ConfigFolder } from './config/config-folder.js';
import type { Settings } from './settings.js';
import type { StateDirectory } from './state.js';

/** What the supervisor looks after on disk. */
export interface Host {
  readonly settings: Settings;
  readonly state: StateDirectory;
  readonly folder: ConfigFolder;
  readonly binaries: Binaries;
  /** Aborts when the supervisor shuts down. */
  readonly signal: AbortSignal;
}
