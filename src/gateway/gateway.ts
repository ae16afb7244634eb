import { setFlagsFromString } from 'node:v8';
import { toMillis } from '../domain/duration.js';
import { closeServer, listenOn } from '../server/listen.js';
import { createPortServer } from '../server/port-server.js';
import type { RoleContext, RunningRole } from '../server/role.js';
import { listen } from '../store/doorbell.js';
import { databaseTime } from '../store/sql.js';
import { assembleCore, type Core } from './core.js';
import { drain } from './drain.js';
import { answerPoll } from './http.js';
import { AgentRequest } from './transport.js';
import { CloseCode, WebSocketTransport } from './websocket.js';

/** Longer than the 30 s between polls, so that a poller keeps its connection. */
const KEEP_ALIVE_MS = 65_000;
/** V8 would let the heap grow to four times what is live before it collects, and keep that. */
const HEAP_SLACK_PERCENT = 30;

export async function startGateway(context: RoleContext): Promise<RunningRole> {
  const { settings, database, databaseUrl, probes } = context;
  setFlagsFromString(`--heap-growing-percent=${HEAP_SLACK_PERCENT}`);
  const core = assembleCore(context, () => dropInvalidTokens(core, sockets));
  const sockets = new WebSocketTransport(core);
  const options = { keepAliveTimeout: KEEP_ALIVE_MS, IncomingMessage: AgentRequest };
  const server = await createPortServer(context, 'opamp', options, (request, response) => {
    if (!probes.answer(request, response, 'gateway')) void answerPoll(core, request, response);
  });
  server.on('upgrade', (request, socket, head) => void sockets.upgrade(request, socket, head));
  core.metrics.gauge('sockets', 'Open WebSockets.', () => sockets.size);
  probes.require('gateway', () => {
    if (core.gatekeeper.isDraining) throw new Error('It is draining.');
    if (!core.lease.reachesDatabase) throw new Error('It cannot renew its lease in Postgres.');
  });

  let port: number;
  try {
    const askedAt = Date.now();
    core.clock.adjust(await databaseTime(database.manager), askedAt);
    await core.lease.pump.run();
    port = await listenOn(server, { ...settings, port: settings.opampPort }, '--opamp-port');
  } catch (error) {
    await core.stop();
    throw error;
  }

  const doorbell = listen(databaseUrl, 'changes', () => core.feed.pump.kick());
  const { pingInterval, pingTimeout, httpTimeout } = settings.gateway;
  const shortestMs = Math.min(...[pingInterval, pingTimeout, httpTimeout].map(toMillis));
  const sweep = (): void => {
    sockets.sweep();
    dropSilentPollers(core);
    dropInvalidTokens(core, sockets);
  };
  const sweeper = setInterval(sweep, Math.min(1000, shortestMs / 4));

  return {
    port,
    async stop() {
      await drain(context, core, sockets);
      clearInterval(sweeper);
      sockets.shedDownTo(0);
      await closeServer(server);
      for (const session of core.sessions.byId.values()) core.sessions.end(session, false);
      await doorbell.close();
      await core.stop();
    },
  };
}

function dropSilentPollers({ settings, sessions, clock }: Core): void {
  const silentSince = clock.now().getTime() - toMillis(settings.gateway.httpTimeout);
  for (const session of sessions.byId.values()) {
    const { transport, seenAt } = session.status;
    const isSilent = !session.isNew && seenAt.getTime() < silentSince;
    if (transport === 'http' && isSilent) sessions.end(session, false);
  }
}

function dropInvalidTokens({ catalog, sessions, clock }: Core, sockets: WebSocketTransport): void {
  const now = clock.now();
  const reason = 'The enrollment token is revoked or has expired.';
  const isInvalid = ({ token }: { token: { id: string } }): boolean =>
    !catalog.isTokenValid(token.id, now);
  sockets.closeWhere(isInvalid, CloseCode.PolicyViolation, reason);
  for (const session of sessions.byId.values()) {
    if (isInvalid(session.link)) sessions.end(session, false);
  }
}
