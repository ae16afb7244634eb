import type { KeyObject } from 'node:crypto';
import type { ConnectionOptions } from '../../opamp/client.js';
import type { Log } from '../log.js';

/** The command line, checked. Paths are absolute, times are milliseconds. */
export interface UpdaterSettings {
  connection: ConnectionOptions;
  binary: string;
  stateDir: string;
  /** The upstream supervisor's `storage.directory`. */
  storage: string;
  /** A program and its arguments. */
  restartCommand: [string, ...string[]];
  /** The updater's own, less its token. */
  env: NodeJS.ProcessEnv;
  healthUrl?: string;
  packageKey?: KeyObject;
  validateMs: number;
  restartMs: number;
  startupMs: number;
  settleMs: number;
  log: Log;
}
