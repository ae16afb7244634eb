import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { EnrollmentToken } from '../domain/access/enrollment.js';
import { frame } from '../opamp/codec.js';
import type { Settings } from '../server/settings.js';
import { Allowance } from './allowance.js';
import { Link } from './link.js';

/** A socket is not read further while this many of its messages wait for Postgres. */
const MAX_WAITING = 256;
/** What Node holds for each write that waits, besides its bytes. */
const QUEUED_WRITE_BYTES = 512;
/** A large message counts as one for each so many bytes. */
const BYTES_PER_MESSAGE = 16 * 1024;
const BURST_SECONDS = 10;

/** One WebSocket, held to what it may cost: in messages that it sends, and in those it leaves unread. */
export class SocketLink extends Link {
  heardAt = performance.now();
  pingedAt: number | undefined;
  /** Messages that wait for Postgres. */
  waiting = 0;
  closed = false;
  private waitingBytes = 0;
  private queuedWrites = 0;
  private readonly allowance = new Allowance();
  private throttle: NodeJS.Timeout | undefined;

  constructor(
    readonly socket: WebSocket,
    private readonly stream: Duplex,
    token: EnrollmentToken,
    private readonly limits: Settings['limits'],
  ) {
    super('websocket', token);
  }

  /** Its silence is then our doing. */
  get isThrottled(): boolean {
    return this.throttle !== undefined;
  }

  send(message: Buffer, encodedOffer?: Buffer): void {
    if (!this.mayWrite()) return;
    const onSent = this.countIfQueued();
    if (!encodedOffer) return this.socket.send(frame(message), onSent);
    // One message in two fragments and one write, so that all its recipients share the offer's bytes.
    this.stream.cork();
    this.socket.send(frame(message), { fin: false });
    this.socket.send(encodedOffer, onSent);
    this.stream.uncork();
  }

  ping(): void {
    if (this.pingedAt !== undefined || !this.mayWrite()) return;
    this.pingedAt = performance.now();
    this.socket.ping(undefined, undefined, this.countIfQueued());
  }

  pong(data: Buffer): void {
    if (this.mayWrite()) this.socket.pong(data, undefined, this.countIfQueued());
  }

  /** Call this for each frame. Returns whether that has begun a throttle, which loses nothing. */
  hear(bytes: number): boolean {
    this.excuseSilence();
    const waitMs = this.spend(1 + bytes / BYTES_PER_MESSAGE);
    if (waitMs === 0 || this.throttle) return false;
    this.throttleFor(waitMs);
    return true;
  }

  excuseSilence(): void {
    this.heardAt = performance.now();
    this.pingedAt = undefined;
  }

  beginWait(bytes: number): void {
    this.waiting += 1;
    this.waitingBytes += bytes;
    const isFull = this.waiting >= MAX_WAITING || this.waitingBytes > this.limits.opampMessage;
    if (isFull) this.socket.pause();
  }

  endWait(bytes: number): void {
    this.waiting -= 1;
    this.waitingBytes -= bytes;
    if (this.waiting === 0 && !this.throttle) this.socket.resume();
  }

  private spend(messages: number): number {
    // A proxy speaks for many agents.
    const rate = this.limits.messagesPerSecond + this.sessions.size;
    return this.allowance.spend(messages, rate, BURST_SECONDS * rate);
  }

  private throttleFor(millis: number): void {
    this.socket.pause();
    this.throttle = setTimeout(() => this.endThrottle(), millis).unref();
  }

  /** Frames that had been read before the pause may have run up more debt. */
  private endThrottle(): void {
    const waitMs = this.spend(0);
    if (waitMs >= 1 && !this.closed) return this.throttleFor(waitMs);
    this.throttle = undefined;
    if (this.waiting === 0) this.socket.resume();
  }

  /** An agent that never reads must not fill our memory. */
  private mayWrite(): boolean {
    if (this.socket.readyState !== this.socket.OPEN) return false;
    const heldBytes = this.socket.bufferedAmount + this.queuedWrites * QUEUED_WRITE_BYTES;
    if (heldBytes <= 2 * this.limits.opampMessage) return true;
    this.socket.terminate();
    return false;
  }

  private countIfQueued(): (() => void) | undefined {
    if (this.socket.bufferedAmount === 0) return undefined;
    this.queuedWrites += 1;
    return () => (this.queuedWrites -= 1);
  }
}
