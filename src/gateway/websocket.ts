import { STATUS_CODES, type IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocketServer, type WebSocket } from 'ws';
import type { EnrollmentToken } from '../domain/access/enrollment.js';
import { toMillis } from '../domain/duration.js';
import { encodeServerMessage, unframe } from '../opamp/codec.js';
import { LookupError } from './claims.js';
import type { Rejection } from './gatekeeper.js';
import type { Link } from './link.js';
import { badRequest, screen } from './screening.js';
import type { Session } from './session.js';
import { SocketLink } from './socket-link.js';
import { asRejection, assertOpampPath, type TransportContext } from './transport.js';

export const CloseCode = { GoingAway: 1001, PolicyViolation: 1008, InternalError: 1011 } as const;

const CLOSE_TIMEOUT_MS = 2000;
const STOPPING = 'The gateway is stopping.';
const TEXT_FRAME = 'OpAMP messages are binary. Send a binary frame, not text.';
const UNAVAILABLE = {
  type: 'unavailable',
  message: 'The gateway cannot reach its database. Send this again later.',
  retryAfterMs: 30_000,
} as const;

export class WebSocketTransport {
  private readonly links = new Set<SocketLink>();
  private readonly server: WebSocketServer;
  private readonly push = (session: Session): void => this.context.conversation.push(session);

  constructor(private readonly context: TransportContext) {
    const options = {
      noServer: true,
      clientTracking: false,
      autoPong: false,
      maxPayload: context.settings.limits.opampMessage,
      closeTimeout: CLOSE_TIMEOUT_MS,
    };
    this.server = new WebSocketServer(options);
  }

  get size(): number {
    return this.links.size;
  }

  async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    const { gatekeeper, log } = this.context;
    socket.on('error', destroy);
    try {
      assertOpampPath(request);
      const token = await gatekeeper.authenticate(request);
      gatekeeper.admit(this.links.size);
      this.server.handleUpgrade(request, socket, head, (accepted) =>
        this.accept(accepted, socket, token),
      );
    } catch (error) {
      reject(socket, asRejection(error, log));
    }
  }

  /** Pings keep proxies from closing quiet sockets, and find the ones that are dead. */
  sweep(): void {
    const { pingInterval, pingTimeout } = this.context.settings.gateway;
    const quietSince = performance.now() - toMillis(pingInterval);
    const overdueSince = performance.now() - toMillis(pingTimeout);
    for (const link of this.links) {
      // A flood is cut too, since what is read that late must not count as fresh evidence.
      const unheardSince = Math.min(link.pingedAt ?? Infinity, link.floodsSince ?? Infinity);
      if (unheardSince < overdueSince) link.socket.terminate();
      else if (link.heardAt < quietSince) link.ping();
    }
  }

  closeWhere(shouldClose: (link: Link) => boolean, code: number, reason: string): void {
    for (const link of this.links) {
      if (link.closed || !shouldClose(link)) continue;
      link.socket.close(code, reason);
      this.letGo(link);
    }
  }

  /** Closes the oldest sockets, until no more than `count` are left. */
  shedDownTo(count: number): void {
    this.closeWhere(() => this.links.size > count, CloseCode.GoingAway, STOPPING);
  }

  private accept(socket: WebSocket, stream: Duplex, token: EnrollmentToken): void {
    const link = new SocketLink(socket, stream, token, this.context.settings.limits, this.push);
    this.links.add(link);
    socket.on('message', (data, isBinary) => this.onMessage(link, data as Buffer, isBinary));
    socket.on('ping', (data) => this.onPing(link, data));
    socket.on('pong', (data) => this.onPong(link, data));
    socket.on('close', () => this.letGo(link));
    // `ws` has already sent the close code that fits, such as 1009 for a message that is too large.
    socket.on('error', ignore);
  }

  private hear(link: SocketLink, data: Buffer): void {
    this.context.lease.alarm.ringIfDue();
    if (link.hear(data.length)) this.context.metrics.throttles.inc();
  }

  private onMessage(link: SocketLink, data: Buffer, isBinary: boolean): void {
    const { settings, switchboard, metrics } = this.context;
    if (link.closed) return;
    this.hear(link, data);
    metrics.messages.inc();
    try {
      const screened = isBinary
        ? screen(() => unframe(data), settings.limits.attributes)
        : badRequest(TEXT_FRAME);
      if ('refusal' in screened) return link.send(screened.refusal);
      const answered = switchboard.receive(link, screened.message, screened.uid);
      if (answered) void this.track(link, answered, screened.message.instanceUid, data.length);
    } catch (error) {
      this.fail(link, error);
    }
  }

  private fail(link: SocketLink, error: unknown): void {
    this.context.log.error({ err: error }, "Failed to handle an agent's message.");
    link.socket.close(CloseCode.InternalError, 'The gateway failed on this message.');
  }

  private async track(
    link: SocketLink,
    answered: Promise<void>,
    instanceUid: Buffer,
    bytes: number,
  ): Promise<void> {
    link.beginWait(bytes);
    try {
      await answered;
    } catch (error) {
      if (!(error instanceof LookupError)) this.fail(link, error);
      else link.send(encodeServerMessage({ instanceUid, error: UNAVAILABLE }));
    }
    link.endWait(bytes);
    if (link.closed) this.letGo(link);
  }

  private onPing(link: SocketLink, data: Buffer): void {
    this.hear(link, data);
    link.pong(data);
  }

  private onPong(link: SocketLink, data: Buffer): void {
    this.hear(link, data);
    link.drain();
    for (const session of link.sessions) this.context.conversation.heard(session);
  }

  /** Its agents go offline only after their last messages, which may be a goodbye. */
  private letGo(link: SocketLink): void {
    link.closed = true;
    this.links.delete(link);
    if (link.waiting > 0) return;
    for (const session of link.sessions) this.context.sessions.end(session, false);
  }
}

function reject(socket: Duplex, { status, message, headers }: Rejection): void {
  const body = `${message}\n`;
  const fields = {
    ...headers,
    Connection: 'close',
    'Content-Type': 'text/plain',
    'Content-Length': Buffer.byteLength(body),
  };
  const lines = Object.entries(fields).map(([name, value]) => `${name}: ${value}\r\n`);
  socket.once('finish', destroy);
  socket.end(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${lines.join('')}\r\n${body}`);
}

function destroy(this: Duplex): void {
  this.destroy();
}

function ignore(): void {}
