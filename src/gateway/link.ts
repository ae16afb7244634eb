import type { EnrollmentToken } from '../domain/access/enrollment.js';
import type { Presence } from '../domain/agent/status.js';
import type { Session } from './session.js';

/** One socket, or one HTTP request. A socket can carry many agents. */
export abstract class Link {
  readonly sessions = new Set<Session>();
  /** For each uid that we replaced on this link, the one that we gave instead. */
  reassigned: Map<string, string> | undefined;
  /** For each uid that a newer link took from this one, the sequence number that it began with. */
  displaced: Map<string, bigint> | undefined;

  constructor(
    readonly transport: Presence['transport'],
    readonly token: EnrollmentToken,
  ) {}

  /** Sends a reply, or on a socket also a message of our own accord. */
  abstract send(message: Buffer): void;

  /** Asks for a sign of life, where the transport can. */
  abstract ping(): void;

  loseUid(uid: string, takenAt: bigint): void {
    this.displaced ??= new Map();
    this.displaced.set(uid, takenAt);
  }
}
