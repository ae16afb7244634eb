import type { KeyObject } from 'node:crypto';
import type { ConnectionOptions } from '../opamp/client.js';
import type { Adapter } from './adapters/adapter.js';
import type { Log } from './log.js';

/** The command line, checked. Paths are absolute, times are milliseconds. */
export interface Settings {
  type: string;
  adapter: Adapter;
  connection: ConnectionOptions;
  binary: string;
  configPath: string;
  extraConfigs: string[];
  stateDir: string;
  agentArgs: string[];
  /** For the agent and its validator. It holds no token. */
  env: NodeJS.ProcessEnv;
  attributes: Record<string, string>;
  healthUrl?: string;
  acceptsPackages: boolean;
  packageKey?: KeyObject;
  validateMs: number;
  settleMs: number;
  afterReadyMs: number;
  startupMs: number;
  stopMs: number;
  log: Log;
}
