import type { Build } from './build.js';
import type { Layout } from './config/layout.js';

export type Condition =
  | { kind: 'starting' }
  /** It has no config to run. */
  | { kind: 'idle' }
  | { kind: 'running' }
  /** It runs, and fails its health check. */
  | { kind: 'ill'; error: string }
  | { kind: 'down'; error: string };

/** What the server is told of the agent. */
export interface Standing {
  condition: Condition;
  /** The binary in use. One that is being installed counts only once it has come up. */
  build?: Build;
  layout?: Layout;
  startedAt?: number;
}
