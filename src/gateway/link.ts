import type { EnrollmentToken } from '../domain/access/enrollment.js';
import type { Presence } from '../domain/agent/status.js';
import type { Session } from './session.js';

interface Displacement {
  /** The sequence number with which the newer link began. */
  takenAt: bigint;
  /** What was on its way then has arrived, so whoever still speaks here is alive. */
  isDrained: boolean;
}

/** One socket, or one HTTP request. A socket can carry many agents. */
export abstract class Link {
  readonly sessions = new Set<Session>();
  /** Claims of new sessions that are under way. */
  claiming = 0;
  /** For each uid that we replaced on this link, the one that we gave instead. */
  reassigned: Map<string, string> | undefined;
  /** The reverse of `reassigned`. */
  replaced: Map<string, string> | undefined;
  /** The uids that a newer link took from this one. */
  displaced: Map<string, Displacement> | undefined;

  constructor(
    readonly transport: Presence['transport'],
    readonly token: EnrollmentToken,
  ) {}

  /** Sends a reply, or on a socket also a message of our own accord. An offer travels at its end. */
  abstract send(message: Buffer, encodedOffer?: Buffer): void;

  /** Asks for a sign of life, where the transport can. */
  abstract ping(): void;

  /** Whether its offer has to wait for the agent to read. If so, it is pushed again then. */
  abstract defersOffer(session: Session): boolean;

  replaceUid(uid: string, given: string): void {
    (this.reassigned ??= new Map()).set(uid, given);
    (this.replaced ??= new Map()).set(given, uid);
  }

  /** Its agent has adopted `given`, so whoever presents `uid` from now on is another. */
  releaseUid(uid: string, given: string): void {
    this.reassigned?.delete(uid);
    this.replaced?.delete(given);
  }

  loseUid(uid: string, takenAt: bigint): void {
    (this.displaced ??= new Map()).set(uid, { takenAt, isDrained: false });
    this.ping();
  }

  /** A pong arrives behind all that was sent before it. */
  drain(): void {
    for (const displacement of this.displaced?.values() ?? []) displacement.isDrained = true;
  }
}
