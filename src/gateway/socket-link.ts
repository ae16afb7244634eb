import type { Duplex } from 'node:stream';
import type { WebSocket } from 'ws';
import type { EnrollmentToken } from '../domain/access/enrollment.js';
import { frame } from '../opamp/codec.js';
import type { Settings } from '../server/settings.js';
import { Allowance, BURST_SECONDS } from './allowance.js';
import { Link } from './link.js';
import type { Session } from './session.js';

/** A socket is not read further while this many of its messages wait for Postgres. */
const MAX_WAITING = 256;
/** What Node holds for each write that waits, besides its bytes. */
const QUEUED_WRITE_BYTES = 512;
/** A large message counts as one for each so many bytes. */
const BYTES_PER_MESSAGE = 16 * 1024;
/** A throttle that begins this soon after the last belongs to the same flood. */
const SAME_FLOOD_MS = 1000;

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
  private flood: { beganAt: number; easedAt: number } | undefined;
  private deferred: Set<Session> | undefined;

  constructor(
    readonly socket: WebSocket,
    private readonly stream: Duplex,
    token: EnrollmentToken,
    private readonly limits: Settings['limits'],
    private readonly push: (session: Session) => void,
  ) {
    super('websocket', token);
  }

  /** While it is throttled, since when what we read from it has been lagging behind. */
  get floodsSince(): number | undefined {
    return this.throttle && this.flood?.beganAt;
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

  defersOffer(session: Session): boolean {
    if (!this.isCongested) return false;
    if (!this.deferred) this.stream.once('drain', () => this.pushDeferred());
    (this.deferred ??= new Set()).add(session);
    return true;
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
    this.heardAt = performance.now();
    this.pingedAt = undefined;
    const waitMs = this.spend(1 + bytes / BYTES_PER_MESSAGE);
    if (waitMs === 0 || this.throttle) return false;
    if (!this.flood || this.heardAt - this.flood.easedAt > SAME_FLOOD_MS) {
      this.flood = { beganAt: this.heardAt, easedAt: this.heardAt };
    }
    this.throttleFor(waitMs);
    return true;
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

  private get isCongested(): boolean {
    return this.stream.writableNeedDrain && this.stream.writableLength > 0;
  }

  private pushDeferred(): void {
    const { deferred = new Set() } = this;
    for (const session of deferred) {
      if (this.isCongested) return void this.stream.once('drain', () => this.pushDeferred());
      deferred.delete(session);
      this.push(session);
    }
    this.deferred = undefined;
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
    if (this.flood) this.flood.easedAt = performance.now();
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
