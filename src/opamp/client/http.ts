import http from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { MalformedMessageError } from '../codec.js';
import { OPAMP_CONTENT_TYPE } from '../protocol.js';
import {
  connectionFailed,
  type Conversation,
  GOODBYE_TIMEOUT_MS,
  MAX_MESSAGE_BYTES,
  RefusedError,
  REQUEST_TIMEOUT_MS,
  type Transport,
} from './transport.js';

const THROTTLED = [429, 503];

interface Reply {
  status: number;
  retryAfter: string | undefined;
  body: Buffer;
}

/** Polls, with one request in flight at most, so that messages arrive in sequence. */
export class HttpTransport implements Transport {
  connected = false;
  /** Pools of its own, so that aborting one client cuts no other's connection. */
  private readonly pools = new Map<string, http.Agent>();
  private timer: NodeJS.Timeout | undefined;
  /** True from a message's first attempt until it is answered or given up. */
  private busy = false;
  private attempt: Promise<void> | undefined;
  private ended = false;

  constructor(private readonly conversation: Conversation) {
    this.poll();
  }

  flush(): void {
    if (!this.busy && !this.ended && this.conversation.hasUnsent()) this.poll();
  }

  drop(): void {
    for (const pool of this.pools.values()) pool.destroy();
  }

  async close(): Promise<void> {
    if (!this.connected) return this.abort();
    this.ended = true;
    clearTimeout(this.timer);
    let deadline: NodeJS.Timeout | undefined;
    await Promise.race([
      this.sayGoodbye(),
      new Promise((resolve) => (deadline = setTimeout(resolve, GOODBYE_TIMEOUT_MS))),
    ]);
    clearTimeout(deadline);
    this.abort();
  }

  abort(): void {
    this.ended = true;
    this.connected = false;
    clearTimeout(this.timer);
    this.drop();
  }

  private async sayGoodbye(): Promise<void> {
    await this.attempt;
    if (!this.connected) return;
    const goodbye = this.conversation.nextMessage({ disconnect: true });
    // The server notices the silence if this is lost.
    await this.post(this.conversation.endpoints.current, goodbye).catch(() => undefined);
  }

  private poll(): void {
    clearTimeout(this.timer);
    this.busy = true;
    this.attempt = this.deliver(this.conversation.nextMessage());
  }

  private async deliver(message: Buffer): Promise<void> {
    const url = this.conversation.endpoints.current;
    const reply = await this.post(url, message).catch((error) => connectionFailed(url, error));
    if (this.ended) return;
    if (reply instanceof Error) return this.retry(message, reply);
    if (THROTTLED.includes(reply.status)) {
      return this.retry(message, new RefusedError(url, reply.status), reply.retryAfter);
    }
    if (reply.status !== 200) return this.giveUp(new RefusedError(url, reply.status));

    try {
      this.connected = true;
      this.conversation.receive(reply.body);
    } catch (error) {
      if (!(error instanceof MalformedMessageError)) throw error;
      return this.giveUp(error);
    }
    this.conversation.endpoints.succeeded();
    this.awaitNextPoll();
  }

  /** The same bytes go again, so the sequence number does not move. */
  private retry(message: Buffer, error: Error, retryAfter?: string): void {
    this.connected = false;
    const delayMs = this.conversation.endpoints.failed(retryAfter);
    this.timer = setTimeout(() => {
      this.attempt = this.deliver(message);
    }, delayMs);
    this.conversation.fail(error);
  }

  /** The gap in the sequence makes the server ask for whatever this message held. */
  private giveUp(error: Error): void {
    this.connected = false;
    const delayMs = this.conversation.endpoints.failed();
    this.timer = setTimeout(() => this.poll(), delayMs);
    this.conversation.fail(error);
  }

  private awaitNextPoll(): void {
    this.busy = false;
    if (this.ended) return;
    const { heartbeatMs } = this.conversation;
    if (heartbeatMs > 0) this.timer = setTimeout(() => this.poll(), heartbeatMs);
    this.flush();
  }

  private async post(url: string, message: Buffer): Promise<Reply> {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const secure = url.startsWith('https:');
      const request = (secure ? https : http).request(url, {
        method: 'POST',
        agent: this.poolFor(url, secure),
        ...this.conversation.clientCertificate?.(),
        timeout: REQUEST_TIMEOUT_MS,
        headers: {
          ...this.conversation.headers(),
          'Content-Type': OPAMP_CONTENT_TYPE,
          'Accept-Encoding': 'gzip',
        },
      });
      request.on('response', resolve);
      request.on('error', reject);
      request.on('timeout', () => request.destroy(new Error('timed out')));
      request.end(message);
    });
    return {
      status: response.statusCode ?? 0,
      retryAfter: response.headers['retry-after'],
      body: await readBody(response),
    };
  }

  private poolFor(url: string, secure: boolean): http.Agent {
    const options = { keepAlive: true, timeout: REQUEST_TIMEOUT_MS, ca: this.conversation.ca };
    const pool = this.pools.get(url) ?? new (secure ? https : http).Agent(options);
    this.pools.set(url, pool);
    return pool;
  }
}

async function readBody(response: http.IncomingMessage): Promise<Buffer> {
  // A failure anywhere in the pipeline surfaces in the loop below.
  const body: Readable =
    response.headers['content-encoding'] === 'gzip'
      ? pipeline(response, createGunzip(), () => undefined)
      : response;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of body as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_MESSAGE_BYTES) throw new Error(`reply over ${MAX_MESSAGE_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
