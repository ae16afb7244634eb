import { setTimeout as delay } from 'node:timers/promises';
import { toMillis } from '../domain/duration.js';
import type { RoleContext } from '../server/role.js';
import { announceDrain } from '../store/leases.js';
import { within } from '../system/within.js';
import type { Core } from './core.js';
import type { WebSocketTransport } from './websocket.js';

const TICK_MS = 50;
/** Of the handshakes that one other gateway takes, so that it has room for everybody else's. */
const SHARE_OF_HANDSHAKES = 0.5;
const ASK_POSTGRES_MS = 2000;

/**
 * Hands the sockets to the other gateways a few at a time, and serves each until its turn. An agent
 * dials again the moment that its socket closes, so this is the only way to spread reconnects.
 */
export async function drain(
  { settings, database, log }: RoleContext,
  { gatekeeper, lease }: Core,
  sockets: WebSocketTransport,
): Promise<void> {
  gatekeeper.isDraining = true;
  if (!lease.reachesDatabase) return;
  // Rollouts need to know this, however quickly the agents then go.
  const announced = announceDrain(database.manager, lease.gatewayId).catch(() => 0);
  const others = (await within(ASK_POSTGRES_MS, announced)) ?? 0;

  const atFirst = sockets.size;
  const perSecond = settings.limits.handshakesPerSecond * SHARE_OF_HANDSHAKES;
  const windowMs = Math.min(toMillis(settings.gateway.drain), (atFirst / perSecond) * 1000);
  // With nowhere for agents to go, the sooner that this one is back the better.
  if (others === 0 || windowMs < TICK_MS) return;

  log.info({ sockets: atFirst, seconds: windowMs / 1000 }, 'Draining to the other gateways.');
  const endsAt = performance.now() + windowMs;
  for (let leftMs = windowMs; leftMs > 0 && sockets.size > 0; leftMs = endsAt - performance.now()) {
    sockets.shedDownTo(Math.floor((atFirst * leftMs) / windowMs));
    await delay(TICK_MS);
  }
}
