import type { Database } from '../store/database.js';
import type { Logger } from './logger.js';
import type { Probes } from './probes.js';
import type { Settings } from './settings.js';

export const ROLES = ['api', 'gateway', 'worker'] as const;
export type RoleName = (typeof ROLES)[number];

/** What each role is started with. */
export interface RoleContext {
  settings: Settings;
  /** A pool of its own, so that a busy API cannot starve a gateway. */
  database: Database;
  databaseUrl: string;
  log: Logger;
  probes: Probes;
  /** What links in notifications start with. */
  publicUrl: string;
  /** Under `tidegate dev`, which may reach loopback, and without https. */
  isDev: boolean;
}

export interface RunningRole {
  /** The port that it listens on, if any. */
  port?: number;
  stop(): Promise<void>;
}
