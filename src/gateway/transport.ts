import { IncomingMessage } from 'node:http';
import { DEFAULT_OPAMP_PATH } from '../opamp/protocol.js';
import type { Logger } from '../server/logger.js';
import type { Settings } from '../server/settings.js';
import type { Conversation } from './conversation.js';
import { Rejection, type Gatekeeper } from './gatekeeper.js';
import type { Lease } from './lease.js';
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
  lease: Lease;
  metrics: GatewayMetrics;
  log: Logger;
}

/**
 * Node takes any request that proposes an upgrade away from HTTP. Some clients, Java's among them,
 * propose HTTP/2 with each poll, so here only a WebSocket counts as one.
 */
export class AgentRequest extends IncomingMessage {
  declare private proposesUpgrade: boolean | null;

  get upgrade(): boolean {
    return this.proposesUpgrade === true && this.headers.upgrade?.toLowerCase() === 'websocket';
  }

  set upgrade(proposed: boolean | null) {
    this.proposesUpgrade = proposed;
  }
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
