import type { IncomingMessage } from 'node:http';
import { DEFAULT_OPAMP_PATH } from '../opamp/protocol.js';
import type { Logger } from '../server/logger.js';
import type { Settings } from '../server/settings.js';
import type { Conversation } from './conversation.js';
import { Rejection, type Gatekeeper } from './gatekeeper.js';
import type { GatewayMetrics } from './metrics.js';
import type { Sessions } from './sessions.js';
import type { Switchboard } from './switchboard.js';

/** What both transports work with. */
export interface TransportContext {
  settings: Settings;
  gatekeeper: Gatekeeper;
  switchboard: Switchboard;
  conversation: Conversation;
  sessions: Sessions;
  metrics: GatewayMetrics;
  log: Logger;
}

export function assertOpampPath({ url = '' }: IncomingMessage): void {
  const [path = ''] = url.split('?');
  if (path.replace(/\/$/, '') === DEFAULT_OPAMP_PATH) return;
  throw new Rejection(404, `OpAMP is served at ${DEFAULT_OPAMP_PATH}.`);
}

export function asRejection(error: unknown, log: Logger): Rejection {
  if (error instanceof Rejection) return error;
  log.error({ err: error }, "Failed to handle an agent's request.");
  return new Rejection(500, 'The gateway failed. Its log has the cause.');
}
