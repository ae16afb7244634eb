import { WebSocket } from 'ws';
import { frame, MalformedMessageError, unframe } from '../codec.js';
import {
  connectionFailed,
  type Conversation,
  GOODBYE_TIMEOUT_MS,
  MAX_MESSAGE_BYTES,
  RefusedError,
  REQUEST_TIMEOUT_MS,
  type Transport,
} from './transport.js';

const NORMAL_CLOSURE = 1000;
/** A server answers every message. TCP alone takes a quarter of an hour to notice a dead peer. */
const LONGEST_SILENCE_MS = 90_000;

export class WebSocketTransport implements Transport {
  connected = false;
  private socket: WebSocket;
  /** The next heartbeat while the socket is open, the next attempt while it is not. */
  private timer: NodeJS.Timeout | undefined;
  private ended = false;
  /** When the first message went out that nothing has followed. */
  private unansweredSince: number | undefined;

  constructor(private readonly conversation: Conversation) {
    this.socket = this.dial();
  }

  flush(): void {
    if (this.conversation.hasUnsent()) this.send();
  }

  drop(): void {
    this.socket.terminate();
  }

  async close(): Promise<void> {
    const { socket } = this;
    if (socket.readyState !== WebSocket.OPEN) return this.abort();
    this.end();
    const closed = new Promise((resolve) => socket.once('close', resolve));
    const deadline = setTimeout(() => socket.terminate(), GOODBYE_TIMEOUT_MS);
    socket.send(frame(this.conversation.nextMessage({ disconnect: true })));
    socket.close(NORMAL_CLOSURE);
    await closed;
    clearTimeout(deadline);
  }

  abort(): void {
    this.end();
    this.socket.terminate();
  }

  private end(): void {
    this.ended = true;
    this.connected = false;
    clearTimeout(this.timer);
  }

  private dial(): WebSocket {
    const url = this.conversation.endpoints.current;
    const socket = new WebSocket(url, {
      headers: this.conversation.headers(),
      ca: this.conversation.ca,
      ...this.conversation.clientCertificate?.(),
      handshakeTimeout: REQUEST_TIMEOUT_MS,
      maxPayload: MAX_MESSAGE_BYTES,
      perMessageDeflate: false,
    });
    let failure: Error | undefined;
    let retryAfter: string | undefined;

    socket.on('open', () => this.onOpen());
    socket.on('message', (data: Buffer) => {
      try {
        if (!this.ended && socket.readyState === WebSocket.OPEN) this.onMessage(data);
      } catch (error) {
        if (!(error instanceof MalformedMessageError)) throw error;
        failure = error;
        socket.terminate();
      }
    });
    socket.on('unexpected-response', (_request, response) => {
      failure = new RefusedError(url, response.statusCode ?? 0);
      retryAfter = response.headers['retry-after'];
      socket.terminate();
    });
    socket.on('error', (error) => (failure ??= connectionFailed(url, error)));
    socket.on('close', (code) => {
      if (this.connected && !failure) return this.redial(this.conversation.endpoints.dropped());
      if (this.ended) return;
      this.redial(this.conversation.endpoints.failed(retryAfter));
      this.conversation.fail(failure ?? connectionFailed(url, new Error(`close code ${code}`)));
    });
    return socket;
  }

  private onOpen(): void {
    const { heartbeatMs } = this.conversation;
    this.unansweredSince = undefined;
    this.timer = heartbeatMs > 0 ? setTimeout(() => this.beat(), heartbeatMs) : undefined;
    this.send();
  }

  private beat(): void {
    const silentMs = performance.now() - (this.unansweredSince ?? Infinity);
    if (silentMs >= LONGEST_SILENCE_MS) this.drop();
    else this.send();
  }

  private onMessage(data: Buffer): void {
    // Only an answer counts as success. A server that accepts and then closes gets the backoff,
    // where opamp-go would spin.
    this.connected = true;
    this.unansweredSince = undefined;
    this.conversation.receive(unframe(data));
    this.conversation.endpoints.succeeded();
  }

  private redial(delayMs: number): void {
    this.connected = false;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => (this.socket = this.dial()), delayMs);
  }

  private send(): void {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(frame(this.conversation.nextMessage()));
    this.unansweredSince ??= performance.now();
    this.timer?.refresh();
  }
}
